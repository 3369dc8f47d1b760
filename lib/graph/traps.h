// Making a fault of each NaN that a step makes out of numbers.
#pragma once

#include "graph/graph.h"

// Where a step's NaN comes from, and what to say of it.
Site nan_site(Place place, const char *step, const Shape *domain);
// Rewrites a checked graph. Only a plan that runs its nodes one by one, in order, reports the first such NaN.
void trap_nans(Arena *arena, Graph *graph);
