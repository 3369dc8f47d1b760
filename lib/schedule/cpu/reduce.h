// Reductions on a CPU. Their groups are rows, or strips of columns.
#pragma once

#include "schedule/cpu/strips.h"
#include "schedule/schedule.h"

enum { FINISHED_TOGETHER = 256 }; // results whose splits one task folds

// A task takes some whole groups, or else one split of one group. Then scratch is a table of each split's totals, and a
// second launch folds those.
typedef struct {
    int64_t splits, split_length;
    int64_t results;
    int64_t parts; // entries in that table
} CpuSplitting;

// Also for rows that stay in the cache, which are never split.
typedef struct {
    CpuSplitting splitting;
    int64_t rows_a_unit;
    int64_t lanes; // accumulators that run side by side
} CpuRowArguments;

typedef struct {
    CpuSplitting splitting;
    Strips strips;
} CpuColumnArguments;
