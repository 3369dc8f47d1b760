// Selecting a dataset, and reading it.
#include "library.h"

#include <stdio.h>
#include <string.h>

// --- Finding it

static hid_t open_clashing_variable(Hdf5File *file, const char *name) {
    size_t size = strlen(name) + sizeof NETCDF_CLASH_PREFIX;
    char *path = file_allocate(file, size);
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    if (!path) return H5I_INVALID_HID;
    snprintf(path, size, "%.*s" NETCDF_CLASH_PREFIX "%s", (int)(last - name), name, last);
    return H5Dopen2(file->id, path, file->access);
}

static bool is_hard_link(const Hdf5File *file, const char *name) {
    H5L_info_t link;
    return H5Lget_info(file->id, name, &link, file->access) >= 0 && link.type == H5L_TYPE_HARD;
}

static bool open_dataset(Hdf5File *file, const char *name, Hdf5Problem *problem) {
    *problem->text = '\0';
    bool is_there = is_hard_link(file, name);
    file->dataset = H5Oopen(file->id, name, file->access);
    if (file->met_external_link) return refuse(problem, "'%s' is a link to another file, which is not followed", name);
    if (file->dataset < 0) return is_there && refuse_as_library(problem, "its dataset '%s' is damaged", name);
    if (H5Iget_type(file->dataset) != H5I_DATASET) return false;
    if (file->is_netcdf && netcdf_is_only_a_dimension(file->dataset)) {
        release(file->dataset);
        file->dataset = open_clashing_variable(file, name);
    }
    return file->dataset >= 0;
}

// --- Describing it

// This comes first, since even asking for the shape of a virtual dataset may open its sources.
static bool check_storage(hid_t creation, const char *name, Hdf5Problem *problem) {
    if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0)
        return refuse(problem, "its dataset '%s' is virtual or external, and links to other files are not followed",
                      name);
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char filter_name[64] = "";
        unsigned flags;
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, &flags, NULL, NULL, sizeof filter_name, filter_name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return refuse(
                problem,
                "its dataset '%s' needs the filter %d (%s), which the HDF5 library lacks; install its plugin, "
                "or save the data with gzip",
                name, (int)filter, *filter_name ? filter_name : "unnamed");
    }
    return true;
}

static bool add_axes(Hdf5Dataset *dataset, const hsize_t *sizes, int rank, Hdf5Problem *problem) {
    if (rank < 0) return refuse_as_library(problem, "the shape of its dataset '%s' is damaged", dataset->name);
    if (dataset->rank + rank > HDF5_MAX_RANK)
        return refuse(problem, "the rank of its dataset '%s' is over the limit of %d", dataset->name, HDF5_MAX_RANK);
    for (int axis = 0; axis < rank; axis++) dataset->sizes[dataset->rank++] = (int64_t)sizes[axis];
    return true;
}

static bool find_shape(const Hdf5File *file, Hdf5Dataset *dataset, Hdf5Problem *problem) {
    hsize_t sizes[H5S_MAX_RANK];
    hid_t space = H5Dget_space(file->dataset);
    bool ok = H5Sget_simple_extent_type(space) == H5S_NULL
                  ? refuse(problem, "its dataset '%s' is null: it has no shape and no elements", dataset->name)
                  : add_axes(dataset, sizes, H5Sget_simple_extent_dims(space, sizes, NULL), problem);
    release(space);
    return ok;
}

// As in h5py, elements that are arrays give further axes.
static bool find_type(Hdf5File *file, hid_t stored, Hdf5Dataset *dataset, Hdf5Problem *problem) {
    file->memory_type = type_to_read(file, stored, &dataset->type, 0);
    if (dataset->type.kind == HDF5_FOREIGN)
        return refuse(problem,
                      "its dataset '%s' has the HDF5 type '%s', but only bools, integers, floats of up to 64 bits and "
                      "compounds of them are read",
                      dataset->name, dataset->type.description);
    if (file->memory_type < 0) return refuse(problem, "the type of its dataset '%s' is damaged", dataset->name);
    if (dataset->type.kind != HDF5_ARRAY) return true;
    hsize_t sizes[H5S_MAX_RANK];
    dataset->type = dataset->type.fields[0];
    return add_axes(dataset, sizes, H5Tget_array_dims2(file->memory_type, sizes), problem);
}

