// Private to this folder.
#pragma once

#include "plan/planner.h"

// During fusion: whether a map that costs so much, with what it inlines, may come to lie between two contractions.
// Storing it would part them. `spreader` is a reduce of more axes that it feeds, or NULL.
bool may_lie_in_nest(Planner *p, int n, int cost, const Node *spreader);
// Once the kernels are composed. `is_wanted` says, by field, which something other than a kernel needs.
void nest_contractions(Planner *p, const bool *is_wanted);
