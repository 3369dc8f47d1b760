// The results of a contraction's tile that one thread holds, and the three ways to fold a stage into them.
#pragma once

#include "codegen/fold.h"
#include "codegen/gpu/panels.h"

typedef struct {
    Emitter *e;
    const Panel *panels; // by side
    int counts[SIDES];   // of the thread's rows and columns
    Total *cells;        // row by row; in f32 if the blocking says so
    Var *held[SIDES];    // the fragments that the matrix units take next, value by value
} Patch;

// Its cells start as the identity.
Patch patch_new(Emitter *e, const Panel *panels);
Total cell_at(const Patch *patch, int row, int column);
// Which of the tile's rows or columns is the thread's number `ordinal`, as an i32.
Val patch_line(const Patch *patch, Side side, int ordinal);

// A stage is folded a slice at a time. The matrix units of a large patch run one slice behind, so that they have work
// while the next is read from shared memory, even just after a barrier.
typedef struct {
    Val stage;
    Val first, end; // the stage's first depth, and the end of all
    Val *fragments[SIDES];
} Slice;

int count_slices(const Emitter *e);
void patch_read(const Patch *patch, Slice *slice, int number);
void patch_fold(const Patch *patch, const Slice *slice);
// After the last slice.
void patch_catch_up(const Patch *patch);

// Without the lag, for one sum of doubles: a side's fragments of a slice, and their product added to the cells.
Val *read_doubles(const Patch *patch, Side side, Val stage, int slice);
void patch_multiply(const Patch *patch, const Val *left, const Val *right);
