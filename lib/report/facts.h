// What `explain` says of one kernel, in whichever style. Private to this folder.
#pragma once

#include "report/report.h"

typedef struct {
    const Kernel *kernel;
    const Choice *choice;
    Extent domain;
    double bytes, work, span; // work and span count machine instructions, roughly
    Geometry geometry;
    Resources resources;
    bool estimated; // the resources, for want of a driver
    Occupancy occupancy;
} KernelFacts;

KernelFacts kernel_facts(Arena *arena, Program *program, const Forecast *forecast, int kernel);
const char *field_name(Arena *arena, const Plan *plan, int field);
// The most that the fields take at once, inputs included.
double peak_bytes(const Forecast *forecast);
