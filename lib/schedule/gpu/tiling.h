// Chooses a trip's form and its tile, and how many passes it does at once, by asking the models in trip_costs.h about
// each block, shape of patch and length of row, and a few counts of passes.
#pragma once

#include "schedule/gpu/trip.h"
#include "schedule/gpu/trip_costs.h"

typedef struct {
    Variant variant;
    int passes;            // in one trip; 0 if no tile will do
    bool waits_for_memory; // more than for anything else
    int sector_cells;      // as in a Workload
    int64_t parts;         // of a stream
    union {                // that the model was given
        TripTerms of_tiles;
        StreamTerms of_stream;
    } terms;
    double pass_us; // by the model
    double useful;  // the share of the cells computed that are kept
} Tiling;

// `work` has the passes that the loop is to make, and `passes` those of a trip, or 0 to leave that to the model too.
Tiling choose_tiling(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes, int passes);
// Whether its launches all make the same count of passes. Otherwise any up to that will do.
bool tiling_streams(const Tiling *tiling);
// The shared memory that a chain may take for each cell, so that some tile is sure to suit it; 0 for no chains.
int chained_bytes(const Target *target);
// What a pass takes in the loop's own kernels, which need `moving_us` for their launches and their bytes.
double plain_pass_us(const Target *target, const Specialized *kernel, const Workload *work, double moving_us);
// What the same model gives an ordinary kernel.
double kernel_us(const Target *target, double bytes, double operations);
