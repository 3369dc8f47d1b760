// Lowering blocks to the scalar IR. Types are inferred on the way: a value carries its type, and every function
// call is written out for the types that it is given.
#pragma once

#include "block/names.h"
#include "scalar/ir.h"

typedef enum {
    VALUE_SCALAR,
    VALUE_COMPLEX, // its two items are the parts, whose `type` and `weak` it shares; see complex_values.h
    VALUE_TUPLE,
    VALUE_SCRATCH, // see scratch.h; none leaves this folder
    VALUE_RECORD,
    VALUE_NIL,
    VALUE_UNION, // the item whose tag `inst` is; the others are meaningless
    VALUE_MIXED, // numbers that no one type holds; an error if it is used
    VALUE_NEVER, // control does not get here
} ValueKind;

// Immutable. Without its instructions, a value also serves as the description of a type.
typedef struct Value {
    ValueKind kind;
    Scalar type;
    bool weak; // an i64 or an f64 that takes the type of what it meets
    // Rises with each operation on a variable, where `inst` might hide that by having been simplified to a constant or
    // to an operand. No type may depend on such a simplification.
    int computed;
    Inst *inst;
    const struct LostFraction *lost_fraction; // see quotients.c
    int count, leaves;
    const struct Value **items;
    const char *mixture;
    const Type *record;
    const int *tags;                   // of a union's items
    const struct Length *length;       // of a scratch array
    const struct Unpacking *unpacking; // of a tuple that was one

    // Of what is left of a union that was narrowed: that union, and a bit for each of the members.
    const struct Value *whole;
    uint64_t members;
} Value;

// Whether it is one real or complex number, or a bool.
static inline bool value_is_number(const Value *value) {
    return value->kind == VALUE_SCALAR || value->kind == VALUE_COMPLEX;
}

typedef struct {
    Arena *arena;
    Builder *b;
    Environment *environment;
    const char *step;    // for faults
    const Shape *domain; // NULL where there is no position
    Scalar default_float;

    struct Stencil *stencil; // NULL in any other verb

    const Ast *filter; // the step's `where`, once it is known to hold

    struct Frame *frame;
    bool unreachable;
    int depth;
    Place place;                    // of the innermost construct in hand
    struct Effort *effort;          // apart, so that taking back a trial leaves it spent
    const Error *doubt;             // an error that another pass over a loop may clear
    struct KnownLoop **known_loops; // by hash
} Lowering;

Lowering *lowering_begin(Arena *arena, Environment *environment, const char *step, const Shape *domain);
const Value *lower_block(Lowering *l, const Ast *block);
const Value *lower_call(Lowering *l, const Definition *function, const Value *const *arguments, int count, Place place);
Inst *lower_check(Lowering *l, Inst *holds, Inst *value, Inst *culprit, Place place, const char *message);

// The element at the current position of an array that broadcasts to the domain.
const Value *current_element(Lowering *l, const View *view);
// The element at indices that are in range.
const Value *element_at_indices(Lowering *l, const View *view, Inst *const *indices);

const Value *value_scalar(Lowering *l, Inst *inst);
const Value *value_tuple(Lowering *l, const Value *const *items, int count, Place place);
// Takes a value of `type` from the front of `*leaves`.
const Value *value_of_leaves(Lowering *l, const Type *type, Inst *const **leaves);
void value_flatten(Lowering *l, const Value *value, InstVec *leaves);
const char *value_type_text(Lowering *l, const Value *value);

// Fails if any part of the value has no type.
const Value *value_storable(Lowering *l, const Value *value, Place place);
// The value less its nil: an error if it surely is, a check if it may be.
const Value *value_present(Lowering *l, const Value *value, Place place);
// A union less its nil, which is a fault that ends "which <lack>". Any other value stays as it is.
const Value *value_without_nil(Lowering *l, const Value *value, const char *lack, Place place);
// The type in which a storable value is stored.
const Type *value_stored_type(Lowering *l, const Value *value);
// Converts as a cast does, except that an integer that does not fit is a fault.
const Value *value_convert(Lowering *l, const Value *value, const Type *type, Place place);
// Appends the leaves of `value` converted to `type`. One number serves every field of a tuple.
void value_spread(Lowering *l, const Value *value, const Type *type, Place place, InstVec *leaves);
// Converts values to their join, and fails if that is no single type.
const Value **unite(Lowering *l, const Value *const *values, int count, Place place);
// Whether arithmetic between `value` and `type` would give `type`.
bool value_promotes_to(const Value *value, const Type *type);
Inst *value_condition(Lowering *l, const Value *value, Place place);
// An integer, as an i64.
Inst *value_integer(Lowering *l, const Value *value, Place place, const char *role);
int64_t need_constant(Lowering *l, const Value *value, Place place, const char *role);
