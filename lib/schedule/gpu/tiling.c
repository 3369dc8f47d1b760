#include "schedule/gpu/tiling.h"

#include "scalar/passes.h"
#include "support/basics.h"

#include <math.h>

enum {
    LAST = TILE_AXES - 1,
    SECTOR_BYTES = 32,
    DEEPEST_SEARCH = 8, // among a value's operands

    // What is tried:
    MOST_PASSES = 64,
    MOST_HELD_WORDS = 64,      // of a thread's registers
    MOST_UNROLLED_COST = 1200, // of a thread's cells
    CELL_COUNTS = 4,           // of a patch: the most that those two allow, half as many, and so on
    SMALLEST_BLOCK = 128,
    LARGEST_BLOCK = 512,
    SHORTEST_ROW = 2, // of a patch
    LONGEST_ROW = 8,

    // Instructions in a division by a constant:
    NARROW_DIVISION_SLOTS = 2,
    WIDE_DIVISION_SLOTS = 6,
};

// Of the bandwidth that the driver states, what a copy reaches.
static const double SUSTAINED_SHARE = 0.87;

static double bytes_a_cycle(const Target *target) {
    const Chip *chip = &target->chip;
    double known = SUSTAINED_SHARE * target->peak_bandwidth / (1e6 * chip->megahertz);
    return known > 0 ? known : chip->bytes_a_cycle * chip->multiprocessors;
}

double kernel_us(const Target *target, double bytes, double operations) {
    double computing = operations / SLOTS_A_CYCLE / target->chip.multiprocessors;
    double moving = bytes / bytes_a_cycle(target);
    return (fmax(moving, computing) + TRIP_COSTS.launch_cycles) / target->chip.megahertz;
}

// --- What one cell takes

typedef struct {
    const Target *target;
    const Trip *trip;
    const Workload *work;
    int wanted_passes;
    double slots, reloaded_bytes; // in each pass
    int loaded_bytes, stored_bytes;
    int widest; // of what it holds, in bytes
    Tiling best;
} Search;

// Whether a value is the same in every pass, so that LLVM computes it before them.
static bool stays_put(const Trip *trip, const Inst *inst, int depth) {
    if (inst->uniform) return true;
    if (inst->op == IR_ARGUMENT)
        return inst->index > trip_counter_argument(trip) && inst->index < trip_fresh_argument(trip, 0);
    bool stays = op_is(inst->op, OP_PURE) && depth;
    for (int i = 0; stays && i < inst->arg_count; i++) stays = stays_put(trip, inst->args[i], depth - 1);
    return stays;
}

static int slots_of(const Chip *chip, const Inst *inst) {
    if (inst->type == F64) return OPS[inst->op].cost * SLOTS_A_CYCLE / chip->doubles_a_cycle;
    bool divides = (inst->op == IR_DIV || inst->op == IR_MOD) && !scalar_is_float(inst->type);
    if (!divides) return OPS[inst->op].cost;
    return ir_within(inst->args[0], 0, INT32_MAX) ? NARROW_DIVISION_SLOTS : WIDE_DIVISION_SLOTS;
}

static void count_slots(void *search, Inst *inst) {
    Search *s = search;
    bool is_free = inst->op == IR_COLLECTIVE || (inst->op == IR_CAST && !scalar_is_float(inst->type));
    if (is_free || stays_put(s->trip, inst, DEEPEST_SEARCH)) return;
    if (inst->op == IR_LOAD && !inst->args[0]->uniform) s->reloaded_bytes += scalar_bytes(inst->type);
    s->slots += slots_of(&s->target->chip, inst);
}

static void survey_cell(Search *s, const Function *interior) {
    ir_walk(interior, count_slots, s);
    EACH (held, s->trip->held) {
        int bytes = scalar_bytes(held->type);
        s->widest = MAX(s->widest, bytes);
        if (held->loaded) s->loaded_bytes += bytes;
        if (held->sink >= 0) s->stored_bytes += bytes;
    }
}

// --- What a trip takes

// Those that a thread stores, loads or shuffles in a pass.
static double exchanged_words(const Trip *trip, Variant variant) {
    enum { ZONES = 2 }; // each has its own copy of every exchange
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
    return bytes / 4.0 / ZONES;
}

// The cache holds what neighbouring tiles share, but not for a whole plane of them.
static double times_loaded(const Search *s, Variant variant, const Workload *work) {
    int planes = tile_extent(variant, 0);
    return work->outer > planes ? planes / (double)cut_trip_axis(s->trip, variant, work, 0).stride : 1;
}

static double raggedness(const Search *s, Variant variant, const Workload *work) {
    int64_t halo_bytes = cut_trip_axis(s->trip, variant, work, LAST).halo * s->widest;
    int64_t kept_bytes = (int64_t)tile_extent(variant, LAST) * s->widest - 2 * halo_bytes;
    return halo_bytes % SECTOR_BYTES && kept_bytes > 0 ? 2.0 * SECTOR_BYTES / (double)kept_bytes : 0;
}

static TripTerms count_terms(const Search *s, Variant variant, const Workload *work, double all_tiles) {
    const Chip *chip = &s->target->chip;
    double cells = (double)variant.block * patch_cells(variant);
    double held = cells * s->trip->held.count;
    double tiles = ceil(all_tiles / chip->multiprocessors);
    double cycles_a_cell_byte = (double)work_positions(work) / bytes_a_cycle(s->target);
    return (TripTerms){
        .passes = (double)work->passes,
        .tiles = tiles,
        .resident_tiles = fmin(tiles, resident_tiles(chip, s->trip, variant)),
        .operations = cells * s->slots,
        .reloaded_bytes = cells * s->reloaded_bytes,
        .exchanged_words = variant.block * exchanged_words(s->trip, variant),
        .moved_bytes = cells * (s->loaded_bytes + s->stored_bytes) * variant.patch[LAST] / variant.width,
        .vectors = held / variant.width,
        .narrow_cells = s->widest < 4 ? held : 0,
        .loading_cycles = cycles_a_cell_byte * s->loaded_bytes * times_loaded(s, variant, work),
        .storing_cycles = cycles_a_cell_byte * s->stored_bytes,
        .raggedness = raggedness(s, variant, work),
    };
}

