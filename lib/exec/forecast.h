// What a run with the program's own defaults would launch. Sizes that are not known yet are made up.
#pragma once

#include "exec/strategy.h"

// The actions of an arm that these sizes and params do not take. It is neither described nor compiled ahead.
typedef struct {
    int section, first, end;
} IdleArm;

typedef struct {
    Bindings bindings;
    PlanCode *code;
    VEC(Choice) choices;  // of the kernels that would run, in order, members of cooperative kernels included
    VEC(Wanted) wanted;   // those that would be launched
    Strategy *strategies; // by section
    VEC(Cooperative) stretches;
    VEC(IdleArm) idle_arms;
} Forecast;

const Forecast *forecast(Arena *arena, Program *program);
// Only its bindings, which need no plan.
Forecast *forecast_sizes(Arena *arena, const Program *program);
// Generates and loads what the forecast calls for, if the defaults allow one.
bool program_prepare(Program *program, Error *error);
