// What other makers of kernels share with compose.c. Private to this folder.
#pragma once

#include "plan/planner.h"

// The axes that make a row of a map or a scatter.
Axes row_axes(const Planner *p, const Shape *domain);
// The indices at an offset in `domain`, from the kernel's own if the offset is its position.
void find_indices_in_kernel(Builder *b, const Kernel *kernel, const Shape *domain, Inst *offset, Inst **indices);
