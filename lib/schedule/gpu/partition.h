// One pass of a radix sort on a GPU, with a unit for each tile of each row.
#pragma once

#include "schedule/schedule.h"

// Scratch is the next tile's number, and after SCRATCH_HEADER a state for each digit of each tile, as wide as an index.
typedef struct {
    int64_t tiles_a_row, whole_tiles_a_row;
    int64_t starts_a_row; // of digits, for all passes
    int64_t first_start;  // of this pass, among those
} PartitionArguments;

// A block's shared memory, in bytes.
typedef struct {
    int counts;  // for each warp and digit
    int bases;   // for each digit
    int staging; // one scalar of every element
    int sums;    // for each 32 digits
} PartitionShared;

PartitionShared partition_shared(const Specialized *kernel, Variant variant);
