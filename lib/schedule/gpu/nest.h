// A contraction with another inside it; see plan/nests.c. It takes the arguments of any contraction first.
#pragma once

#include "schedule/gpu/contraction.h"

typedef struct {
    ContractionArguments outer;
    int64_t inner_depth;
} NestArguments;

// For PlanOptions.
int nested_rows(const Target *target);
// What the panels and patches of the inner contraction go by.
Variant inner_variant(Variant variant);

// Shared memory has the inner left panel, and then stages with a right panel of each contraction.
typedef struct {
    int first_stage, stage_bytes;
    int outer_panel; // within a stage
} NestLayout;

NestLayout nest_layout(const Specialized *kernel, Variant variant);
