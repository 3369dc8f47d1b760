// Sequential scans along rows on a CPU. A band is `variant.width` rows, taken `variant.depth` steps at a time.
#pragma once

#include <stdint.h>

// Scratch is each unit's part of the final fold, which a second launch finishes.
typedef struct {
    int64_t rows_a_unit; // whole bands
} CpuLineArguments;
