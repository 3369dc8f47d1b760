// Times are in cycles of one core. The constants are of an AMD EPYC with AVX2, and only their ratios matter.
#include "schedule/cpu/trip_costs.h"

#include "scalar/passes.h"
#include "support/basics.h"

#include <math.h>

enum {
    CYCLES_A_US = 3000,
    REGISTER_BYTES = 32,
    MOST_FOLDED_SCALARS = 8, // whose lanes have to fit on the stack
    // The C library gives the last cache of the whole chip, but threads reach only the parts beside their own cores.
    ONE_PART_OF_CACHE = 32 << 20,
    CACHE_A_THREAD = 3 << 20,
};

static const double OPERATIONS_A_CYCLE = 2.5;
// Bytes a cycle, for one thread. All threads together get the memory's rate times the square root of their count.
static const double CORE_CACHE_RATE = 40, SHARED_CACHE_RATE = 28, MEMORY_RATE = 9;
// The shares of a cache that can be counted on. In the last one, the arrays stream past the rings.
static const double USABLE_CORE_CACHE = 0.6, USABLE_BY_ARRAYS = 0.8, USABLE_BY_RINGS = 0.3;
// To begin a row of a stage, a plane of one, and a launch.
static const double ROW_CYCLES = 38, PLANE_CYCLES = 40, LAUNCH_CYCLES = 3000;

// What one pass does in a cell, whatever the tiles.
typedef struct {
    const Target *target;
    const Trip *trip;
    const Workload *work;
    int rank;
    int width;
    Rings rings;
    double in_vectors; // cycles of arithmetic
    double alone;      // and in a cell that is computed by itself
    int ring_traffic;  // bytes that its stages read and write
    int array_traffic; // and that its sources and sinks do
    int array_bytes;
} Load;

static int bytes_in_sinks(const Trip *trip) {
    int bytes = 0;
    EACH (sink, trip->sinks) bytes += scalar_bytes(trip->values.items[sink->value]);
    return bytes;
}

static int bytes_in_arrays(const Trip *trip) {
    int bytes = bytes_in_sinks(trip);
    EACH (source, trip->sources) bytes += scalar_bytes(trip->values.items[source->value]);
    return bytes;
}

// A line that is written is read first.
static int traffic_of_stage(const Load *l, const Stage *stage) {
    int axis = front_axis(l->rank);
    int bytes = 0;
    for (int i = 0; i < stage->value_count; i++)
        if (l->rings.of_values[stage->first_value + i].is_read)
            bytes += 2 * scalar_bytes(l->trip->values.items[stage->first_value + i]);
    EACH (tap, stage->taps) {
        const Tap *first = stage->taps.items;
        while (first->value != tap->value || first->steps[axis] != tap->steps[axis]) first++;
        if (first == tap) bytes += scalar_bytes(l->trip->values.items[tap->value]);
    }
    return bytes;
}

static Load measure_load(const Target *target, const Specialized *kernel, const Workload *work) {
    const Trip *trip = kernel->code.trip;
    Load l = {target, trip, work, kernel->kernel->domain.rank, .width = cpu_trip_variant(kernel).width};
    plan_rings(trip, l.rank, &l.rings);
    int widest = scalar_bytes(I16); // arithmetic on bytes seldom stays in them
    EACH (type, trip->values) widest = MAX(widest, scalar_bytes(*type));
    EACH (stage, trip->stages) {
        int moves = stage->taps.count + stage->value_count;
        l.in_vectors += (ir_cost(stage->bodies[ZONE_INTERIOR]) + moves) / OPERATIONS_A_CYCLE * widest / REGISTER_BYTES;
        l.alone += (ir_cost(stage->bodies[ZONE_ANY]) + moves) / OPERATIONS_A_CYCLE;
        l.ring_traffic += traffic_of_stage(&l, stage);
    }
    l.array_bytes = bytes_in_arrays(trip);
    l.array_traffic = l.array_bytes + bytes_in_sinks(trip);
    return l;
}

