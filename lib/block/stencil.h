// What a stencil's block needs to read its arrays by offset.
#pragma once

#include "block/block.h"
#include "scalar/neighbours.h"

typedef struct {
    BorderKind kind;
    const Value *value; // of `result` and `pad`
    Place place;
} Border;

typedef struct {
    int64_t steps[MAX_RANK];
} Offset;

typedef enum {
    NEIGHBOURS_AS_READ, // the constant offsets in the block
    NEIGHBOURS_LISTED,
    NEIGHBOURS_IN_BOX,
} NeighbourKind;

typedef struct Stencil {
    Border borders[MAX_RANK];
    NeighbourKind kind;
    VEC(Offset) offsets;       // listed, or read so far
    Inst *distances[MAX_RANK]; // of a box
    int directions;            // how many axes may move at once in it
} Stencil;

enum { MAX_OFFSET = 1 << 30 };

// How far the neighbourhood reaches back along `axis`, and ahead.
void stencil_margins(Lowering *l, int axis, Inst *margins[2]);
// Whether some neighbour of the current position lies outside the domain along `axis`.
Inst *stencil_crosses_border(Lowering *l, int axis);
