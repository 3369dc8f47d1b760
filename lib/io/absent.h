// A union has an array for each member, which holds anything where an element is of another: often the very value that
// was masked. That must not get into a file.
#pragma once

#include "types/array.h"

// The same elements, on the host, with zeros for every absent member. The arena holds what has to be copied.
Array *array_without_absent(Arena *arena, Array *array);
