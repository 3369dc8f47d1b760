// Element types: scalars, complex numbers, nil, and tuples, records and unions of types. An array stores each scalar
// leaf of its type on its own.
//
// To specs and blocks a complex number is a TYPE_COMPLEX, with two leaves: its real part and then its imaginary part.
// The caller's arrays have the scalar C64 or C128 in its place, which is one leaf.
#pragma once

#include "support/name_table.h"
#include "support/text.h"
#include "types/scalar.h"

enum { MAX_LEAVES = 1024, MAX_PARTS = 16 * MAX_LEAVES, MAX_TYPE_DEPTH = 16, MAX_MEMBERS = 64 };

// In the order in which a union lists its members.
typedef enum { TYPE_RECORD, TYPE_TUPLE, TYPE_SCALAR, TYPE_COMPLEX, TYPE_NIL, TYPE_UNION } TypeKind;

typedef struct Type {
    TypeKind kind;
    Scalar scalar; // of a complex number, that of its parts
    int count;
    const struct Type *const *fields; // of a union: a u8 tag, which counts from 0, and then the members
    const char *name;                 // of a record
    const char *const *names;         // of a record's fields
    int leaves, parts, depth;         // parts counts the types inside it, at every depth
} Type;

typedef VEC(const Type *) TypeVec;
typedef VEC(const char *) NameVec;

// The records that a program declares. Zeroed, it has none.
typedef struct {
    const Type **items;
    int count, capacity;
    NameTable numbers;
} RecordSet;

extern const Type NIL_TYPE;

const Type *type_scalar(Scalar scalar);
// `part` is F32 or F64.
const Type *type_complex(Scalar part);
// The type as a spec has it: a TYPE_COMPLEX for C64 and C128.
const Type *type_number(Scalar scalar);
// The same by its name, or NULL.
const Type *type_of_number_named(const char *name);
// The type as the caller's arrays have it, with a scalar for each complex number; itself if there is none.
const Type *type_with_pairs(Arena *arena, const Type *type);
const Type *type_tuple(Arena *arena, const Type *const *fields, int count);
// Without a name it is a tuple with named fields, as data has them until it meets a declared record.
const Type *type_record(Arena *arena, const char *name, const char *const *names, const Type *const *fields, int count);
// Fails if two of the members are of one sort. A single member is its own union.
const Type *type_union(Arena *arena, const Type *const *members, int count, Place place);
// Fails on a type that is over the limits.
const Type *type_checked(Arena *arena, const Type *type, Place place);

static inline bool kind_is_number(TypeKind kind) {
    return kind == TYPE_SCALAR || kind == TYPE_COMPLEX;
}

// The scalar in which the caller's arrays hold a number's type.
static inline Scalar type_paired_scalar(const Type *number) {
    return number->kind == TYPE_COMPLEX ? scalar_complex(number->scalar) : number->scalar;
}

// What tells the members of a union apart: a record's name, a tuple's length, or being a number, a bool or nil. A
// complex number is of the same sort as a real one.
typedef struct {
    TypeKind kind;
    int detail;
    const char *name;
} Sort;

Sort type_sort(const Type *type);
int sort_compare(Sort a, Sort b);
// The number of a union's member of this sort, or -1.
int type_member(const Type *type, Sort sort);
// The number of a record's field, or -1.
int type_field(const Type *type, const char *name);
void record_set_add(Arena *arena, RecordSet *records, const Type *record);
// NULL if there is none of that name.
const Type *type_find_record(RecordSet records, const char *name);

// The type of a leaf, counted from the left; and the way to it, such as ".Car.speed".
Scalar type_leaf(const Type *type, int leaf);
const char *type_leaf_path(Arena *arena, const Type *type, int leaf);
bool type_equal(const Type *a, const Type *b);
bool type_holds(const Type *type, Scalar scalar);
// Whether it is made of numbers, bools and tuples alone.
bool type_is_plain(const Type *type);
const char *type_text(Arena *arena, const Type *type);
// Reads `f32`, `[f32, [i32, bool]]` or `Car | nil`.
const Type *type_parse(Arena *arena, Phrase phrase, RecordSet records);
// What other languages call the types.
extern const Habit TYPE_HABITS[];
