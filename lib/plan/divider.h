// The body of a reduce while it is being divided between the two sides of a contraction. Private to this folder.
#pragma once

#include "plan/contraction.h"
#include "plan/planner.h"

typedef struct {
    Planner *p;
    const Node *node;
    Builder *b;
    unsigned *depends; // by id
    unsigned axes[CONTRACTION_INDICES];
    InstVec values[SIDES];
    bool *is_visited; // by id
    bool failed;

    Inst *mask;   // or NULL
    Inst *factor; // or NULL
    Op scaling;
} Divider;

// Copies a body that goes by indices, and deals out its axes. False if it is no contraction.
bool begin_dividing(Divider *d, const Function *body);
// Again, after instructions have been added.
void survey_dependences(Divider *d);
// The function in hand, with other results.
const Function *yielding(const Divider *d, Arena *arena, InstVec results);

// Whether products may enter the fold unrounded.
bool may_fuse_products(const Divider *d);
// A value before it was widened, or rounded to a half float.
Inst *unrounded(Inst *value);

static inline bool depends_on(const Divider *d, const Inst *inst, ContractionIndex index) {
    return d->depends[inst->id] & d->axes[index];
}

static inline bool is_mixed(const Divider *d, const Inst *inst) {
    return depends_on(d, inst, ROW_INDEX) && depends_on(d, inst, COLUMN_INDEX);
}

static inline Side side_of(const Divider *d, const Inst *value) {
    return depends_on(d, value, COLUMN_INDEX) ? RIGHT : LEFT;
}

static inline bool is_outermost(const Inst *inst) {
    return !inst->home->owner;
}
