// Reductions on a GPU. A block is seen as rows of 2^lanes_log2 threads.
#pragma once

#include "schedule/schedule.h"

// How the blocks of a reduce share its work. A unit is one split of one group of rows or columns.
typedef struct {
    int64_t groups, splits;
    int64_t steps_a_lane; // vectors of a row, or rows of a column, that one thread folds at most
    int64_t parts;        // entries in the table of the splits' totals, which is all of scratch
} Splitting;

// With no inner axes, the lanes of a row of threads share a row of the domain.
typedef struct {
    int64_t lanes_log2;
    int64_t vectors; // whole ones, in a row
    Splitting splitting;
} RowArguments;

// With inner axes, lanes take neighbouring vectors of columns, and the rows of threads share their length.
typedef struct {
    int64_t lanes_log2;
    int64_t columns;
    Splitting splitting;
} ColumnArguments;

// The shared memory through which they fold down a column: a word for each thread.
static inline int column_exchange_bytes(Variant variant) {
    return variant.block * (int)sizeof(uint64_t);
}

// Each row of threads holds a whole row of the domain in its registers.
typedef struct {
    int64_t lanes_log2;
} ResidentArguments;
