// Resident rows on a GPU, whose results are folded down the columns too. A unit is a block of one wave.
#pragma once

#include "schedule/schedule.h"

// Scratch is each unit's total of each column, and then the units' running totals if those are not in shared memory.
typedef struct {
    int64_t lanes_log2;
    int64_t groups;  // of rows, that a block takes at once
    int64_t parts;   // entries in the table of totals
    int64_t running; // where those start, in words
} CrosswiseArguments;

// A running total for each item of a tile.
static inline int running_bytes(const Specialized *kernel, Variant variant) {
    return (int)tile_size(variant) * fold_bytes(kernel->code.fold);
}

// A row that is too long for the usual tile takes the whole block, and leaves only its last few vectors in doubt. This
// is how many of a thread's are sure to lie in it; for any other row, 0.
int sure_vectors(Variant variant);
