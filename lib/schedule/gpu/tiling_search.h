// The state of a search for a trip's tiling, and what its two forms, whole tiles and streams, are judged by alike.
#pragma once

#include "schedule/gpu/cell_costs.h"
#include "schedule/gpu/tiling.h"

enum {
    LAST = TILE_AXES - 1,
    SMALLEST_BLOCK = 128,
    LARGEST_BLOCK = 512,
    SHORTEST_ROW = 2, // of a patch
    LONGEST_ROW = 8,
};

typedef struct {
    const Target *target;
    const Specialized *kernel;
    const Trip *trip;
    const Workload *work;
    Sizes sizes;
    int wanted_passes;
    CellCosts cell;
    bool may_spill;
    Tiling best;
} TilingSearch;

// Each of these considers every tiling of its form that fits the chip.
void try_tiles(TilingSearch *s);
void try_streams(TilingSearch *s);

void consider_tiling(TilingSearch *s, Tiling tiling);
// Of an ordinary kernel for one pass.
double unblocked_pass_us(const Target *target, const Trip *trip, const Workload *work, CellCosts cell,
                         double moving_us);
// What the memory takes for one byte of every cell.
double cycles_a_cell_byte(const TilingSearch *s);
int cells_in_sector(const TilingSearch *s);
// See TripTerms.
double tile_raggedness(const TilingSearch *s, Variant variant, const Workload *work);
// Of the tiles. A stream's ends do not count.
double share_at_borders(const TilingSearch *s, Variant variant, const Workload *work);
// Has the tiles meet at sectors next, if that is new and makes a difference.
bool align_tiles(const TilingSearch *s, Variant variant, Workload *work);
// Along the last axis, `lanes` threads have a `row` of cells each.
Variant variant_with_rows(const TilingSearch *s, Form form, int block, int lanes, int row);
// Fills in what follows from its patch and its threads.
void complete_variant(const TilingSearch *s, Variant *variant);
// Shorter rows waste some of each request to memory.
bool is_wide_enough(const TilingSearch *s, int lanes, int row);
