// A thread that writes files, in order, while the run goes on.
#pragma once

#include "io/output_plan.h"

// One file to write. Its arena holds all else that it has.
typedef struct Save {
    Arena arena;
    const void *step; // that it comes from
    VEC(Output) outputs;
    VEC(Array *) arrays; // by output, on the host or on a device
    Protection protection;
    Unfinished *unfinished;
    struct Save *next;
} Save;

void save_free(Save *save);

typedef struct Scribe Scribe;

Scribe *scribe_new(Error *error);
// Waits until the last save of a step is written, so that each step has at most one in memory. False once any save has
// failed; all that came after that one are dropped.
bool scribe_await(Scribe *scribe, const void *step, Error *error);
// Takes the save over.
void scribe_add(Scribe *scribe, Save *save);
// Waits for all saves, and frees the scribe.
bool scribe_finish(Scribe *scribe, Error *error);
