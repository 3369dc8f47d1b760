// One value of a trip, over a thread's patch and the ring of cells around that. For a tile of rank 2, with 2 rows of 4
// threads and patches of 2 rows of 2 cells:
//
//     0 0 | 1 1 | 2 2 | 3 3      the number of the thread that holds each cell
//     0 0 | 1 1 | 2 2 | 3 3      across a |, cells pass by shuffles, since a row of threads lies in one warp
//     ---------------------      across this line, rows pass through shared memory
//     4 4 | 5 5 | 6 6 | 7 7
//     4 4 | 5 5 | 6 6 | 7 7
//
// Threads publish the rows that others want, meet at a barrier, and fetch what their taps come to; a corner is a
// shuffle of a row that was fetched. What would come from beyond the tile is some other cell's: that is how the halo
// goes stale. A row is cut into pieces of up to 16 bytes, and shared memory is indexed as [row][piece][thread], so a
// warp's accesses meet in no bank.
#pragma once

#include "codegen/gpu/cells.h"

typedef struct {
    const Cells *cells;
    Scalar type; // as it is held
    Reach reach;
    Val *known; // by cell of the patch and its ring; NULL until it is needed
    Val shared; // where its rows are published; it takes published_bytes
    // If the ring comes from memory:
    int source; // otherwise -1
    Val plane;  // its index along the streamed axis
} Ring;

Ring *ring_new(const Cells *c, Scalar type, Reach reach, const Val *patch, Val shared);
// From the plane that the patch is in now.
void ring_take_from_memory(Ring *ring, int source);
void ring_publish(const Ring *ring);
// Of a cell that may be outside the patch. A whole warp has to ask together.
Val ring_value(const Ring *ring, Cell cell);
