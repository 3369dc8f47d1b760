// Puts barriers into a cooperative kernel, only where a dependence needs one.
#pragma once

#include "schedule/gpu/loop.h"

// Fills in those of the steps, and the last.
void place_barriers(Arena *arena, Cooperation *loop);

// Whether a member's form has barriers of its own after each of its launches.
static inline bool runs_as_launched(const Member *member) {
    Form form = member->variant.form;
    return form != FORM_GPU_SINGLE && form != FORM_GPU_SWEEP && form != FORM_GPU_SHARES;
}
