// Telling the NaNs that a function makes from those that it is given.
#pragma once

#include "scalar/ir.h"

// A value, and for a float its taint: an f32 that is a NaN just if the value comes of a given NaN, which is one that
// was loaded, a param or a literal.
typedef struct {
    Inst *value;
    Inst *taint; // NULL unless the value is a float; an array of taints if it is a scratch array
} Traced;

typedef VEC(Inst **) SlotVec;

// Where the parts of traced values are, in the order in which they travel through phis, folds and fields:
//
//     the first `head` values | their taints | the other values | their taints
SlotVec traced_slots(Arena *arena, Traced *values, int count, int head);
InstVec traced_pack(Arena *arena, Traced *values, int count, int head);

// The NaN that an operation gives where it has no answer.
Inst *ir_made_nan(Builder *b, Scalar type);
// The taint of a value that comes in.
Inst *ir_taint_of_given(Builder *b, Inst *value);
Inst *ir_is_made_nan(Builder *b, Traced traced);
// A check that fails for a NaN. Tracing the function then excuses those that are given.
Inst *ir_trap_nan(Builder *b, Inst *value, Site site);

bool ir_may_make_nan(const Function *function);
// Copies a function to where the builder stands, and gives its results. A collective gets the taints too, with `head`.
Traced *ir_inline_traced(Builder *b, const Function *function, const Traced *arguments, int head);
