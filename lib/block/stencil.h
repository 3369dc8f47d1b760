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

typedef struct {
    int64_t back[MAX_RANK], ahead[MAX_RANK];
} OffsetBounds;

typedef enum {
    NEIGHBOURS_SOUGHT, // the constant offsets in the block, which a first lowering is finding
    NEIGHBOURS_FOUND,
    NEIGHBOURS_LISTED,
    NEIGHBOURS_IN_BOX,
} NeighbourKind;

// A read whose offset is a constant, if at all, only in each pass of the loops around it.
typedef struct {
    const Inst *mark; // a neighbour with its steps, which comes before those of its fields
    Place place;
} PendingRead;

typedef struct Stencil {
    Border borders[MAX_RANK];
    NeighbourKind kind;
    OffsetBounds bounds; // of the offsets that are listed or found
    VEC(Offset) listed;
    VEC(PendingRead) pending;  // while they are sought
    Inst *distances[MAX_RANK]; // of a box
    int directions;            // how many axes may move at once in it
} Stencil;

enum { MAX_OFFSET = 1 << 30 };

void stencil_extend(Stencil *stencil, const int64_t *steps, int rank);
// Ends the search for the neighbourhood, once the block has been lowered. Fails on an offset that is no constant.
void stencil_settle_reads(Lowering *l);
// How far the neighbourhood reaches back along `axis`, and ahead.
void stencil_margins(Lowering *l, int axis, Inst *margins[2]);
// Whether some neighbour of the current position lies outside the domain along `axis`.
Inst *stencil_crosses_border(Lowering *l, int axis);
