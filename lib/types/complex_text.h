// Complex numbers and their parts, as text names them.
#pragma once

#include "types/scalar.h"

// Reads `[re, im]`, or a sum such as `1-2i` or Python's `(1-2j)`. A real number alone is not read.
bool complex_parse(const char *text, double parts[2]);

// HDF5 has no complex type, and h5py writes a compound of two fields with these names.
extern const char *const HDF5_PART_NAMES[2];
// 0 for the name of a field or a column such as `real` or `Re(z)`, 1 for one such as `z_im`, and otherwise -1.
int part_named(const char *name);
bool names_imaginary_first(const char *first, const char *second);
