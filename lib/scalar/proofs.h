// Proves inequalities between integers whose values are not known, where ranges alone cannot: i + 1 < n, given that
// i < n - 1. It may fail to prove what is true, and never takes long.
#pragma once

#include "scalar/sums.h"

typedef struct {
    Builder *b; // of the function whose values are compared; it gets some dead instructions
    // What is known of a symbol's instruction beyond its range: a value that it equals, and one that it is below. Each
    // may give NULL, or be NULL.
    Inst *(*definition)(const void *context, Builder *b, const Inst *symbol);
    Inst *(*end)(const void *context, Builder *b, const Inst *symbol);
    const void *context;
    VEC(Sum) facts;  // none of which is negative
    InstVec answers; // of `definition` or `end`, by the id of the symbol's instruction
} Prover;

// Takes it as a fact that a bool is `truth`. To forget facts again, put `facts.count` back.
void prover_assume(Prover *p, Inst *condition, bool truth);

// Whether low + gap <= high.
bool proves_at_most(Prover *p, Inst *low, int64_t gap, Inst *high);
bool proves_equal(Prover *p, Inst *a, Inst *b);
// Whether 0 <= value < size.
bool proves_within(Prover *p, Inst *value, Inst *size);
