// A trip on a GPU: several passes of a loop of stencils, with a block for each tile. tiling.h chooses the variant.
//
// Along each axis a tile is `threads` patches of `patch` cells. Each pass leaves a further `reach` of cells stale at
// either end, so tiles overlap by two halos, and each keeps only the `stride` in between. For 3 passes that reach 1:
//
//     the array   0 1 2 3 4 5 6 7 8 9 . . . . . . . . . . . . . . 24
//     tile 0     [k k k k k k k k k h h h]                              k: kept, h: halo
//     tile 1                 [h h h k k k k k k h h h]                  extent 12, halo 3, stride 6
//     tile 2                             [h h h k k k k k k h h h]
//     tile 3                               [h h h . . . . . k k k k]    moved back; tile 2 keeps the dots
//
// Along the last axis the halo is rounded up to whole vectors.
// Nothing goes stale at the ends of the array, where the border rules hold. An axis that wraps has no ends: its first
// tile starts a halo before cell 0, and its last one runs on past the end.
#pragma once

#include "schedule/schedule.h"

typedef struct {
    int64_t first_pass, passes;
    int64_t halo[TILE_AXES], stride[TILE_AXES], tiles[TILE_AXES];
    int64_t
        wrapped_origin[TILE_AXES]; // where an axis wraps: the index of the first tile's first cell, from 1 to the size
} TripArguments;

// How one axis is cut. It has no tiles if one would be all halo.
typedef struct {
    int64_t halo, stride, tiles;
} TileAxis;

TileAxis cut_trip_axis(const Trip *trip, Variant variant, const Workload *work, int axis);
int64_t count_trip_tiles(const Trip *trip, Variant variant, const Workload *work);

// Whether other threads read a row of a thread's patch, through shared memory.
bool row_is_shared(Variant variant, Reach reach, int plane, int row);
// The cells in those rows.
int shared_cells(Variant variant, Reach reach);
// The shared memory that one exchange needs. A variant that alternates has two sides of this size.
int exchange_bytes(const Trip *trip, Variant variant);
// The registers that one cell keeps from pass to pass.
int held_words(const Trip *trip);
// How many tiles are meant to share a multiprocessor.
int resident_tiles(const Chip *chip, const Trip *trip, Variant variant);

static inline int64_t trip_axis_size(const Workload *work, int axis) {
    return axis == 0 ? work->outer : axis == 1 ? work->along : work->inner;
}

static inline int tile_extent(Variant variant, int axis) {
    return variant.patch[axis] * variant.threads[axis];
}

static inline int patch_cells(Variant variant) {
    return variant.patch[0] * variant.patch[1] * variant.patch[2];
}
