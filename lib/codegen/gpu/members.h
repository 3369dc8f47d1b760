// The members of a cooperative kernel as functions, and what their forms have in common.
#pragma once

#include "codegen/gpu/team.h"
#include "schedule/gpu/loop.h"

// Emits each, for the kernel that follows to call.
void emit_members(Emitter *e, const char *name, const Cooperation *loop);

// The row or column that a member folds.
typedef struct {
    Val outer, inner;
} Line;

// Runs the body at a thread's share of some vectors: those along a line, or if that is NULL all. `total` may be NULL.
void sweep_share(Emitter *e, Share share, const Line *line, const Total *total);
// Finishes a fold of everything in every thread.
void finish_in_all_threads(Emitter *e, Val *whole);
