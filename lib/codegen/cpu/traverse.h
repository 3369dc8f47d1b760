// Loops over positions, shaped so that LLVM vectorises them. They differ from the plain loop in three ways:
//
// - Indices are not divided out of the position. An outer loop takes rows, and the inner one counts along a row.
// - A row of a stencil is cut where its zone changes, so the long middle part has no tests of borders.
// - A failed check only raises a flag, which a vector loop can do. A run that faulted is gone over again for the
// details.
//
// In a kernel that scans backwards, the positions and rows that these functions are given count from the end.
#pragma once

#include "codegen/fold.h"

typedef struct {
    Val first, end;
} Interval;

Interval up_to(Emitter *e, Val end); // from 0
Val lies_in(Emitter *e, Val number, Interval interval);
// Part `number` of an interval that is cut into parts of `length`.
Interval interval_part(Emitter *e, Interval whole, Val number, Val length);
Interval task_positions(Emitter *e, Val positions_a_task);
// Code for just one of the kernel's launches.
Branch begin_launch(Emitter *e, int launch);
// Ends a loop that LLVM is to run exactly `width` turns at a time.
Val end_vector_loop(Emitter *e, Loop loop, int width);

// A result may take the place of an operand, which then has to be read before the body stores anything.
void load_overwritten(Emitter *e, Item *item);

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
void traverse_run(Emitter *e, Val position, const Val indices[3], Val count, Visitor visitor);
// Visits positions in a kernel that has no inner axes.
void traverse(Emitter *e, Interval positions, Visitor visitor);

// Accumulators side by side on the stack, `variant.width` of them. The first `count` start as the identity.
Table lanes_new(Emitter *e, const Fold *fold, Val count);
void lanes_add(Emitter *e, Table lanes, Val lane, const Val *right);
// As total_step.
Val *lanes_step(Emitter *e, Table lanes, Val lane, const Val *operands);
// Folds the entries of a table from `first` on, `stride` apart, in order.
Val *fold_table(Emitter *e, Table table, Val first, Val stride, Val count);

// Up to `variant.width` neighbouring columns.
typedef struct {
    Val outer, inner, count;
} Strip;

// The `Strips strips` among a form's arguments.
typedef struct {
    Val count, in_a_row, for_a_unit;
} StripValues;

#define OWN_STRIPS(e, Type)                                                                                            \
    ((StripValues){OWN(e, Type, strips.count), OWN(e, Type, strips.in_a_row), OWN(e, Type, strips.for_a_unit)})

// The strips of one unit of work, and the strip of each number.
Interval unit_strips(Emitter *e, StripValues strips, Val unit);
Strip strip_of(Emitter *e, StripValues strips, Val number);
void traverse_strip(Emitter *e, Strip strip, Interval rows, Visitor visitor);
