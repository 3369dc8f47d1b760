// Taking the body of a reduce apart into the operands of a contraction and the rest. Private to this folder.
#pragma once

#include "plan/contraction.h"
#include "plan/planner.h"

// Its functions have an IR_INDEX for each axis of the node's domain.
typedef struct Operands {
    ContractionIndex roles[MAX_RANK]; // by axis
    Terms terms;
    Products products;
    const Function *sides[SIDES], *body;
    const Function *completion; // from the fold of the body's results to that of the reduce, both as scalars
    IntVec nodes;               // that they hold
} Operands;

// NULL unless reduce `n`, with the maps that it inlines, is a contraction.
const Operands *find_operands(Planner *p, int n);
