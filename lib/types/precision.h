// Whether f32 is enough for numbers that were read from text with no declared type.
#pragma once

#include "types/array.h"

// Whether the nearest f32 equals the number, or is written with the same digits.
bool single_gives_back(double value);
// The same for all weak floats of an array on the host.
bool singles_give_back(const Array *array);