// Of the nearest level that holds each thread's bytes.
static double rate_for(const Target *target, double bytes_a_thread, double usable) {
    int64_t reached = MAX(ONE_PART_OF_CACHE, (int64_t)CACHE_A_THREAD * target->threads);
    double shared_cache = (double)MIN(target->shared_cache, reached) / target->threads;
    if (bytes_a_thread <= USABLE_CORE_CACHE * (double)target->core_cache) return CORE_CACHE_RATE;
    if (bytes_a_thread <= usable * shared_cache) return SHARED_CACHE_RATE;
    return MEMORY_RATE / sqrt(target->threads);
}

static double cycles_to_move_cell(const Load *l) {
    double bytes = (double)work_positions(l->work) * l->array_bytes;
    return l->array_traffic / rate_for(l->target, bytes / l->target->threads, USABLE_BY_ARRAYS);
}

bool arrays_fit_in_cache(const Target *target, const Trip *trip, int64_t cells) {
    double bytes = (double)cells * bytes_in_arrays(trip);
    return rate_for(target, bytes / target->threads, USABLE_BY_ARRAYS) >= SHARED_CACHE_RATE;
}

static double cycles_of_row(const Load *l, double cells, double cycles_a_cell) {
    double alone = fmin(2 * l->trip->margin[LANE_AXIS], cells);
    if (cells - alone < l->width) alone = cells;
    double chunked = ceil((cells - alone) / l->width) * l->width;
    return l->trip->stages.count * ROW_CYCLES + alone * l->alone + chunked * cycles_a_cell;
}

double cpu_pass_us(const Target *target, const Specialized *kernel, const Workload *work) {
    Load l = measure_load(target, kernel, work);
    double cells = (double)work->inner;
    double computing = cycles_of_row(&l, cells, fmax(l.in_vectors, l.ring_traffic / CORE_CACHE_RATE));
    double row = fmax(computing, cells * cycles_to_move_cell(&l));
    return (row * (double)(work->outer * work->along) / target->threads + LAUNCH_CYCLES) / CYCLES_A_US;
}

double cpu_moving_us(const Target *target, double bytes) {
    double each = bytes / target->threads;
    return each / rate_for(target, each, USABLE_BY_ARRAYS) / CYCLES_A_US;
}

double cpu_computing_us(const Target *target, double operations) {
    return operations / target->threads / OPERATIONS_A_CYCLE / CYCLES_A_US;
}

double cpu_launch_us(void) {
    return LAUNCH_CYCLES / CYCLES_A_US;
}

// --- Tiles

// The cells of a tile along an axis, with a halo of some passes.
static double cells_along(const Load *l, const CpuTiling *tiling, int axis, double passes) {
    double size = (double)trip_axis_size(l->work, axis);
    double tiles = (double)tiling->tiles[axis];
    double open_ends = l->trip->wraps[axis] ? 2 : 2 * (tiles - 1) / tiles;
    return size / tiles + open_ends * passes * l->trip->reach[axis];
}

static void time_tiling(const Load *l, CpuTiling *tiling) {
    double passes = tiling->passes;
    double loaded[TILE_AXES];
    double computed[TILE_AXES];
    for (int axis = 0; axis < TILE_AXES; axis++) {
        loaded[axis] = cells_along(l, tiling, axis, passes);
        tiling->cells[axis] = llround(loaded[axis]);
        computed[axis] = cells_along(l, tiling, axis, (passes - 1) / 2);
    }
    int rows = row_axis(l->rank);
    double in_rings = loaded[rows] * loaded[LANE_AXIS] * (double)ring_bytes(&l->rings, tiling->passes);
    double a_cell = fmax(l->in_vectors, l->ring_traffic / rate_for(l->target, in_rings, USABLE_BY_RINGS));
    double a_plane =
        l->trip->stages.count * PLANE_CYCLES + computed[rows] * cycles_of_row(l, computed[LANE_AXIS], a_cell);
    double moving = loaded[0] * loaded[1] * loaded[2] * cycles_to_move_cell(l);
    double a_tile = moving + passes * computed[front_axis(l->rank)] * a_plane;

    int64_t tiles = tiling->tiles[0] * tiling->tiles[1] * tiling->tiles[2];
    tiling->tasks = MIN(tiles, l->target->threads);
    tiling->useful = (double)work_positions(l->work) / ((double)tiles * computed[0] * computed[1] * computed[2]);
    tiling->pass_us = ((double)divide_up(tiles, tiling->tasks) * a_tile + LAUNCH_CYCLES) / passes / CYCLES_A_US;
}

