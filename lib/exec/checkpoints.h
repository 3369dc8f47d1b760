// The state of a loop between two passes, to and from a .npz. docs/long-runs.md has its members.
#pragma once

#include "exec/run.h"

// Takes the run's recipe if it has checkpoints, and if it resumes, refuses any that is of another. It unwinds through
// the arena of the run's effects.
void checkpoints_begin(void *argument); // a Run
// At the end of a pass, before its joins.
void checkpoint_gather(const Occasion *o);

// Gives a field its elements, from a leaf on the host; NULL leaves it unbound. It may unwind through the same arena.
typedef void (*Restore)(void *context, int field, Array *saved);

// Before a loop's first pass: if the run resumes and the loop has a checkpoint, puts its counter, its sizes and its
// fields back as they were then. True if that pass had stopped the loop.
bool checkpoint_resume(Arena *arena, Run *run, const Plan *plan, int section, Restore restore, void *context);
