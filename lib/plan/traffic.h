// How much of each field a kernel reads and writes, for cost models and for `explain`. A row counts as a row.
#pragma once

#include "plan/plan.h"

typedef struct {
    int field;
    bool is_write;
    bool is_whole;
    VEC(Shape) parts; // otherwise: the counts of the elements of each multiply out as these
} Transfer;

typedef struct Traffic {
    Transfer *items;
    int count, capacity;
} Traffic;

const Traffic *find_traffic(Arena *arena, const Graph *graph, const Kernel *kernel);
double transfer_elements(const Graph *graph, const Transfer *transfer, const Number *symbols);
