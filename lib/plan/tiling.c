// The cost model of temporal blocking. More passes in a trip mean fewer trips through memory, but a wider stale rim,
// and so more tiles. Times are in cycles of one multiprocessor; docs/loops.md compares them with measurements.
#include "plan/tiling.h"

#include "scalar/passes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_PASSES = 64,
    HELD_WORDS = 64, // of a thread's registers
    SPARE_WORDS = 40,
    UNROLLED_COST = 1200,
    LANES_A_CYCLE = 128,
};

static const double CYCLES_A_US = 1750, LAUNCH_CYCLES = 4000, LATENCY_CYCLES = 1500, STEP_CYCLES = 80;
static const double USUAL_BYTES_A_CYCLE = 12.5, BURST_BYTES_A_CYCLE = 48; // when all load at once, and when few do
static const double SLOTS_A_WORD = 2.5;                                   // that passes between threads

static double bytes_a_cycle(const Target *target) {
    double known = 0.87 * target->peak_bandwidth / (1e6 * CYCLES_A_US);
    return known > 0 ? known : USUAL_BYTES_A_CYCLE * target->chip.multiprocessors;
}

double kernel_us(const Target *target, double bytes, double operations) {
    double computing = operations / LANES_A_CYCLE / target->chip.multiprocessors;
    return (fmax(bytes / bytes_a_cycle(target), computing) + LAUNCH_CYCLES) / CYCLES_A_US;
}

// --- Tiles

static int64_t axis_size(const Workload *work, int axis) {
    return axis == 0 ? work->outer : axis == 1 ? work->along : work->inner;
}

int64_t tile_halo(const Trip *trip, Variant variant, int axis, int64_t passes) {
    return round_up(passes * trip->reach.cells[axis], axis == TILE_AXES - 1 ? variant.width : 1);
}

// Nothing goes stale at the ends of an axis, unless it wraps. Gives 0 if a tile would be all rim.
int64_t count_trip_tiles(const Trip *trip, Variant variant, const Workload *work) {
    int64_t tiles = 1;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        int64_t rims = 2 * tile_halo(trip, variant, axis, work->passes), size = axis_size(work, axis);
        if (!trip->wraps[axis] && size <= tile_extent(variant, axis)) continue;
        if (rims >= tile_extent(variant, axis)) return 0;
        tiles *= divide_up(trip->wraps[axis] ? size : size - rims, tile_extent(variant, axis) - rims);
    }
    return tiles;
}

bool row_is_shared(Variant variant, Reach reach, int plane, int row) {
    const int at[] = {plane, row};
    for (int axis = 0; axis < COUNT_OF(at); axis++)
        if (variant.threads[axis] > 1 &&
            (at[axis] < reach.cells[axis] || at[axis] >= variant.patch[axis] - reach.cells[axis]))
            return true;
    return false;
}

static int shared_cells(Variant variant, Reach reach) {
    int private = variant.patch[2];
    for (int axis = 0; axis < 2; axis++)
        private *= MAX(variant.patch[axis] - (variant.threads[axis] > 1 ? 2 * reach.cells[axis] : 0), 0);
    return patch_cells(variant) - private;
}

int exchange_bytes(const Trip *trip, Variant variant) {
    int most = 0;
    EACH (exchange, trip->exchanges) {
        int bytes = 0;
        EACH (value, exchange->values)
            bytes += shared_cells(variant, value->reach) * scalar_bytes(value->type) * variant.block;
        most = MAX(most, bytes);
    }
    return most;
}

// --- The model

// What one cell takes.
typedef struct {
    const Target *target;
    const Trip *trip;
    const Workload *work;
    double slots; // in which an instruction is issued
    int held_words, widest, loaded_bytes, stored_bytes;
    int wanted_passes;
    Tiling best;
} Search;

static void count_slots(void *context, Inst *inst) {
    Search *s = context;
    int sm = s->target->chip.sm, for_doubles = sm == 80 || sm == 90 || sm == 100 ? 2 : 64;
    if (inst->uniform || inst->op == IR_COLLECT || (inst->op == IR_CAST && !scalar_is_float(inst->type))) return;
    bool by_constant = (inst->op == IR_DIV || inst->op == IR_MOD) && !scalar_is_float(inst->type);
    s->slots += (by_constant ? 6 : OPS[inst->op].cost) * (inst->type == F64 ? for_doubles : 1);
}

// Those that a thread stores, loads or shuffles in a pass. Each exchange is there for both zones.
static double exchanged_words(const Trip *trip, Variant variant) {
    int bytes = 0;
    EACH (exchange, trip->exchanges) {
        EACH (value, exchange->values) {
            int cells = shared_cells(variant, value->reach);
            for (int axis = 0; axis < TILE_AXES; axis++)
                if (variant.threads[axis] > 1)
                    cells += 2 * value->reach.cells[axis] * patch_cells(variant) / variant.patch[axis];
            bytes += cells * scalar_bytes(value->type);
        }
    }
    return bytes / 8.0;
}

static int resident_tiles(const Search *s, Variant variant) {
    Resources resources = {patch_cells(variant) * s->held_words + SPARE_WORDS, 0, variant.block};
    return occupancy_of(&s->target->chip, resources, variant.block,
                        exchange_bytes(s->trip, variant) * (1 + variant.alternates))
        .blocks;
}

