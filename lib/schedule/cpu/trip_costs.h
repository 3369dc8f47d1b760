// Chooses how a CPU cuts a trip's grid into tiles, and how many passes it makes at once.
//
// Small tiles keep their rings in a nearer cache, but overlap more, and have shorter rows. More passes share one trip
// through memory, but need more rings and wider halos. A model of the time weighs each choice, and a pass by itself.
#pragma once

#include "schedule/cpu/trip.h"

typedef struct {
    int passes;
    int64_t tiles[TILE_AXES];
    int64_t cells[TILE_AXES]; // of an average tile, with its halo
    int64_t tasks;
    double useful;  // the share of the cells computed that are kept
    double pass_us; // by the model
} CpuTiling;

// Why a CPU cannot run a trip at these sizes, or NULL.
const char *cpu_trip_obstacle(const Specialized *kernel, const Workload *work);
// Then trips have nothing to gain, and the model need not be asked.
bool arrays_fit_in_cache(const Target *target, const Trip *trip, int64_t cells);
// The best tiles for a count of passes.
CpuTiling cut_cpu_trip(const Target *target, const Specialized *kernel, const Workload *work, int passes);
// `passes` is 0 to leave that to the model too.
CpuTiling choose_cpu_tiling(const Target *target, const Specialized *kernel, const Workload *work, int passes);
// What the same model gives a pass of the loop's own kernels.
double cpu_pass_us(const Target *target, const Specialized *kernel, const Workload *work);

// The same rates, for any kernel that keeps all threads busy. An operation is one on a whole vector.
double cpu_moving_us(const Target *target, double bytes);
double cpu_computing_us(const Target *target, double operations);
double cpu_launch_us(void);
