// Lays an array's elements one after another, each with all of its fields, as .npy and HDF5 files hold them. Tuples and
// records have named columns, and so has a union: a `class`, and its members' fields.
#pragma once

#include "types/array.h"

#include <stdio.h>

typedef VEC(struct Slot *) SlotVec;

// How one part of an element lies in the file.
typedef struct Slot {
    const char *name;
    size_t offset, bytes; // within its parent
    SlotVec columns;      // of a compound, in order
    bool is_text;
    Scalar scalar;      // of a number, as it is stored
    const char *format; // all of that, as NumPy writes a type

    const Array *array;
    const char *class;   // of a union's member, nil, or a record without fields
    struct Slot *fields; // one for each of the array's
} Slot;

const Slot *packing_of(Arena *arena, const Array *array);
void write_packed(Arena *arena, FILE *stream, const Slot *element);
