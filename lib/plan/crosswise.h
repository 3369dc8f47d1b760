// Kernels that fold one matrix both along its rows and down its columns. Private to this folder.
//
// The rows stay on the chip, as collectives of a resident kernel, and its results are what is folded down the columns.
#pragma once

#include "plan/planner.h"

// Whether a node is a reduce of the kernel's rows and the kernel folds columns, or the other way round.
bool folds_crosswise(const Kernel *kernel, const Node *node);
// Whether such a root may join kernel `k`, which would then have this cost.
bool can_fold_both_ways(Planner *p, int k, int n, int cost);
// Gives the kernel that it joins the pattern and the axes for that.
void fold_both_ways(Kernel *kernel, const Node *node);
