// A trip on a GPU, with a block for each tile. tiling.h chooses the form and the variant.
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
// Along the last axis the halo is rounded up to whole vectors, and the first tile may keep a few cells less, so
// that the others start to keep theirs where a sector of memory does.
// Nothing goes stale at the ends of the array, where the border rules hold. An axis that wraps has no ends: its first
// tile starts a halo before cell 0, and its last one runs on past the end.
//
// A stream cuts its leading axis into parts instead, each of which starts a halo early.
#pragma once

#include "schedule/schedule.h"

typedef struct {
    TripLaunch launch;
    int64_t halo[TILE_AXES], stride[TILE_AXES], tiles[TILE_AXES];
    // Where an axis wraps: the index of the first tile's first cell, from 1 to the size.
    int64_t wrapped_origin[TILE_AXES];
    int64_t lead; // along the last axis
    // Of the table of folds; see codegen/gpu/tallies.c.
    int64_t group_size, groups, row_length;
} TripArguments;

// How one axis is cut. It has no tiles if one would be all halo.
typedef struct {
    int64_t halo, stride, tiles;
    int64_t lead; // by which all tiles but the first start earlier
} TileAxis;

TileAxis cut_trip_axis(const Specialized *kernel, Variant variant, const Workload *work, int axis);
int64_t count_trip_tiles(const Specialized *kernel, Variant variant, const Workload *work);

// How far a stage's taps of one value go. `used` is by tap, or NULL for all.
Reach reach_of_taps(const Stage *stage, const bool *used, int value);
bool is_first_tap_of_value(const Stage *stage, int tap);
// Whether other threads read a row of a thread's patch, through shared memory.
bool row_is_shared(Variant variant, const Reach *reach, int plane, int row);
// The cells in those rows, and what they take for a whole block.
int shared_cells(Variant variant, const Reach *reach);
int published_bytes(Variant variant, const Reach *reach, Scalar type);
// The words that a thread loads or shuffles for a ring.
int fetched_words(Variant variant, const Reach *reach, Scalar type);
int stage_exchange_bytes(const Trip *trip, const Stage *stage, const bool *used, Variant variant);
// The shared memory of the largest exchange. A variant that alternates has two sides of this size.
int exchange_bytes(const Trip *trip, Variant variant);
// The most registers that one cell's values take between two stages.
int held_words(const Trip *trip);
// How many tiles are meant to share a multiprocessor.
int resident_tiles(const Chip *chip, const Trip *trip, Variant variant);
// For the rules of both forms.
struct Layout;
void lay_out_trip(struct Layout *l);

static inline int words_of(Scalar type) {
    return scalar_bytes(held_type(type)) / 4;
}

static inline int tile_extent(Variant variant, int axis) {
    return variant.patch[axis] * variant.threads[axis];
}

static inline int patch_cells(Variant variant) {
    return variant.patch[0] * variant.patch[1] * variant.patch[2];
}
