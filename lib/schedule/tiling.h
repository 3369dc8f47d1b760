// How a trip cuts its domain into tiles, and how many passes it does at once.
#pragma once

#include "schedule/geometry.h"

typedef struct {
    Variant variant;
    int passes;     // in one trip; 0 if no tile will do
    double pass_us; // by the model
    double useful;  // the share of the cells computed that are kept
} Tiling;

// `passes` is 0 to leave that to the model too.
Tiling choose_tiling(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes, int passes);
// What the same model gives an ordinary kernel.
double kernel_us(const Target *target, double bytes, double operations);

int64_t count_trip_tiles(const Trip *trip, Variant variant, const Workload *work);
// Whether other threads read a row of a thread's patch, through shared memory.
bool row_is_shared(Variant variant, Reach reach, int plane, int row);
// The shared memory of one side of the double buffer.
int exchange_bytes(const Trip *trip, Variant variant);

// How many tiles are meant to share a multiprocessor.
int resident_tiles(const Chip *chip, const Trip *trip, Variant variant);

static inline int tile_extent(Variant variant, int axis) {
    return variant.patch[axis] * variant.threads[axis];
}

static inline int patch_cells(Variant variant) {
    return variant.patch[0] * variant.patch[1] * variant.patch[2];
}
