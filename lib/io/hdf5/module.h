// libikra-hdf5.so, the only part that links the HDF5 library. It is loaded when a file needs it.
//
// Its functions may be called from any thread, print nothing, and never unwind. One that gives false or NULL has
// written a clause about the file into `problem`.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HDF5_MODULE_FILE "libikra-hdf5.so"
#define HDF5_MODULE_SYMBOL "ikra_hdf5_module_1" // the number changes with this header

enum { HDF5_MAX_RANK = 8, HDF5_MAX_CLASS_BYTES = 4096, HDF5_MAX_VALUES = 16 };

typedef struct {
    char text[400];
} Hdf5Problem;

typedef enum {
    HDF5_BOOL,
    HDF5_SIGNED,
    HDF5_UNSIGNED,
    HDF5_FLOAT,
    HDF5_TEXT, // of a fixed length, and only in a field named `class`
    HDF5_COMPOUND,
    HDF5_ARRAY,   // `count` times its one field
    HDF5_FOREIGN, // it is not read, and takes no bytes
} Hdf5Kind;

// An element as it lies in memory, with its fields packed in order.
typedef struct Hdf5Type {
    Hdf5Kind kind;
    size_t bytes;
    const char *name;        // of a field
    const char *description; // of a foreign type
    int count;
    struct Hdf5Type *fields;
} Hdf5Type;

// A numeric attribute. It has no values if it is absent.
typedef struct {
    int count;
    long double values[HDF5_MAX_VALUES]; // which holds any 64-bit integer
    bool is_double;
} Hdf5Numbers;

// The attributes by which NetCDF packs and masks a variable.
typedef struct {
    Hdf5Numbers scale_factor, add_offset, fill_value, missing_value, valid_min, valid_max, valid_range;
    bool is_unsigned;
    bool is_prefilled; // its elements that were never written hold a fill value
} NetcdfAttributes;

typedef struct {
    const char *name;
    Hdf5Type type;
    int rank;
    int64_t sizes[HDF5_MAX_RANK];
    int64_t offset;     // of its elements in the file, if they lie there as they do in memory; or -1
    int64_t chunk_rows; // reading a multiple of so many rows at a time unpacks each chunk once
    bool is_netcdf;
    NetcdfAttributes attributes;
} Hdf5Dataset;

// A dataset in a list of them. In NetCDF an unlimited dimension is as long as the longest variable that has it.
typedef struct {
    const char *name; // a path from the root, with no slash before it
    int rank;
    int64_t sizes[HDF5_MAX_RANK];
    int unlimited[HDF5_MAX_RANK]; // the number of each axis's dimension, if that is an unlimited one of NetCDF's; or -1
} Hdf5Entry;

typedef struct Hdf5File Hdf5File;

// What these give belongs to the file, until it is closed.
typedef struct {
    // It is NetCDF if it says so, or if `is_netcdf`.
    Hdf5File *(*open)(const char *path, bool is_netcdf, Hdf5Problem *problem);
    void (*close)(Hdf5File *file);
    bool (*list)(Hdf5File *file, const Hdf5Entry **entries, int *count, Hdf5Problem *problem);
    // Once for each open file. The problem is empty if there is no such dataset.
    bool (*select)(Hdf5File *file, const char *name, Hdf5Dataset *dataset, Hdf5Problem *problem);
    // Some rows of the selected dataset, as if it had `sizes`. Where those exceed its own, it gives its fill value.
    bool (*read)(Hdf5File *file, const int64_t *sizes, int64_t first_row, int64_t rows, void *to, Hdf5Problem *problem);
    // Writes all of a file but the elements of its datasets, and sets the `offset` of the hole that each has to fill.
    bool (*outline)(const char *path, Hdf5Dataset *datasets, int count, Hdf5Problem *problem);
} Hdf5Module;
