// Scatters on a CPU: into bins of each task's own, which a second launch folds, or else by atomics.
#pragma once

#include "schedule/schedule.h"

// Scratch is a table with the bins of each task in turn.
typedef struct {
    int64_t positions_a_task;
    int64_t bins;
    int64_t padded_bins; // from one task's to the next's
    int64_t cells;       // entries in the table
} CpuPrivateBinArguments;

typedef struct {
    int64_t positions_a_task;
    int64_t bins;
} CpuAtomicBinArguments;
