// Measures launch sizes for every kernel of a run, and keeps the best.
#pragma once

#include "exec/run.h"

typedef struct {
    Sizes sizes; // as launched
    double ms;
} Trial;

typedef struct {
    const char *name, *code;
    int64_t elements;
    VEC(Trial) trials; // the policy's own choice first
    int best;
    int suggested_block; // by cuOccupancyMaxPotentialBlockSize
} TunedKernel;

typedef VEC(TunedKernel) TunedVec;
typedef void (*Progress)(void *context, int done, int total);

// Unwinds through `arena` when it fails.
TunedVec tune(Arena *arena, Run *run, Progress progress, void *context);
// `by_code` ties each to its kernel's exact code.
SizeTable tune_winners(Arena *arena, const Context *context, TunedVec kernels, bool by_code);
