// A map on a CPU: each task takes a run of positions, in lockstep if the variant is wider than 1.
#pragma once

#include "schedule/schedule.h"

typedef struct {
    int64_t positions_a_task;
} CpuMapArguments;

// Whether a scope of a body holds just a loop of arithmetic that a CPU has vectors for.
bool is_light_loop(const Inst *scope);
