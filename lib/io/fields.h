#pragma once

#include "io/files.h"

// Whether converting an array from a file to the type, which may be NULL, keeps all of its fields.
bool takes_all_fields(const Type *type, const Array *array);
// The field that `FILE:a` picks, the tuple that `FILE:a,b` does, or else the array, which the open file has to hold.
// Its fields become the file's parts.
Array *fields_asked_for(Reading *reading, Array *array);
