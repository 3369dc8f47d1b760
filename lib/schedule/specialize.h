// A kernel's code made ready for a back end, in one of three versions.
//
// The typical version assumes what nearly always holds: that sizes are below 2^31, that uniform checks pass, that
// subscripts such as i + 1 are in range at both ends of the domain, and that the uniform divisors of indices are from 0
// to 2^31. With that it indexes in 32 bits, and checks less.
// The general version assumes nothing, and a member is a typical version for a cooperative kernel.
//
// Every version hands its uniform values to a prologue, which the host interprets before each launch. Take arrays of
// floats x and y, params a and j, and the block `x * exp(a) + y[j]`:
//
//     prologue    yields `holds`: the sizes are below 2^31, and j is inside y; and then exp(a) and j
//     kernel      takes those two as arguments, and has no check
//
// If `holds` is false, the general version is launched instead, and reports the fault if there is one.
#pragma once

#include "plan/contraction.h"
#include "schedule/scratch_slots.h"

typedef struct {
    int field;
    Scalar type;
    bool written;
    bool tiled; // moved in vectors, which have to be aligned
    bool tile_loaded;
    bool has_runs;     // that move in vectors too, if they are aligned; see runs.h
    bool rationed;     // what does not fit in the room that the launch gives is dropped
    bool takes_count;  // of a select, which only the last position stores
    bool in_registers; // of a cooperative kernel, each of whose threads has a copy of its one element
} Buffer;

// Those of the body, or else those of each of a contraction's operands, and then of an inner one's.
enum { RUN_GROUPS = 2 * SIDES };

typedef enum {
    MODE_TYPICAL,
    MODE_GENERAL,
    MODE_MEMBER, // typical, as part of a cooperative kernel
    MODE_COUNT,
} Mode;

typedef struct Specialized {
    const Kernel *kernel;
    bool general, member;
    bool indexed; // whether the body uses IR_INDEX
    Code code;    // whose loads, stores and sinks name buffers, whose params name uniforms, and whose checks name sites
    int cost;
    bool has_loops;
    bool gains_by_optimism;           // see optimism.h
    bool has_strides, has_dense_runs; // see runs.h
    bool runs_along_depth[SIDES];     // of a contraction's operands; otherwise along their own indices
    VEC(Buffer) buffers;
    VEC(const Site *) sites;
    bool sites_name_late_sizes; // which are not known from the start, and so may change from pass to pass
    RackVec racks;              // of its scratch arrays
    SlotPlan slot_plans[2];     // of the body and of the interior, if it has racks
    // It yields whether the assumptions hold, each uniform, and the alignment of each group of runs.
    const Function *prologue;
    int uniform_count;
    IntVec counters;                 // of a member: symbols that are arguments after the uniforms
    const struct Specialized *inner; // of a nest: the inner contraction as a kernel, with the same arguments
    const struct Cooperation *loop;  // instead of code, for a cooperative kernel
} Specialized;

// With `divide_positions`, indices are computed from IR_POSITION, so that a schedule need not supply them.
Specialized *specialize(Arena *arena, const Plan *plan, const Kernel *kernel, Mode mode, bool divide_positions);
// Whether a kernel is a map of one element; and whether it is a map or a reduce of more, with no rows to tell apart.
bool is_single_map(const Kernel *kernel);
bool is_sweep(const Kernel *kernel);

static inline bool has_inner_axes(const Specialized *kernel) {
    return kernel->kernel->axes.end < kernel->kernel->domain.rank;
}

// Of a contraction.
static inline const Products *products_of(const Specialized *kernel) {
    return &kernel->kernel->contraction->products;
}

// Whether each sum of a contraction may add runs of its terms in f32.
bool may_add_in_singles(const Specialized *kernel);

// Equal text means that the same machine code serves.
void specialized_print(Text *text, const Specialized *s);
