// A split plan: a program cut along the first axis, so that it can stream through a device or be shared among ranks.
//
// It is a plan like any other, but each of its kernels is a phase. A phase is run on one slab of rows at a time, by
// small programs of its own: its routines. They know the slab's origin and extent as symbols, and are planned and fused
// as usual. A slab has a halo around its core if the phase has stencils, and what is computed there is thrown away.
#pragma once

#include "plan/plan.h"

// These symbols follow those of the graph.
typedef enum {
    SLAB_ORIGIN, // its first row
    SLAB_ROWS,
    SLAB_CORE_FIRST, // counted from the origin
    SLAB_CORE_END,
    SLAB_STALE_BEFORE, // 1 if the array goes on beyond that end of the slab, whose rows then go stale
    SLAB_STALE_AFTER,
    SLAB_REACH, // of one pass
    SLAB_PASSES,
    SLAB_COUNTER, // the passes that it has finished
    SLAB_SYMBOLS,
} SlabSymbol;

typedef enum {
    PORT_WHOLE,      // all of a field
    PORT_ROWS,       // the slab's rows of a field
    PORT_BAND,       // other rows of a field, which move with the slab; see bands.c
    PORT_FIXED_BAND, // or which do not
    PORT_SELECTED,   // the elements that the slab adds to a field
    PORT_FOLDED,     // an accumulator, as earlier slabs have left it
    PORT_FRESH,      // what one slab adds to an accumulator
} PortKind;

// Some rows of a field, by the derived symbols for the first and for their count.
typedef struct {
    int first, count;
} RowSymbols;

// An input or an output of a routine.
typedef struct {
    PortKind kind;
    int subject; // a field of the split plan, or an accumulator of the phase
    int inner;   // a field of the routine
    Shape row;   // of rows, and of the domain that elements are selected from
    int count;   // the accumulator that counts selected elements
    RowSymbols band;
} Port;

typedef VEC(Port) PortVec;

// Whether its subject is a field, and not an accumulator.
static inline bool port_is_field(const Port *port) {
    return port->kind != PORT_FOLDED && port->kind != PORT_FRESH;
}

// Whether each slab has elements of its own for it.
static inline bool port_moves(const Port *port) {
    return port->kind == PORT_ROWS || port->kind == PORT_BAND || port->kind == PORT_SELECTED;
}

typedef struct {
    int number;
    Graph graph;
    PortVec inputs, outputs;
} Routine;

// One scalar of a fold that runs across slabs.
typedef struct {
    Scalar type;
    Shape shape;
    Number identity;
    int field; // that it becomes in the end, or -1
} Accumulator;

typedef struct {
    int first, count; // accumulators
    bool is_carry;    // of a scan: each slab starts from it, and nothing is left of it afterwards
    bool commutative;
    const Routine *combine; // from the folded and the fresh accumulators to the next folded ones
    const Routine *finish;  // of a reduce; otherwise NULL
} Partial;

typedef enum {
    PHASE_SPLIT,
    PHASE_WHOLE,   // every rank does all of it
    PHASE_HISTORY, // adds a frame to each of the kernel's writes, from its reads, on the host
    PHASE_EFFECT,  // which the host carries out
    PHASE_HOST,    // a count or a condition, which the plan's actions compute
} PhaseKind;

typedef struct Phase {
    PhaseKind kind;
    const Node *last;   // of its steps
    const char *reason; // why it is whole
    Dim rows;
    IntVec derived; // symbols to compute for each slab, in order
    int reach;      // the one of them that says how deep a halo one pass needs, or NO_SYMBOL
    bool wraps;     // the halo goes round the ends of the array

    // Of an update of a few rows, which runs only on those. The others are those of the fields that its outputs update.
    const RowSymbols *updated;

    const Routine *main;
    const Routine *totals; // gives only the fresh carry, for later ranks to start from; NULL without a carry
    IntVec wholes;         // the fields that any of its routines reads at arbitrary positions
    PortVec fixed_bands;   // likewise
    VEC(Accumulator) accumulators;
    VEC(Partial) partials;
} Phase;

// A loop's `trip` is a phase that does many passes on each slab.
typedef struct {
    const Plan *plan;
    VEC(Routine *) routines;
    int first_slab_symbol;
    SymbolVec symbols; // of every routine
} SplitPlan;

const SplitPlan *split_plan_make(Arena *arena, const Graph *graph, const Number *symbols);
