// Whether an update takes over the memory of the array that it updates, or a copy.
#pragma once

#include "plan/plan.h"

// Why an updated field starts as a copy, always or in a loop's first pass. NULL if it never does.
const char *plan_why_copied(Arena *arena, const Plan *plan, int field);
