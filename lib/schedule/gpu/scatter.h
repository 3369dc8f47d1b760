// Scatters on a GPU, into bins of each block's own in shared memory, or else straight into the result.
#pragma once

#include "schedule/schedule.h"

// Shared memory has `cells` for each scalar of the fold in turn: the copies of the first bin, then of the next.
typedef struct {
    int64_t whole_tiles;
    int64_t bins;
    int64_t copies_log2; // of each private bin, which keep the lanes of a warp from queueing for one word
    int64_t cells;
} ScatterArguments;

// The type of a private bin: narrower than the operands where their range shows that it cannot overflow.
Scalar private_bin_type(const Specialized *kernel, int scalar);
