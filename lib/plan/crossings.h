#pragma once

#include "plan/planner.h"

// Gives a loop that reads rows and columns a map for its trips. False if it is no such loop.
bool add_crossing_kernel(Planner *p, int section);
