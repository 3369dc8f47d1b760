// What differs among positions that run a body side by side, and so share all indices but the one along their row.
#pragma once

#include "scalar/ir.h"

static inline bool ir_is_location(const Inst *inst) {
    return inst->op == IR_POSITION || (inst->op == IR_INDEX && inst->index == 1);
}

// By id. A scope varies if positions may leave it by different jumps. What is read from a scratch array varies, and the
// array itself, which stands only for its place, does not. Nor does a check that all fail alike: any may be named.
bool *ir_find_variance(Arena *arena, const Function *function);
// Whether a scope, a loop or a branch around it varies.
bool ir_lies_in_varying(const bool *varies, const Inst *inst);
// The array from before any varying code that `array` comes from, by writes and by the first jump to each scope.
const Inst *ir_array_behind(const bool *varies, const Inst *array);
