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

// A unit is some tiles in a row, and its private bins are those of the rows that it touches.
typedef struct {
    int64_t whole_tiles, bins, copies_log2, cells; // as above, for one unit
    int64_t tiles, tiles_a_unit;
    int64_t row_length, bins_a_row;
} RowScatterArguments;

_Static_assert(offsetof(RowScatterArguments, cells) == offsetof(ScatterArguments, cells), "the forms share code");

// The type of a private bin: narrower than the operands where their range shows that it cannot overflow.
Scalar private_bin_type(const Specialized *kernel, int scalar);
