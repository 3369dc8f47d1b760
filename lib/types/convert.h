// Fitting data to the type of an input.
#pragma once

#include "types/array.h"

// Which numbers may be rounded on their way into a float type.
typedef enum { ROUNDS_ANY_NUMBER, ROUNDS_ONLY_FLOATS, ROUNDS_NOTHING } Leniency;

// Gives a new reference to an array of that type, or NULL and an error. What has to change must be on the host, where
// the result is dense.
Array *array_convert(Array *array, const Type *type, Leniency leniency, Error *error);
// The type of an input that declares none. Fields that are named as one of the records' are that record.
const Type *array_natural_type(Arena *arena, const Array *array, RecordSet records, Scalar weak_float, Place place);
