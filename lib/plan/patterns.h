// What fusion has to know of the order in which a kernel visits its positions. Private to this folder.
#pragma once

#include "plan/plan.h"
#include "scalar/passes.h"

// Whether a node can take its positions in the same way as the roots of a kernel do.
bool courses_agree(const Graph *graph, IntVec roots, const Node *node);
