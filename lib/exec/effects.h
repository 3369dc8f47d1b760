// Carrying out writes, prints and checkpoints, for a whole plan or a split one. All ranks come to each together, and
// the first alone has the effect.
#pragma once

#include "compile/program.h"
#include "exec/scribe.h"

struct ikra_run;

typedef struct {
    // The host program's choices:
    void (*print)(void *context, const char *line);
    bool (*take)(void *context, const char *name, const char *file, Array *array); // and with it the reference
    void *print_context, *take_context;
    bool resumes;
    Protection (*protect)(Arena *arena, const Program *program, bool all_inputs);

    // Of the execution in hand:
    Arena arena;
    Scribe *scribe;        // once there has been a save
    const char *recipe;    // if it has a checkpoint
    const Effect *resumed; // the last checkpoint that it goes on from, until it has; effects before that have been had
    int64_t reached;
    int64_t done; // more than it has reached, if it has begun again in order to stream
} Effects;

// It unwinds through the run's arena.
void effects_begin(struct ikra_run *run);
// Once all earlier work is done, and has not faulted.
bool effect_carry_out(struct ikra_run *run, const Plan *plan, const Node *node, Error *error);
// Waits for what is still being written.
bool effects_end(struct ikra_run *run, Error *error);

// The file of a write or a checkpoint, if each value in its name were 0.
const char *effect_model_path(Arena *arena, const Effect *effect);

// --- For checkpoints

// One effect in hand. All that uses it unwinds through the arena of its save.
typedef struct {
    struct ikra_run *run;
    const Plan *plan;
    const Effect *effect;
    Save *save;
    const char *text; // its line or its path
} Occasion;

bool occasion_has_field(const Occasion *o, int field);
// A copy that later passes leave alone. The save holds it. On other ranks than the first it has no elements.
Array *occasion_copy(const Occasion *o, int field, const Extent *extent);
void occasion_save(const Occasion *o, const char *name, Array *array);
