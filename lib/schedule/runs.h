// Finds the loads and stores that move a vector at a time although they are not at the position: those of a slice, a
// shifted row, or a row that is broadcast or gathered.
#pragma once

#include "plan/plan.h"

typedef struct {
    Function *function;
    Inst *alignment; // a uniform value of the old function: the strides hold for vectors whose width divides it
    bool is_dense;   // a run has an element of its own for each position, and so makes much of the traffic
} Runs;

// Copies the builder's function, a body of `kernel`, with a Stride on each load and store that has one.
Runs mark_runs(Builder *b, const Kernel *kernel);
