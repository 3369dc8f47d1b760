// What fusion and composition have to know of contractions. Private to this folder.
#pragma once

#include "plan/operands.h"

// NULL unless node `n` is a contraction, and large enough to gain by being run as one.
const Operands *choose_contraction(Planner *p, int n);
// Why root `n` cannot be part of the finish of the contraction in group `k`, or NULL.
const char *obstacle_to_finishing(Planner *p, int k, int n);
// Fills in the kernel of such a group.
void compose_contraction(Planner *p, int k);
