// Whether an update takes over the memory of the array that it updates, or a copy.
#pragma once

#include "plan/plan.h"

// Why an updated field starts as a copy, always or in a loop's first pass. NULL if it never does.
const char *plan_why_copied(Arena *arena, const Plan *plan, int field);
// Whether nothing needs the value of one of a join's sources under that name, once action `at` has joined it.
bool plan_join_spends(const Plan *plan, int at, int source);
// What would spare an update its copy, if anything is known to.
Advice plan_how_not_to_copy(Arena *arena, const Plan *plan, int field);