// --- The search

// False if the tile would be all halo.
static bool try_passes(Search *s, Variant variant, int passes) {
    Workload work = *s->work;
    work.passes = passes;
    double tiles = (double)count_trip_tiles(s->trip, variant, &work);
    if (tiles == 0) return false;
    TripTerms terms = count_terms(s, variant, &work, tiles);
    double pass_us = trip_cycles(&TRIP_COSTS, &terms) / passes / s->target->chip.megahertz;
    double useful = (double)work_positions(&work) / (tiles * variant.block * patch_cells(variant));
    if (!s->best.passes || pass_us < s->best.pass_us) s->best = (Tiling){variant, passes, terms, pass_us, useful};
    return true;
}

// Four counts in each doubling.
static int next_passes(int passes) {
    return passes + MAX((int)power_of_two_down(passes) / 4, 1);
}

static void try_variant(Search *s, Variant variant) {
    const Chip *chip = &s->target->chip;
    // The first cache gets what shared memory does not take, so two sides may take only two thirds.
    int doubled_bytes = 2 * exchange_bytes(s->trip, variant) * resident_tiles(chip, s->trip, variant);
    variant.alternates = doubled_bytes <= chip->shared * 2 / 3;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        int64_t size = trip_axis_size(s->work, axis);
        bool ends_with_patch = size >= tile_extent(variant, axis) || size % variant.patch[axis] == 0;
        if (ends_with_patch && !s->trip->wraps[axis]) variant.snug |= 1U << axis;
    }
    if (!resident_tiles(chip, s->trip, variant)) return;
    if (s->wanted_passes) {
        try_passes(s, variant, s->wanted_passes);
        return;
    }
    for (int passes = 2; passes <= MOST_PASSES && try_passes(s, variant, passes);) passes = next_passes(passes);
}

// How many reaches a tile is thick. One that covers an axis gains nothing by growing along it.
static double thickness(const Search *s, Variant variant, int axis) {
    static const double COVERING = 1e6;
    static const double LEAST_REACH = 0.01;
    int64_t size = trip_axis_size(s->work, axis);
    int extent = tile_extent(variant, axis);
    if (size == 1) return INFINITY;
    bool covers = extent >= size && !s->trip->wraps[axis];
    return (covers ? COVERING : 1) * extent / (s->trip->reach.cells[axis] + LEAST_REACH);
}

// Multiplies `counts` along the first two axes by `factor` in all, doubling each time where the tile is thinner.
static void spread(const Search *s, Variant *variant, int *counts, int factor) {
    for (; factor > 1; factor /= 2) counts[thickness(s, *variant, 0) < thickness(s, *variant, 1) ? 0 : 1] *= 2;
}

// Along the last axis, `lanes` threads have a `row` of cells each.
static void try_shape(Search *s, int block, int cells, int lanes, int row) {
    Variant variant = {.form = FORM_GPU_TRIP, .block = block, .patch = {1, 1, row}, .threads = {1, 1, lanes}};
    variant.width = MIN(MIN(VECTOR_BYTES / s->widest, s->work->aligned.all), row);
    while (s->work->inner % variant.width) variant.width /= 2;
    variant.depth = cells / variant.width;
    spread(s, &variant, variant.patch, cells / row);
    spread(s, &variant, variant.threads, block / lanes);
    try_variant(s, variant);
}

static void try_shapes(Search *s, int block, int cells) {
    for (int lanes = 1; lanes <= WARP; lanes *= 2)
        for (int row = MIN(cells, SHORTEST_ROW); row <= MIN(cells, LONGEST_ROW); row *= 2)
            if (lanes * row >= MIN(s->work->inner, WARP)) try_shape(s, block, cells, lanes, row);
}

static int most_cells(const Specialized *kernel) {
    int by_registers = MOST_HELD_WORDS / MAX(held_words(kernel->code.trip), 1);
    int by_code = MOST_UNROLLED_COST / MAX(ir_cost(kernel->code.interior) - OPS[IR_COLLECTIVE].cost, 1);
    return (int)power_of_two_down(MIN(by_registers, by_code));
}

Tiling choose_tiling(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes, int passes) {
    Search s = {target, kernel->code.trip, work, .wanted_passes = passes};
    survey_cell(&s, kernel->code.interior);
    for (int axis = 0; axis < TILE_AXES; axis++)
        if (trip_axis_size(work, axis) <= s.trip->reach.cells[axis] || !s.widest) return s.best;
    int most = most_cells(kernel);
    for (int cells = most; cells >= MAX(most >> (CELL_COUNTS - 1), 1); cells /= 2) {
        if (sizes.items && cells != sizes.items) continue;
        if (work->outer * work->along == 1) { // one warp, which needs no shared memory
            try_shape(&s, WARP, cells, WARP, cells);
            continue;
        }
        for (int block = SMALLEST_BLOCK; block <= LARGEST_BLOCK; block *= 2)
            if (!sizes.block || sizes.block == block) try_shapes(&s, block, cells);
    }
    return s.best;
}
