// The forms that only the members of a cooperative kernel have: a map of one element, which every thread
// computes for itself; a map, a reduce or a scan of arrays on the chip, of which each block takes its share; and a map
// or a reduce of everything in device memory, in one sweep of all threads.
#pragma once

#include "schedule/schedule.h"

enum { USUAL_ITEMS = 4 }; // of a thread

typedef struct {
    int64_t count, share; // of the positions; or of the rows or columns, if it folds those
} ShareArguments;

// A word for each thread of a fold that lies across its columns, and a spare one for each lane.
static inline int turning_bytes(Variant variant) {
    return (variant.block + variant.block / variant.lines) * (int)sizeof(uint64_t);
}

// Scratch is two tables with a total for each block, which take turns.
typedef struct {
    int64_t vectors, vectors_a_thread;
    int64_t table_words;
} SweepArguments;
