// One pass of a radix sort on a CPU, with a task for each split of each row.
#pragma once

#include "schedule/schedule.h"

// If rows are split, a first launch counts each task's digits into scratch.
typedef struct {
    int64_t splits, split_length;
    int64_t starts_a_row; // of digits, for all passes
    int64_t first_start;  // of this pass, among those
} CpuPartitionArguments;
