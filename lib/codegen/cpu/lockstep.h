// LLVM vectorises only innermost loops. So where a body's loops and branches are the same at every position, a chunk
// of positions takes them together, and the straight code between them becomes loops over the chunk. A light
// loop that positions leave at different times is taken together too.
#pragma once

#include "codegen/item.h"

// Runs the body at `count` positions of one row, `variant.width` at a time. It has no zones or collectives.
void run_in_lockstep(Emitter *e, Val position, const Val indices[3], Val count);