// A tile loads, computes and stores in turn, so only tiles that share a multiprocessor hide one another's waits.
static void weigh(Search *s, Variant variant) {
    variant.alternates = 2 * exchange_bytes(s->trip, variant) <= s->target->chip.block_shared;
    int resident = resident_tiles(s, variant), multiprocessors = s->target->chip.multiprocessors;
    Workload work = *s->work;
    double tile = (double)variant.block * patch_cells(variant), count = (double)(work.outer * work.along * work.inner);
    double pass = (tile * s->slots + variant.block * exchanged_words(s->trip, variant) * SLOTS_A_WORD) / LANES_A_CYCLE;
    double scattered = fmax(1, variant.patch[2] / (2.0 * variant.width));
    double moving = tile * (s->loaded_bytes + s->stored_bytes) * scattered / BURST_BYTES_A_CYCLE;
    double memory = count * (s->loaded_bytes + s->stored_bytes) / bytes_a_cycle(s->target);
    int most = s->wanted_passes ? s->wanted_passes : MOST_PASSES;
    for (int passes = s->wanted_passes ? most : 2; resident && passes <= most; passes += 1 + passes / 8) {
        work.passes = passes;
        double tiles = (double)count_trip_tiles(s->trip, variant, &work);
        if (tiles == 0) return;
        double each = ceil(tiles / multiprocessors), alone = LATENCY_CYCLES + moving + passes * (pass + STEP_CYCLES);
        double busy = fmax(ceil(each / resident) * alone, each * passes * pass);
        double pass_us =
            (hypot(busy, 0.6 * memory) + fmax(memory - busy, 0) * 0.4 + LAUNCH_CYCLES) / passes / CYCLES_A_US;
        if (!s->best.passes || pass_us < s->best.pass_us)
            s->best = (Tiling){variant, passes, pass_us, count / (tiles * tile)};
    }
}

// Doubles `counts` along the first two axes, each time where the tile is thinnest for its reach.
static void spread(const Search *s, Variant *variant, int *counts, int factor) {
    for (; factor > 1; factor /= 2) {
        double room[2];
        for (int axis = 0; axis < 2; axis++) {
            int extent = tile_extent(*variant, axis);
            bool covered = extent >= axis_size(s->work, axis) && !s->trip->wraps[axis];
            room[axis] = axis_size(s->work, axis) == 1
                             ? INFINITY
                             : (covered ? 1e6 : 1) * extent / (s->trip->reach.cells[axis] + 0.01);
        }
        counts[room[0] < room[1] ? 0 : 1] *= 2;
    }
}

static void weigh_rows(Search *s, int block, int cells, int lanes, int row) {
    Variant variant = {.form = FORM_TRIP, .block = block, .depth = 1, .patch = {1, 1, row}, .threads = {1, 1, lanes}};
    variant.width = MIN(MIN(VECTOR_BYTES / s->widest, s->work->aligned_width), row);
    while (s->work->inner % variant.width) variant.width /= 2;
    variant.depth = cells / variant.width;
    spread(s, &variant, variant.patch, cells / row);
    spread(s, &variant, variant.threads, block / lanes);
    weigh(s, variant);
}

Tiling choose_tiling(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes, int passes) {
    Search s = {target, kernel->code.trip, work, .wanted_passes = passes};
    ir_walk(kernel->code.interior, count_slots, &s);
    EACH (held, s.trip->held) {
        s.held_words += scalar_bytes(held_type(held->type)) / 4;
        s.widest = MAX(s.widest, scalar_bytes(held->type));
        s.loaded_bytes += held->loaded ? scalar_bytes(held->type) : 0;
        s.stored_bytes += held->sink >= 0 ? scalar_bytes(held->type) : 0;
    }
    for (int axis = 0; axis < TILE_AXES; axis++)
        if (axis_size(work, axis) <= s.trip->reach.cells[axis] || !s.widest) return s.best;
    if (getenv("IKRA_TILE")) { // TEMPORARY
        Variant v = {.form = FORM_TRIP};
        sscanf(getenv("IKRA_TILE"), "%d,%d,%d,%d,%d,%d", v.patch, v.patch + 1, v.patch + 2, v.threads, v.threads + 1,
               v.threads + 2);
        v.block = v.threads[0] * v.threads[1] * v.threads[2];
        v.width = MIN(VECTOR_BYTES / s.widest, v.patch[2]);
        while (work->inner % v.width) v.width /= 2;
        v.depth = patch_cells(v) / v.width;
        weigh(&s, v);
        return s.best;
    }
    int most_cells = (int)power_of_two_down(
        MIN(HELD_WORDS / s.held_words, UNROLLED_COST / MAX(ir_cost(kernel->code.interior) - 16, 1)));
    for (int cells = most_cells; cells >= MAX(most_cells / 8, 1); cells /= 2) {
        if (sizes.items && cells != sizes.items) continue;
        if (work->outer * work->along == 1) {
            weigh_rows(&s, WARP, cells, WARP, cells);
            continue;
        }
        for (int block = 128; block <= 512; block *= 2)
            for (int lanes = 1; lanes <= WARP && (!sizes.block || sizes.block == block); lanes *= 2)
                for (int row = MIN(cells, 2); row <= MIN(cells, 8); row *= 2)
                    if (lanes * row >= MIN(work->inner, WARP)) weigh_rows(&s, block, cells, lanes, row);
    }
    return s.best;
}
