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
const char *array_of_field(const Plan *plan, int field);
const char *field_name(Arena *arena, const Plan *plan, int field);
// In columns, without ending the line.
void write_time(Text *text, const char *label, double ms);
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

// crews.c
// The cooperative kernel that some code is a member of, or NULL.
const Cooperative *cooperative_around(const Forecast *forecast, const Specialized *member);
bool lies_in_stretch(const Forecast *forecast, int action);
// Lines of text, and members of a JSON object.
void write_crew(Text *text, const Cooperative *chosen);
void json_crew(Text *text, const Cooperative *chosen);
void explain_stretches(Text *text, const Forecast *forecast, bool as_json);
