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
    const Kernel *loop; // the cooperative kernel that it is a member of, whose resources and grid these are
    bool estimated;     // the resources, for want of a driver
    Occupancy occupancy;
} KernelFacts;

KernelFacts kernel_facts(Arena *arena, Program *program, const Forecast *forecast, const Choice *choice);
const char *field_name(Arena *arena, const Plan *plan, int field);
// Adds a member to a JSON object. NULL is null.
void json_text(Text *text, const char *key, const char *value);
void json_names(Text *text, const char *key, NameVec names);
const char *names_joined(Arena *arena, NameVec names);
// Nothing, unless the run would stream or has several ranks.
void explain_phases(Text *text, Program *program, const Forecast *forecast, bool as_json);
// How each loop runs, and why.
void explain_loops(Text *text, const Forecast *forecast, bool as_json);
// The most that the fields take at once, inputs included.
double peak_bytes(const Forecast *forecast);
