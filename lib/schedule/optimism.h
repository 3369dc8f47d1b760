// A gather's body in two copies. The optimistic one notes only that some check has failed, not which or why, and turns
// floats into subscripts in 32 bits, which is one more check. Wherever one fails, the body itself is run instead, and
// gives the true result or the fault.
#pragma once

#include "schedule/schedule.h"

// Whether a body can be run twice, and the copy would save enough to be worth its code.
bool gains_by_optimism(Arena *arena, const Specialized *kernel);
bool has_work_for_optimism(const Specialized *kernel, const Workload *work);
const Function *optimistic_body(Arena *arena, const Specialized *kernel);
