// Rows that stay in registers.
#pragma once

#include "codegen/gpu/team.h"

// A group of rows, one for each of the block's rows of threads.
typedef struct {
    Tile tile;
    Val *inside; // by vector: whether it lies in the row
} ResidentRows;

// The first `sure_vectors` of each thread are known to lie in the row.
ResidentRows load_resident_rows(Emitter *e, Arrangement block, Val group, int sure_vectors);
// Runs the body through all its collectives, and finishes the tile.
void run_resident_rows(ResidentRows *rows, Arrangement block);

// Adds the results of every `stride`th item from `first` on.
void add_results(Emitter *e, Total total, const Tile *tile, int first, int stride);
