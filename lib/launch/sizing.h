// The kernel-size optimizer: a model of occupancy, and the policy that picks blocks and grids. It knows no driver.
#pragma once

#include "launch/target.h"

// What one compiled kernel uses.
typedef struct {
    int registers;     // a thread
    int static_shared; // bytes a block
    int max_block;     // its launch bound
} Resources;

typedef struct {
    int blocks;        // resident on one multiprocessor; 0 if the kernel cannot run
    double fraction;   // of the multiprocessor's threads
    const char *limit; // "threads", "blocks", "registers" or "shared memory"
} Occupancy;

Occupancy occupancy_of(const Chip *chip, Resources resources, int block, int dynamic_shared);

// The usual block, or the nearest that reaches about the best occupancy that the resources allow. 0 if none fits.
// `threads` is how many the work needs, or 0 if that is unknown.
int block_for(const Chip *chip, Resources resources, int dynamic_shared, int64_t threads);

// The grid for `units` of work, each one block's. Up to `waves` full waves get a block each; past that the grid is
// that many whole waves and strides.
int grid_for(const Chip *chip, int resident_blocks, int64_t units, int waves);
