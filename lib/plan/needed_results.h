#pragma once

#include "plan/plan.h"

// Of a contraction: yields whether the finish uses the result at some indices. NULL if that may be so everywhere.
const Function *find_needed_results(Arena *arena, const Code *code);
