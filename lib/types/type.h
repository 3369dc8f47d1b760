// Element types: scalars and tuples of types. An array stores each scalar leaf of its type on its own.
#pragma once

#include "types/scalar.h"

enum { MAX_LEAVES = 1024, MAX_TYPE_DEPTH = 16 };

typedef enum { TYPE_SCALAR, TYPE_TUPLE } TypeKind;

typedef struct Type {
    TypeKind kind;
    Scalar scalar;
    int count; // of a tuple's fields
    const struct Type **fields;
    int leaves;
} Type;

const Type *type_scalar(Scalar scalar);
const Type *type_tuple(Arena *arena, const Type *const *fields, int count);
// The type of a leaf, counted from the left.
Scalar type_leaf(const Type *type, int leaf);
int type_depth(const Type *type); // 0 for a scalar
bool type_holds(const Type *type, Scalar scalar);
const char *type_text(Arena *arena, const Type *type);
// Reads `f32` or `[f32, [i32, bool]]`.
const Type *type_parse(Arena *arena, Phrase phrase);
