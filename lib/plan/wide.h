// Kernels with more positions than an index of 32 bits can count, though their arrays are smaller. Private to this
// folder.
#pragma once

#include "plan/planner.h"

// The same number without the promise of IR_OFFSET, that some array has so many elements.
Inst *as_wide_position(Builder *b, Inst *offset);
// Says that the kernel counts through each part of its domain, and never through the whole.
void index_by_parts(Planner *p, Kernel *kernel, const Shape *parts, int count);
// Does so for a reduce, if it is that large and only its faults name a position.
void index_reduce_by_parts(Planner *p, Kernel *kernel);
