// Opening a file, and listing its datasets.
#include "library.h"

#include <stdlib.h>
#include <string.h>

typedef struct Allocation {
    struct Allocation *older;
    max_align_t bytes[];
} Allocation;

void *file_allocate(Hdf5File *file, size_t bytes) {
    Allocation *allocation = calloc(1, sizeof *allocation + bytes);
    if (!allocation) return NULL;
    allocation->older = file->allocations;
    file->allocations = allocation;
    return allocation->bytes;
}

char *file_string(Hdf5File *file, const char *text) {
    char *copy = file_allocate(file, strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static herr_t stop_at_external_link(UNUSED const char *parent_file, UNUSED const char *parent_group,
                                    UNUSED const char *child_file, UNUSED const char *child_object,
                                    UNUSED unsigned *flags, UNUSED hid_t access, void *file) {
    ((Hdf5File *)file)->met_external_link = true;
    return -1;
}

Hdf5File *file_open(const char *path, bool is_netcdf, Hdf5Problem *problem) {
    Hdf5File *file = calloc(1, sizeof *file);
    if (!file) {
        refuse(problem, "out of host memory");
        return NULL;
    }
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    file->driver = driver_register(path);
    H5Pset_file_locking(access, true, true); // where the file system has locks
    file->access = H5Pcreate(H5P_DATASET_ACCESS);
    bool is_guarded = H5Pset_driver(access, file->driver, NULL) >= 0 &&
                      H5Pset_elink_cb(file->access, stop_at_external_link, file) >= 0;
    file->id = is_guarded ? H5Fopen(path, H5F_ACC_RDONLY, access) : H5I_INVALID_HID;
    bool ok = file->id >= 0 || refuse_as_library(problem, "it is damaged");
    release(access);
    file->is_netcdf = ok && (is_netcdf || H5Aexists(file->id, "_NCProperties") > 0);
    if (!ok) file_close(file);
    return ok ? file : NULL;
}

void file_close(Hdf5File *file) {
    release(file->memory_type);
    release(file->dataset);
    release(file->access);
    release(file->id);
    if (file->driver > 0) H5FDunregister(file->driver);
    for (Allocation *allocation = file->allocations, *older; allocation; allocation = older) {
        older = allocation->older;
        free(allocation);
    }
    free(file->entries);
    free(file);
}

// --- Listing

static bool make_room(Hdf5File *file) {
    if (file->entry_count < file->entry_capacity) return true;
    int capacity = 2 * file->entry_count + 16;
    Hdf5Entry *larger = realloc(file->entries, (size_t)capacity * sizeof *larger);
    if (!larger) return false;
    file->entries = larger;
    file->entry_capacity = capacity;
    return true;
}

static bool add_entry(Hdf5File *file, const char *path, hid_t dataset) {
    char *name = file_string(file, path);
    if (!name || !make_room(file)) return false;
    Hdf5Entry *entry = &file->entries[file->entry_count++];
    *entry = (Hdf5Entry){.name = name};
    if (!file->is_netcdf) return true;
    char *prefix = strstr(name, NETCDF_CLASH_PREFIX);
    const char *rest = prefix ? prefix + strlen(NETCDF_CLASH_PREFIX) : NULL;
    if (prefix) memmove(prefix, rest, strlen(rest) + 1);
    netcdf_find_dimensions(dataset, entry);
    return true;
}

// An object that cannot be opened is listed, so that asking for it tells why.
static herr_t visit_link(hid_t root, const char *path, const H5L_info_t *link, void *argument) {
    Hdf5File *file = argument;
    if (link->type != H5L_TYPE_HARD) return 0;
    hid_t object = H5Oopen(root, path, file->access);
    bool is_dataset = object < 0 || H5Iget_type(object) == H5I_DATASET;
    bool is_listed = is_dataset && !(file->is_netcdf && netcdf_is_only_a_dimension(object));
    bool ok = !is_listed || add_entry(file, path, object);
    release(object);
    return ok ? 0 : -1;
}

bool file_list(Hdf5File *file, Hdf5Problem *problem) {
    return H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, visit_link, file) >= 0 ||
           refuse_as_library(problem, "its list of datasets is damaged");
}
