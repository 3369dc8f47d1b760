// How long a contraction takes in tiles of some size, and into how many parts its depth is best split.
#pragma once

#include "schedule/gpu/contraction.h"

typedef struct {
    int64_t splits, split_depth;
    double cycles;
} DepthSplit;

DepthSplit best_split(const Chip *chip, const Specialized *kernel, Variant variant, const Workload *work);
// What a multiprocessor's arithmetic gets through.
double positions_a_cycle(const Chip *chip, const Specialized *kernel, Variant variant);
// As far as their registers and their shared memory allow; 0 if not even one fits.
int resident_blocks_of(const Chip *chip, const Specialized *kernel, Variant variant);
// How many lanes fold the splits of one result together.
int64_t joining_lanes(int64_t splits);
