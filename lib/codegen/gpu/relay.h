// Passes a fold's values between the warps of a block, through a table in shared memory with an entry for each warp.
#pragma once

#include "codegen/fold.h"

typedef struct {
    Val memory;
    int at_once; // scalars in an entry

    // What this thread has given, for a fold that does not fit at once:
    Total values;
    Var has_given, entry;
} Relay;

Relay relay_new(Emitter *e, const Fold *fold, const char *name);
// For at most one thread an entry, in a branch of its own.
void relay_give(Emitter *e, const Relay *relay, Val entry, const Val *values);
// For the whole block, which has to pass another barrier before it gives again.
Val *relay_take(Emitter *e, const Relay *relay, Val entry);
