// Loops over positions, shaped so that LLVM vectorises them.
#pragma once

#include "codegen/fold.h"

typedef struct {
    Val first, end;
} Interval;

// Part `number` of an interval that is cut into parts of `span`.
Interval interval_part(Emitter *e, Interval whole, Val number, Val span);
// The positions of this task.
Interval task_positions(Emitter *e);
Branch begin_phase(Emitter *e, int phase);

// Emits one item, which has not yet run. `lane` counts from the start of the run.
typedef void (*VisitItem)(Emitter *e, void *context, Item *item, Val lane);

// The visit that only runs it.
void run_item(Emitter *e, void *context, Item *item, Val lane);

typedef struct {
    VisitItem visit;
    void *context;
    bool dry;        // makes no stores
    bool repeatable; // a second visit to a position changes nothing
    Val first_lane;  // of the run, if that is not 0
} Visitor;

// Visits `count` positions that differ only in their last index.
void sweep_run(Emitter *e, Val position, const Val indices[3], Val count, Visitor visitor);
// Visits positions in a kernel that has no inner axes.
void sweep(Emitter *e, Interval positions, Visitor visitor);

// Accumulators side by side on the stack, `variant.width` of them. The first `count` start as the identity.
Table lanes_new(Emitter *e, const Fold *fold, Val count);
void lanes_add(Emitter *e, Table lanes, Val lane, const Val *right);
// Folds the entries of a table from `first` on, `stride` apart, in order.
Val *fold_table(Emitter *e, Table table, Val first, Val stride, Val count);

// Up to `variant.width` neighbouring columns.
typedef struct {
    Val outer, inner, count;
} Strip;

// The strips of one unit of work, and the strip of each number.
Interval unit_strips(Emitter *e, Val unit);
Strip strip_of(Emitter *e, Val number);
void sweep_strip(Emitter *e, Strip strip, Interval rows, Visitor visitor);
