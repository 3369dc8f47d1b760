// What the files of the HDF5 module share. Only module.c is entered from outside, and it holds the lock.
#pragma once

#include "io/hdf5/module.h"

#include <hdf5.h>

#define UNUSED __attribute__((unused))

struct Hdf5File {
    hid_t id, driver;
    hid_t access; // to its datasets, which follows no link to another file
    bool is_netcdf, met_external_link;
    hid_t dataset, memory_type; // of the one that is selected
    const char *dataset_name;
    struct Allocation *allocations;
    Hdf5Entry *entries;
    int entry_count, entry_capacity;
};

// module.c. These give false. The second adds what the library says of its last failure.
__attribute__((format(printf, 2, 3))) bool refuse(Hdf5Problem *problem, const char *format, ...);
__attribute__((format(printf, 2, 3))) bool refuse_as_library(Hdf5Problem *problem, const char *format, ...);
// Closes an identifier of any kind, unless it stands for a failure.
void release(hid_t id);

// driver.c
hid_t driver_register(const char *path);

// files.c
Hdf5File *file_open(const char *path, bool is_netcdf, Hdf5Problem *problem);
void file_close(Hdf5File *file);
bool file_list(Hdf5File *file, Hdf5Problem *problem);
// Zeroed memory, and a copy, that last until the file is closed. NULL without memory.
void *file_allocate(Hdf5File *file, size_t bytes);
char *file_string(Hdf5File *file, const char *text);

// datasets.c
bool dataset_select(Hdf5File *file, const char *name, Hdf5Dataset *dataset, Hdf5Problem *problem);
bool dataset_read(Hdf5File *file, const int64_t *sizes, int64_t first_row, int64_t rows, void *to,
                  Hdf5Problem *problem);

// outline.c
bool write_outline(const char *path, Hdf5Dataset *datasets, int count, Hdf5Problem *problem);

// types.c
// Describes a type of the file, and gives the one that it is read as. A foreign type has none.
hid_t type_to_read(Hdf5File *file, hid_t stored, Hdf5Type *type, int depth);
hid_t type_to_write(const Hdf5Type *type);
// Whether it is an integer or a float that can safely be converted.
bool type_is_sound_number(hid_t stored);

// netcdf.c
// What the dataset of a variable is called, if a dimension of which it is not the coordinate has its name.
#define NETCDF_CLASH_PREFIX "_nc4_non_coord_"
bool netcdf_is_only_a_dimension(hid_t dataset);
void netcdf_find_dimensions(hid_t dataset, Hdf5Entry *entry);
bool netcdf_read_attributes(hid_t dataset, hid_t creation, NetcdfAttributes *attributes, Hdf5Problem *problem);
