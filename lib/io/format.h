// Host arrays as text.
#pragma once

#include "types/array.h"

// Nested lists, tuples as lists, and non-finite floats as "nan", "inf" and "-inf".
void array_print_json(Text *text, const Array *array);
// One line: the type, the shape, and the elements or a few of them and their extremes.
void array_print_summary(Text *text, const Array *array);
// Unless it is for JSON, a float has the fewest digits that read back as the same value of its own type.
void print_number(Text *text, Scalar type, Number value, bool as_json);
