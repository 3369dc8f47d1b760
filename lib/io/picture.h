// Arrays as pictures: how their values become colours.
#pragma once

#include "types/array.h"

#include <stdio.h>

enum { MAX_PICTURE_SIDE = 1000000 };

typedef enum { COLORMAP_DEFAULT, COLORMAP_GRAY, COLORMAP_HEAT, COLORMAP_DIVERGING } Colormap;

extern const char *const COLORMAP_NAMES[]; // from COLORMAP_GRAY on, ending with NULL

typedef struct {
    Colormap colormap;
    double range[2]; // both 0 for the array's finite extremes
} Picture;

bool picture_write(FILE *stream, const Array *array, const Picture *picture, Error *error);
// Sets the range of a picture that has none to the array's finite extremes.
void picture_fit(Picture *picture, const Array *array);
