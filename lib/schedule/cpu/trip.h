// A trip on a CPU: each task takes tiles, which overlap by the reach of all passes, and streams each through rings in
// its own part of scratch. trip_costs.h chooses the tiles and the passes. Scratch holds
//
//     the folds' totals | a task's stretches, and its rings | the next task's | ...
#pragma once

#include "schedule/cpu/rings.h"
#include "schedule/schedule.h"

enum {
    MOST_CPU_PASSES = 32,
    CACHE_LINE_BYTES = 64,
    STRETCH_BYTES = 32, // see codegen/cpu/window.h
};

typedef struct {
    TripLaunch launch;
    int64_t tasks;
    int64_t tiles[TILE_AXES];
    int64_t lead[TILE_AXES]; // the places of a window before the first cell that its tile keeps
    int64_t row_cells;       // from one row of a ring to the next
    int64_t plane_cells;
    int64_t first_task_byte;
    int64_t bytes_a_task;
    int64_t first_ring_byte; // of a task's part
} CpuTripArguments;

// Its width is the cells of a row that are computed together.
Variant cpu_trip_variant(const Specialized *kernel);
