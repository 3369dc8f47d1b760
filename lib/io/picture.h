// Arrays as pictures: how their values become colours.
#pragma once

#include "types/array.h"

#include <stdio.h>

enum { MAX_PICTURE_SIDE = 1000000 };

typedef enum { COLORMAP_DEFAULT, COLORMAP_GRAY, COLORMAP_HEAT, COLORMAP_DIVERGING } Colormap;

extern const char *const COLORMAP_NAMES[]; // from COLORMAP_GRAY on, ending with NULL

typedef struct {
    Colormap colormap;
    double range[2]; // both 0 if left out
} Picture;

// Whether the array can be a picture. It needs no storage.
bool picture_check(const Array *array, const Picture *picture, Error *error);
bool picture_write(FILE *stream, const Array *array, const Picture *picture, Error *error);
// Chooses the range of a picture that has none. The array holds one or more pictures, each of the given rank.
void picture_fit(Picture *picture, const Array *array, int rank);
