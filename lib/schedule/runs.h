// Finds the loads and stores that move a vector at a time although they are not at the position: those of a slice, a
// shifted row, or a row that is broadcast or gathered.
#pragma once

#include "plan/plan.h"

typedef struct {
    Function *function;
    Inst *alignment; // a uniform value of the old function: the strides hold for vectors whose width divides it
    bool has_runs;
    bool is_dense; // a run has an element of its own for each position, and so makes much of the traffic
} Runs;

// Which way a function's vectors lie.
typedef struct {
    int moving;     // the index that goes on within one
    Shape row;      // the axes that it stands for, unless there are no others
    unsigned parts; // a bit for each index that the function has
} Direction;

Direction direction_of_tiles(const Kernel *kernel);
// Copies the builder's function with a Stride on each load and store that has one.
Runs mark_runs(Builder *b, Direction direction);
