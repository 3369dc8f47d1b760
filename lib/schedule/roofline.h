// What a kernel asks of its device, roughly: enough to tell what limits it, and not how long it takes.
#pragma once

#include "schedule/schedule.h"

// Some of a kernel's operations.
typedef struct {
    double share; // of its arithmetic
    Place first;
} CostlyPart;

typedef struct {
    double memory_us, arithmetic_us; // each as if it were the only limit, with all of the device at work
    double launch_us;
    // On a GPU:
    CostlyPart slow_doubles; // in f64, if the chip is slow at that
    CostlyPart approximable; // that fast math has shorter code for
} Roofline;

Roofline roofline_of(const Target *target, const Specialized *kernel, Variant variant, double bytes, double positions);
// Whether it is a contraction on a GPU that `accumulate: f32` would make much faster.
bool gains_by_adding_in_singles(const Target *target, const Specialized *kernel);
