// The least and the greatest that a subscript is over a domain, as uniform values that the host can compute: interval
// arithmetic on expressions. For i + 1 over a domain of n - 1 they are 1 and n - 1.
#pragma once

#include "scalar/ir.h"

typedef struct {
    Inst *low, *high; // of type i64; NULL if they are not known
    bool is_tight;    // both are met, as far as can be told
    uint64_t sources; // a bit for each index or counter that it depends on, by its id modulo 64
} Extremes;

typedef struct {
    Builder *b;  // of the function that the values are in
    Inst *holds; // true to start with; afterwards, whether nothing on the way has overflowed
    // If not NULL, this index covers only first..last.
    const Inst *index;
    Inst *first, *last;
    bool has_met_index;
    int visits;
} ExtremeSearch;

Extremes extremes_of(ExtremeSearch *search, Inst *value);
