#include "io/extensions.h"

#include "support/basics.h"

#include <strings.h>

static const char GZIP[] = ".gz";

static const struct {
    const char *extension;
    Format format;
} EXTENSIONS[] = {{".npy", NPY}, {".npz", NPZ},   {".csv", TABLE}, {".tsv", TABLE}, {".txt", TABLE}, {".dat", TABLE},
                  {".h5", HDF5}, {".hdf5", HDF5}, {".nc", NETCDF}, {".png", PNG},   {".bin", BIN}};

const char KNOWN_FORMATS[] = "the formats are .npy, .npz, .h5, .hdf5, .nc, .png, .bin, and the tables .csv, .tsv, .txt "
                             "and .dat, which may end in .gz";

static bool ends_with(const char *path, size_t length, const char *extension) {
    size_t tail = strlen(extension);
    return length >= tail && !strncasecmp(path + length - tail, extension, tail);
}

bool is_gzip_path(const char *path) {
    return ends_with(path, strlen(path), GZIP);
}

static bool has_extension(const char *path, const char *extension) {
    return ends_with(path, strlen(path) - (is_gzip_path(path) ? strlen(GZIP) : 0), extension);
}

// NumPy's savetxt compresses under any name that ends in .gz.
Format format_of(const char *path) {
    Format format = UNKNOWN_FORMAT;
    for (int i = 0; i < COUNT_OF(EXTENSIONS); i++)
        if (has_extension(path, EXTENSIONS[i].extension)) format = EXTENSIONS[i].format;
    if (!is_gzip_path(path)) return format;
    bool is_a_table = format == TABLE || (format == UNKNOWN_FORMAT && !has_extension(path, ".tar"));
    return is_a_table ? TABLE : UNKNOWN_FORMAT;
}

bool is_npy_path(const char *path) {
    return format_of(path) == NPY;
}

bool is_csv_path(const char *path) {
    return has_extension(path, ".csv");
}

bool is_tsv_path(const char *path) {
    return has_extension(path, ".tsv");
}
