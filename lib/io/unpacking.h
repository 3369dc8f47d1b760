// A file's elements lie one after another, each with all of its fields. This parts them into one array for each field.
#pragma once

#include "types/array.h"

enum { MAX_CLASS_LETTERS = 4096 };

// Where one leaf lies in an element.
typedef struct {
    size_t offset;
    bool big_endian;
    int letters, letter_bytes; // of a field of class names
    NameVec classes;
} PackedLeaf;

typedef struct {
    Arena *arena;
    VEC(PackedLeaf) leaves;
    size_t element_bytes; // so far; a reader adds whatever it passes over
    bool fortran;         // the first axis varies fastest
} Unpacker;

// Each of these adds the next leaf, and gives its type.
const Type *unpacker_add_number(Unpacker *u, Scalar scalar, bool big_endian);
const Type *unpacker_add_class(Unpacker *u, int letters, int letter_bytes, bool big_endian);
// The type of a field that is not read, which is an error only for an input that wants it.
const Type *foreign_type(Arena *arena, const char *description);

// Stores `count` elements of the file, from its `first` on.
void unpack(Unpacker *u, Array *array, const char *elements, int64_t first, int64_t count);
// After the last of them.
void unpacker_finish(Unpacker *u, Array *array);
