// The forms that only the members of a cooperative kernel have: a map of one element, which every thread
// computes for itself; and a map or a reduce of everything, in one sweep of all threads.
#pragma once

#include "schedule/schedule.h"

// Scratch is two tables with a total for each block, which take turns.
typedef struct {
    int64_t vectors, vectors_a_thread;
    int64_t table_words;
} SweepArguments;
