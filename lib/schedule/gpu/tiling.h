// Chooses a trip's tile, and how many passes it does at once, by asking the model in trip_costs.h about
// each block, size of patch and length of row, and a few counts of passes.
#pragma once

#include "schedule/gpu/trip.h"
#include "schedule/gpu/trip_costs.h"

typedef struct {
    Variant variant;
    int passes;      // in one trip; 0 if no tile will do
    TripTerms terms; // that the model was given
    double pass_us;  // by the model
    double useful;   // the share of the cells computed that are kept
} Tiling;

// `passes` is 0 to leave that to the model too.
Tiling choose_tiling(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes, int passes);
// What the same model gives an ordinary kernel.
double kernel_us(const Target *target, double bytes, double operations);
