#include "io/extensions.h"

#include <string.h>
#include <strings.h>

static const char *const EXTENSIONS[] = {".npy", ".npz", ".csv", ".tsv", ".png", ".bin"};
const char KNOWN_FORMATS[] = "the formats are .npy, .npz, .csv, .tsv, .png and .bin";

Format format_of(const char *path) {
    const char *dot = strrchr(path, '.');
    Format format = 0;
    while (format < UNKNOWN_FORMAT && !(dot && strcasecmp(dot, EXTENSIONS[format]) == 0)) format++;
    return format;
}

bool is_archive_path(const char *path) {
    return format_of(path) == NPZ;
}

bool is_npy_path(const char *path) {
    return format_of(path) == NPY;
}
