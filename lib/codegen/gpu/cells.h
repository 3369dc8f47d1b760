// A thread's patch of a trip's tile, which both GPU forms of a trip work on. schedule/gpu/trip.h draws the tiles.
#pragma once

#include "codegen/gpu/team.h"
#include "codegen/trip.h"
#include "schedule/gpu/trip.h"

// Where a tile and the thread's patch lie along one axis. All but the origin and the indices count from the start of
// the tile. Along an axis that is streamed the patch is one cell thick, and moves.
typedef struct {
    Val size, origin, extent;
    Val first; // of the patch
    Val first_kept, end_kept;
    Val open_below, open_above; // whether the tile has a halo there
    Val end;                    // of the cells that exist
    Val after_patch;            // the cells there are, if patches end where the axis does; otherwise NULL
    Val *indices;               // of the patch's cells in the array
} PlacedAxis;

typedef struct {
    Emitter *e;
    const Trip *trip;
    Variant v;
    int streamed; // an axis, or -1
    PlacedAxis axes[TILE_AXES];
    int count;
} Cells;

typedef struct {
    int at[TILE_AXES];
} Cell;

// Of the block's tile.
Cells place_cells(Emitter *e, int streamed);
// Moves the patch along the streamed axis, perhaps to before the tile's start. With `is_inside` that is in the array.
void move_patch(Cells *c, Val position, bool is_inside);

Cell cell_of(const Cells *c, int number);
int number_of(const Cells *c, Cell cell);
// How far apart the threads are whose patches are neighbours along an axis.
int thread_stride(const Cells *c, int axis);

// Whether the cells from `first` up to `end` along the streamed axis, and all along the others, are in a zone.
Val lies_in_zone(const Cells *c, Zone zone, Val first, Val end);
Val is_kept(const Cells *c, Cell cell);
Val is_fresh(const Cells *c, Cell cell, const Pass *pass, const Stage *stage);
// Fills in the arguments that say where a cell is.
void place_cell(const Cells *c, Cell cell, Val *arguments);

// A source's elements as they come from memory, which nothing waits for until they are unpacked.
typedef struct {
    Val *vectors;
    int count;
} Packed;

Packed load_source(const Cells *c, int source);
Val *unpack_source(const Cells *c, int source, Packed packed);
// Starts to bring them into the second cache.
void prefetch_source(const Cells *c, int source);
// The index of a cell near the patch, or of the vector that it starts. Beyond a border that does not wrap it is some
// other.
Val index_beside_patch(const Cells *c, int axis, int at);
// Of a whole source.
void load_vector_at(const Cells *c, int source, const Val *indices, Val *values);
// `patches` has one for each of those sinks.
void store_sinks(const Cells *c, int first, int count, Val *const *patches);
