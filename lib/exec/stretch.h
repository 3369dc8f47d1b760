// A stretch: steps in a row that are each too small to be worth a launch, as at the coarse end of a multigrid cycle.
// One cooperative kernel runs them all, with what they make on the chip. It has no conditions and only short loops, so
// the host knows how it will end, and does not wait for it.
#pragma once

#include "exec/strategy.h"

// Fills in `chosen` if a stretch starts with action `first`. It ends at `end` at the latest. The symbols that its
// actions compute are then in the bindings.
bool find_stretch(const LoopSetting *c, int first, int end, Cooperative *chosen);

// Those that a run has looked for. To find one takes longer than to run it, and a loop comes to it in every pass.
typedef struct {
    const PlanCode *code;
    VEC(int64_t) given; // by symbol: the bits of the params and sizes that they were found for
    IntVec answers;     // by action: not known, none, or its number
    VEC(Cooperative) found;
    int count; // of those that still hold; the others' lists are reused
} Stretches;

// At the start of an execution: forgets them if they were for another plan, or other sizes.
void review_stretches(const LoopSetting *c, Stretches *stretches);
void forget_stretches(Stretches *stretches);
// As find_stretch, with NULL for none. Its members' assumptions may no longer hold.
const Cooperative *recall_stretch(const LoopSetting *c, Stretches *stretches, int first, int end);
