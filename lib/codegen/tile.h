// One thread's part of its block's tile: `depth` vectors of `width` neighbouring positions.
// Every schedule is: place a tile, load it, run it up to each collective and on, and finish it.
#pragma once

#include "codegen/item.h"

typedef struct {
    Emitter *e;
    int width, depth, count;
    Item *items;
} Tile;

Tile tile_new(Emitter *e, const Function *function, int width, int depth);
Item *vector_items(const Tile *tile, int vector);
// `indices` are those of the first item, and may be NULL if the body uses none. `active` may be NULL.
void tile_place(Tile *tile, int vector, Val position, const Val *indices, Val active);
void tile_load(Tile *tile);
// Runs every item to the next collective and returns it, or to the end and returns NULL.
const Inst *tile_run(Tile *tile);
// Reports faults and stores the vectors.
void tile_finish(Tile *tile);
// All three, for the kernel's body if it has no collectives.
void tile_run_through(Tile *tile);
