// Writes all of a file but the elements of its datasets.
#include "library.h"

enum { ALIGNED_FROM_BYTES = 4096, ALIGNMENT = 64 }; // so that a large dataset can be mapped

// The dataset gets its room at once, and nothing is written there.
static bool add_dataset(hid_t file, Hdf5Dataset *dataset, Hdf5Problem *problem) {
    hsize_t sizes[HDF5_MAX_RANK];
    for (int axis = 0; axis < dataset->rank; axis++) sizes[axis] = (hsize_t)dataset->sizes[axis];
    hid_t space = dataset->rank ? H5Screate_simple(dataset->rank, sizes, NULL) : H5Screate(H5S_SCALAR);
    hid_t type = type_to_write(&dataset->type);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);

    hid_t made = H5Dcreate2(file, dataset->name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    bool ok = made >= 0 || refuse_as_library(problem, "the dataset '%s' cannot be made", dataset->name);
    dataset->offset = (int64_t)H5Dget_offset(made);
    if (ok && dataset->offset < 0 && H5Sget_simple_extent_npoints(space))
        ok = refuse(problem, "the dataset '%s' got no room", dataset->name);
    release(made);
    release(creation);
    release(type);
    release(space);
    return ok;
}

bool write_outline(const char *path, Hdf5Dataset *datasets, int count, Hdf5Problem *problem) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_stdio(access); // the usual driver resolves the path, and a file in memory has none
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    H5Pset_alignment(access, ALIGNED_FROM_BYTES, ALIGNMENT);
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(creation, false);

    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    bool ok = file >= 0 || refuse_as_library(problem, "the file cannot be made");
    for (int i = 0; ok && i < count; i++) ok = add_dataset(file, &datasets[i], problem);
    if (file >= 0 && H5Fclose(file) < 0 && ok) ok = refuse_as_library(problem, "the file cannot be finished");
    release(creation);
    release(access);
    return ok;
}
