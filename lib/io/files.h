// Arrays in files. The extension, in any letter case, picks the format.
#pragma once

#include "types/array.h"

#include <stdio.h>

typedef enum { COLORMAP_DEFAULT, COLORMAP_GRAY, COLORMAP_HEAT, COLORMAP_DIVERGING } Colormap;

extern const char *const COLORMAP_NAMES[]; // from COLORMAP_GRAY on, ending with NULL

typedef struct {
    Colormap colormap;
    double range[2]; // both 0 for the array's finite extremes
} Picture;

Array *array_load(const char *path, Error *error);
// The array has to be on the host. A `{}` in the path writes one file for each index of the first axis.
bool array_save(Array *array, const char *path, const Picture *picture, Error *error);
// Finds what can be known to be wrong before there is anything to write.
bool check_output_path(const char *path, Error *error);

// The formats. `path` is for messages.
Array *npy_read(FILE *stream, const char *path, Error *error);
bool npy_write(FILE *stream, const Array *array, Error *error);
Array *picture_read(FILE *stream, const char *path, Error *error);
bool picture_write(FILE *stream, const Array *array, const Picture *picture, Error *error);
// Sets the range of a picture that has none to the array's finite extremes.
void picture_fit(Picture *picture, const Array *array);
