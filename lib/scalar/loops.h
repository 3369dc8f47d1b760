// Counted loops, which is what a block's `for` becomes:
//
//     loop (counter = first)
//         ...
//         if counter == last: jump out
//         jump back (counter + 1)
#pragma once

#include "scalar/ir.h"

enum { MAX_CONSTANT_PASSES = 1024 }; // of a loop, over all passes of the loops around it

typedef struct {
    const Inst *counter; // one of its phis, or NULL if the loop is not counted
    const Inst *first, *last;
} Count;

Count ir_count_of(const Inst *loop);
// The value under an IR_BOUNDED, or else the same.
const Inst *ir_without_bounds(const Inst *value);
// Whether it is a phi of the loop, to which the jump at the end of a pass adds 1.
bool ir_counts_by_ones(const Inst *loop, const Inst *value);

// Writes out the loops with constant bounds where that pays. No value changes.
const Function *ir_unroll(Arena *arena, const Function *function);

// Takes one read of a neighbour in one pass, with its steps, or with NULL if they are no constants there.
typedef void (*VisitSteps)(void *context, const Inst *neighbour, const int64_t *steps);
// Visits each read of a neighbour once for every pass of the constant loops around it, whatever guards it. False if
// such a loop had too many passes, so that its counter was taken for no constant.
bool ir_survey_steps(Arena *arena, const Function *function, VisitSteps visit, void *context);
