// The extension of a path, in any letter case, picks the format of its file.
#pragma once

#include <stdbool.h>

typedef enum { NPY, NPZ, TABLE, HDF5, NETCDF, PNG, BIN, UNKNOWN_FORMAT } Format;

extern const char KNOWN_FORMATS[]; // as a clause of a message

Format format_of(const char *path);
bool is_npy_path(const char *path);
bool is_gzip_path(const char *path);
// These look past a .gz.
bool is_csv_path(const char *path);
bool is_tsv_path(const char *path);
