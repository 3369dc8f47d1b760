// How much of each field a kernel reads and writes, for cost models and for `explain`. A row counts as a row.
#pragma once

#include "plan/plan.h"

typedef struct {
    int field;
    bool is_write;
    bool is_whole;
    VEC(Shape) parts; // otherwise: the counts of the elements of each multiply out as these
} Touch;

typedef struct Touches {
    Touch *items;
    int count, capacity;
} Touches;

const Touches *find_touches(Arena *arena, const Graph *graph, const Kernel *kernel);
double touched_elements(const Graph *graph, const Touch *touch, const Number *symbols);
