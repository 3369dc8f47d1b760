// How one run of a loop is carried out, given the sizes in hand.
#pragma once

#include "exec/choice.h"
#include "schedule/gpu/tiling.h"

typedef enum {
    LOOP_FROM_HOST, // which launches each kernel of each pass
    LOOP_IN_TRIPS,
    LOOP_COOPERATIVE,
} LoopKind;

typedef struct Strategy {
    LoopKind kind;
    Choice choice; // of the one kernel, unless it is run from the host
    int dynamic_shared;
    double pass_us; // by the model, a kernel at a time
    Tiling tiling;  // the best, even if it was not taken
    const char *no_trip, *no_cooperation;
    VEC(Choice) choices; // of the members
    VEC(Member) members;
} Strategy;

// Whether its trips are launches of a map, which makes a fixed count of passes; see plan/crossings.c.
static inline bool trips_are_maps(const Strategy *strategy) {
    return strategy->choice.wanted.version->specialized->kernel->pattern == PATTERN_MAP;
}

typedef struct {
    Arena *arena; // for the strategy's lists, and to fail through
    Program *program;
    PlanCode *code;
    Bindings *bindings;
    int aligned_width; // of every array that the loop starts from
    const Sizes *trial;
} LoopSetting;

// Reuses the lists of whatever `strategy` held.
void choose_strategy(const LoopSetting *c, int section, Strategy *strategy);
// Sets the sizes of a loop's parts to the largest that they can be, which is what a cooperative kernel is laid out for.
void take_largest_sizes(const Plan *plan, int section, Number *symbols);
// The grid of a cooperative kernel, of which `resident` blocks fit on a multiprocessor.
int cooperative_grid(const Target *target, const Strategy *strategy, int resident);
