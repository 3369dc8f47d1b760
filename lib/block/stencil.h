// What a stencil's block needs to read its arrays by offset.
#pragma once

#include "block/block.h"

typedef enum {
    BORDER_RESULT,
    BORDER_KEEP,
    BORDER_PAD,
    BORDER_CLAMP,
    BORDER_WRAP,
    BORDER_REFLECT,
    BORDER_MIRROR
} BorderKind;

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

// Whether some neighbour of the current position lies outside the domain along `axis`.
Inst *stencil_crosses_border(Lowering *l, int axis);
