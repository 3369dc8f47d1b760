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
// The body of sum `n`, which goes by indices, with its mask as a 0 in a factor. NULL unless it is a product of two
// operands under a mask that goes along the depth, and with at most one of them.
const Function *with_mask_in_operands(Planner *p, int n, const Function *body);
