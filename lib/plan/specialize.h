// A kernel's code made ready for a back end.
//
// The typical form assumes what nearly always holds: sizes below 2^31, uniform checks that pass, and uniform divisors
// that are positive. The host tests that before each launch, and falls back on the general form.
#pragma once

#include "plan/plan.h"

typedef struct {
    int field;
    Scalar type;
    bool written;
    bool tiled; // moved in vectors, which have to be aligned
    bool tile_loaded;
} Buffer;

typedef struct {
    const Kernel *kernel;
    bool general;
    bool indexed; // whether the body uses IR_INDEX
    Code code;    // whose loads, stores and sinks name buffers, whose params name uniforms, and whose checks name sites
    int cost;
    bool has_loops;
    VEC(Buffer) buffers;
    VEC(const Site *) sites;
    const Function *prologue; // yields whether the assumptions hold, and then each uniform
} Specialized;

// With `divide_positions`, indices are computed from IR_POSITION, so that a schedule need not supply them.
Specialized *specialize(Arena *arena, const Plan *plan, const Kernel *kernel, bool general, bool divide_positions);

static inline int uniform_count(const Specialized *s) {
    return s->prologue->results.count - 1;
}

// Equal text means that the same machine code serves.
void specialized_print(Text *text, const Specialized *s);
void code_print(Text *text, const Code *code);
