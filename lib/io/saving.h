// Saving arrays in files.
#pragma once

#include "io/extensions.h"
#include "io/picture.h"

// The array has to be on the host. A `{}` in the path writes one file for each index of the first axis.
bool array_save(Array *array, const char *path, const Picture *picture, Error *error);
// Arrays that share one .npz.
bool arrays_save(Array *const *arrays, const char *const *names, int count, const char *path, Error *error);
// Finds what can be known to be wrong before there is anything to write.
bool check_output_path(const char *path, Error *error);
