// Fitting data to the type of an input.
#pragma once

#include "types/array.h"

// Gives a new reference to an array of that type, or NULL and an error. What has to change must be on the host.
Array *array_convert(Array *array, const Type *type, Error *error);
// The same, but it is an error to round a number.
Array *array_convert_exactly(Array *array, const Type *type, Error *error);
// The type of an input that declares none. Fields that are named as one of the records' are that record.
const Type *array_natural_type(Arena *arena, const Array *array, RecordSet records, Scalar weak_float, Place place);
