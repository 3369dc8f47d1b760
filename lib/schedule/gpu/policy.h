// What the GPU's forms share in choosing their tiles. Private to lib/schedule.
//
// The blocks and the items that each form names as usual are the winners of tools/bench/sweep.py on an H100, which
// tries all the others again.
#pragma once

#include "schedule/rules.h"

enum {
    // Counts of positions, up to which other sizes win:
    SMALL_COUNT = 8192,
    MEDIUM_COUNT = 1 << 20,
    LARGE_COUNT = 1 << 23,
    WIDE_FOLD_WORDS = 16,
    LIGHT_COST = 32, // of a body that memory alone holds up
};

// In bytes, of those that move with the tile.
int widest_element(const Specialized *kernel);
// The most elements in a vector of 16 bytes, given their alignment. A vector may not straddle two runs of `run`
// elements, unless that is 0.
int vector_width(const Demand *d, int alignment, int64_t run);
// With the sizes that are asked for, or else the usual ones, as far as the body's cost allows.
Variant tiled_variant(const Demand *d, int width, Sizes usual);

// Some positions are cut into whole tiles, which need no masks, and the rest into thin tiles of one item a thread.
int64_t count_whole_tiles(Variant variant, int64_t positions);
int64_t count_tiles(Variant variant, int64_t positions);

// For a form whose tiles wait on others, which only more resident tiles can hide. Left alone, the driver's compiler
// spends registers on values that it could compute again.
int resident_waiting_blocks(const Chip *chip, const Specialized *kernel, Variant variant, int item_registers);
