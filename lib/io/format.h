// Host arrays as text.
#pragma once

#include "types/array.h"

// Nested lists, tuples as lists, and non-finite floats as "nan", "inf" and "-inf".
void array_print_json(Text *text, const Array *array);
// One line: the type, the shape, and the elements or a few of them and their extremes.
void array_print_summary(Text *text, const Array *array);
