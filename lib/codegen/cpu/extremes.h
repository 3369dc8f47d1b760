// The least or the greatest of many numbers, by integer operations. Those vectorise in registers, where the rules of
// floats for NaN and -0.0 would take several instructions for each element.
#pragma once

#include "codegen/fold.h"

// Whether all that a fold does is IR_MIN or IR_MAX, of one f32 or f64.
bool is_float_extreme(const Fold *fold);
// Whether it yields such an extreme, or that of integers, and then the first position that has it.
bool finds_extreme(const Fold *fold);

enum { SIGNED_LEAST, SIGNED_GREATEST, UNSIGNED_LEAST, UNSIGNED_GREATEST, ORDER_COUNT };

// Of the first scalar of either kind of fold.
typedef struct {
    const Fold *fold;
    Var bits[ORDER_COUNT];
} Extreme;

Extreme extreme_new(Emitter *e, const Fold *fold); // starts as the identity
void extreme_add(Emitter *e, const Extreme *extreme, Val value);
Val extreme_get(Emitter *e, const Extreme *extreme);

// Floats as signed integers in the same order, a NaN being the one that wins; and back.
Val to_key(Emitter *e, const Fold *fold, Val value);
Val from_key(Emitter *e, const Fold *fold, Val key);

enum { KEY_VECTOR = 8 };

// Replaces each key by the extreme up to and including it. There has to be room for a whole last vector.
void scan_keys(Emitter *e, const Fold *fold, LLVMTypeRef type, Val keys, Val count);