// The library would read past the end of a buffer as long as the room that the dataset claims.
static bool check_room(const Hdf5File *file, hid_t creation, hid_t stored, Hdf5Problem *problem) {
    H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_CHUNKED || (layout == H5D_CONTIGUOUS && H5Dget_offset(file->dataset) == HADDR_UNDEF)) return true;
    hid_t space = H5Dget_space(file->dataset);
    hsize_t count = (hsize_t)H5Sget_simple_extent_npoints(space), needed, file_size = 0;
    release(space);
    H5Fget_filesize(file->id, &file_size);
    bool fits =
        !__builtin_mul_overflow(count, H5Tget_size(stored), &needed) && needed <= H5Dget_storage_size(file->dataset);
    return (fits && needed <= file_size) ||
           refuse(problem, "its dataset '%s' is damaged: it has less room than its shape needs", file->dataset_name);
}

static void find_layout(const Hdf5File *file, hid_t creation, hid_t stored, Hdf5Dataset *dataset) {
    hsize_t chunk[H5S_MAX_RANK];
    bool is_chunked = H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk(creation, H5S_MAX_RANK, chunk) > 0;
    dataset->chunk_rows = is_chunked && chunk[0] && chunk[0] <= UINT32_MAX ? (int64_t)chunk[0] : 1;
    bool lies_as_in_memory = H5Pget_layout(creation) == H5D_CONTIGUOUS && H5Dget_storage_size(file->dataset) &&
                             H5Tequal(stored, file->memory_type) > 0;
    dataset->offset = lies_as_in_memory ? (int64_t)H5Dget_offset(file->dataset) : -1;
}

bool dataset_select(Hdf5File *file, const char *name, Hdf5Dataset *dataset, Hdf5Problem *problem) {
    if (!open_dataset(file, name, problem)) return false;
    file->dataset_name = name;
    *dataset = (Hdf5Dataset){.name = name, .is_netcdf = file->is_netcdf};
    hid_t creation = H5Dget_create_plist(file->dataset);
    bool ok = creation >= 0 || refuse_as_library(problem, "its dataset '%s' is damaged", name);
    hid_t stored = H5Dget_type(file->dataset);
    ok = ok && check_storage(creation, name, problem);
    ok = ok && find_shape(file, dataset, problem);
    ok = ok && find_type(file, stored, dataset, problem);
    ok = ok && check_room(file, creation, stored, problem);
    if (ok) find_layout(file, creation, stored, dataset);
    if (ok && file->is_netcdf) ok = netcdf_read_attributes(file->dataset, creation, &dataset->attributes, problem);
    release(stored);
    release(creation);
    return ok;
}

// --- Reading it

static bool prefill(Hdf5File *file, void *to, hid_t memory_space) {
    hid_t creation = H5Dget_create_plist(file->dataset);
    void *fill = file_allocate(file, H5Tget_size(file->memory_type));
    if (fill) H5Pget_fill_value(creation, file->memory_type, fill); // or else it stays zero
    release(creation);
    return fill && H5Dfill(fill, file->memory_type, to, file->memory_type, memory_space) >= 0;
}

bool dataset_read(Hdf5File *file, const int64_t *sizes, int64_t first_row, int64_t rows, void *to,
                  Hdf5Problem *problem) {
    const hsize_t origin[H5S_MAX_RANK] = {0}, start[H5S_MAX_RANK] = {(hsize_t)first_row};
    hsize_t stored[H5S_MAX_RANK] = {0}, wanted[H5S_MAX_RANK];
    hid_t file_space = H5Dget_space(file->dataset);
    int rank = H5Sget_simple_extent_dims(file_space, stored, NULL);
    hsize_t rows_left = stored[0] > start[0] ? stored[0] - start[0] : 0;
    stored[0] = rows_left < (hsize_t)rows ? rows_left : (hsize_t)rows;
    bool is_padded = false;
    for (int axis = 0; axis < rank; axis++) {
        wanted[axis] = (hsize_t)(axis ? sizes[axis] : rows);
        is_padded |= wanted[axis] != stored[axis];
    }

    hid_t memory_space = rank > 0 ? H5Screate_simple(rank, wanted, NULL) : H5Screate(H5S_SCALAR);
    bool ok = !is_padded || prefill(file, to, memory_space);
    if (rank > 0) {
        ok = ok && H5Sselect_hyperslab(file_space, H5S_SELECT_SET, start, NULL, stored, NULL) >= 0;
        ok = ok && H5Sselect_hyperslab(memory_space, H5S_SELECT_SET, origin, NULL, stored, NULL) >= 0;
    }
    ok = ok && H5Dread(file->dataset, file->memory_type, memory_space, file_space, H5P_DEFAULT, to) >= 0;
    if (!ok) refuse_as_library(problem, "its dataset '%s' is damaged", file->dataset_name);
    release(memory_space);
    release(file_space);
    return ok;
}
