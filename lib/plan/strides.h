// Finds the reads in which neighbouring positions take elements of different rows.
#pragma once

#include "plan/plan.h"

// The first such load of each field that the kernel reads in no better way, and which would so do better transposed.
// `moving` is the index that neighbours differ in.
InstVec loads_across_rows(Arena *arena, const Kernel *kernel, int moving);
