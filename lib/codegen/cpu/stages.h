// One stage of a trip on a CPU, over one plane of a window.
#pragma once

#include "codegen/cpu/window.h"

// `rings` has the ring of each value in this pass. A fold is added to `totals`, which has `variant.width` lanes.
// Nothing is done if the pass does not need the plane.
void run_stage_in_plane(const Window *w, const Stage *stage, const Pass *pass, const Val *rings, Val plane,
                        Table totals);