static int64_t most_tiles(const Load *l, int axis) {
    return MAX(trip_axis_size(l->work, axis) / MAX(l->trip->least_kept[axis], 1), 1);
}

static void keep_faster(const Load *l, CpuTiling trial, CpuTiling *best) {
    time_tiling(l, &trial);
    if (!best->passes || trial.pass_us < best->pass_us) *best = trial;
}

// Along the front a tile needs no more room, so it is cut there only to give each thread its share.
static void try_planes(const Load *l, CpuTiling trial, CpuTiling *best) {
    int axis = front_axis(l->rank);
    int64_t across = trial.tiles[row_axis(l->rank)] * trial.tiles[LANE_AXIS];
    for (int rounds = 1; rounds <= 4; rounds++) {
        int64_t parts = rounds * (int64_t)l->target->threads / across;
        trial.tiles[axis] = clamp(parts, 1, most_tiles(l, axis));
        keep_faster(l, trial, best);
        if (!parts) return;
    }
}

// 1, 2, 3, 4, 6, 8, 12, and so on.
static int64_t next_count(int64_t count) {
    return count + MAX(power_of_two_down(count) / 2, 1);
}

static CpuTiling best_cut(const Load *l, int passes) {
    int rows = row_axis(l->rank);
    int64_t most_across = MIN(most_tiles(l, LANE_AXIS), MAX(l->work->inner / l->width, 1));
    CpuTiling best = {0};
    CpuTiling trial = {.passes = passes};
    for (trial.tiles[rows] = 1; trial.tiles[rows] <= most_tiles(l, rows);
         trial.tiles[rows] = next_count(trial.tiles[rows]))
        for (int64_t across = 1; across <= most_across; across = next_count(across)) {
            trial.tiles[LANE_AXIS] = across;
            try_planes(l, trial, &best);
        }
    return best;
}

CpuTiling cut_cpu_trip(const Target *target, const Specialized *kernel, const Workload *work, int passes) {
    Load l = measure_load(target, kernel, work);
    return best_cut(&l, passes);
}

CpuTiling choose_cpu_tiling(const Target *target, const Specialized *kernel, const Workload *work, int passes) {
    Load l = measure_load(target, kernel, work);
    if (passes) return best_cut(&l, MIN(passes, MOST_CPU_PASSES));
    CpuTiling best = best_cut(&l, 2);
    for (int64_t most = 3; most <= MOST_CPU_PASSES && work->passes > best.passes; most = next_count(most)) {
        int64_t even = divide_up(work->passes, divide_up(work->passes, most));
        CpuTiling trial = best_cut(&l, (int)even);
        if (trial.pass_us < best.pass_us) best = trial;
    }
    return best;
}

// --- Obstacles

const char *cpu_trip_obstacle(const Specialized *kernel, const Workload *work) {
    const Trip *trip = kernel->code.trip;
    const Fold *fold = kernel->code.fold;
    EACH (stage, trip->stages) {
        if (stage_has_list(stage)) return "on a CPU, trips do not visit listed cells";
        if (ir_count(stage->bodies[ZONE_ANY], IR_LOOP)) return "on a CPU, a block with a loop gains nothing by trips";
    }
    if (fold && !fold->exact) return "on a CPU, a fold of floats would round differently in tiles";
    if (!rings_have_room(trip) || (fold && fold->count > MOST_FOLDED_SCALARS)) return "a cell has too many values";
    for (int axis = 0; axis < TILE_AXES; axis++)
        if (trip_axis_size(work, axis) <= trip->margin[axis]) return "an axis is no longer than its reach";
    return NULL;
}
