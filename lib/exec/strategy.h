// How one run of a loop is carried out, given the sizes in hand.
#pragma once

#include "exec/cooperation.h"
#include "schedule/cpu/trip_costs.h"
#include "schedule/gpu/tiling.h"

typedef enum {
    LOOP_FROM_HOST, // which launches each kernel of each pass
    LOOP_IN_TRIPS,
    LOOP_COOPERATIVE,
} LoopKind;

// How far the host has queued a loop ahead of the device, and may, in passes or trips.
typedef struct {
    int unsettled, lead;
    double settled_at;
} Pace;

typedef struct Strategy {
    LoopKind kind;
    Choice choice; // of the one kernel, unless it is run from the host
    int dynamic_shared;
    double pass_us;       // by the model, a kernel at a time
    double plain_us;      // the same, by what a trip knows of its stencils
    Tiling tiling;        // the best, even if it was not taken
    CpuTiling cpu_tiling; // likewise, on a CPU
    const char *no_trip, *no_cooperation;
    Cooperative cooperative;
    Pace pace; // which lasts from one entry to the next, so that a short inner loop does not wait in each
} Strategy;

// A reason for `no_trip` that advice is given on.
extern const char STRICT_FOLD[];

// Whether its trips are launches of a map, which makes a fixed count of passes; see plan/crossings.c.
static inline bool trips_are_maps(const Strategy *strategy) {
    return strategy->choice.wanted.version->specialized->kernel->pattern == PATTERN_MAP;
}

typedef struct LoopSetting {
    Arena *arena; // for the strategy's lists, and to fail through
    Program *program;
    PlanCode *code;
    Bindings *bindings;
    int aligned_width; // of every array that the loop starts from
    const Sizes *trial;
} LoopSetting;

// Reuses the lists of whatever `strategy` held.
void choose_strategy(const LoopSetting *c, int section, Strategy *strategy);
// Whether a loop inside this one would run in trips.
bool holds_trips(const LoopSetting *c, int section);
