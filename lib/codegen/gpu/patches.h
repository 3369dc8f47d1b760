// The results of a contraction's tile that one thread holds, and the three ways to fold a stage into them.
#pragma once

#include "codegen/fold.h"
#include "codegen/gpu/panels.h"

typedef struct {
    Emitter *e;
    const Panel *panels; // by side
    int counts[SIDES];   // of the thread's rows and columns
    Total *cells;        // row by row; of a SINGLE_SUM if the blocking says so
} Patch;

// Its cells start as the identity.
Patch patch_new(Emitter *e, const Panel *panels);
// Which of the tile's rows or columns is the thread's number `ordinal`, as an i32.
Val patch_line(const Patch *patch, Side side, int ordinal);
// Folds in a stage that holds the depths from `first` on, as far as `end`.
void patch_fold(const Patch *patch, Val stage, Val first, Val end);
