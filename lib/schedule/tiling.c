// The cost model of temporal blocking. More passes in a trip mean fewer trips through memory, but a wider stale rim,
// and so more tiles. Times are in cycles of one multiprocessor.
#include "schedule/tiling.h"

#include "scalar/passes.h"

#include <math.h>

enum {
    MOST_PASSES = 64,
    HELD_WORDS = 64, // of a thread's registers
    SPARE_WORDS = 40,
    UNROLLED_COST = 1200,
    LANES_A_CYCLE = 128,
    SECTOR_BYTES = 32,
    DEEPEST_SEARCH = 8,
};

// Fitted to an H100.
static const double CYCLES_A_US = 1750, LAUNCH_CYCLES = 4000;
static const double LATENCY_CYCLES = 1500, STEP_CYCLES = 250;             // of a tile's loads, and of one pass
static const double USUAL_BYTES_A_CYCLE = 12.5, BURST_BYTES_A_CYCLE = 44; // when all load at once, and when few do
static const double SLOTS_A_WORD = 2.5;                                   // that passes between threads
static const double SLOTS_A_LOADED_BYTE = 6;                              // that each pass loads again
static const double SLOTS_A_VECTOR = 8, SLOTS_TO_UNPACK = 8; // that a tile loads and stores; for each narrow cell
static const double HIDING = 1.6; // the power of their number by which resident tiles shorten one another's waits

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

// The cells along each side of a tile that go stale in some passes.
static int64_t tile_halo(const Trip *trip, Variant variant, int axis, int64_t passes) {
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

static int held_words(const Trip *trip) {
    int words = 0;
    EACH (held, trip->held) words += scalar_bytes(held_type(held->type)) / 4;
    return words;
}

int resident_tiles(const Chip *chip, const Trip *trip, Variant variant) {
    Resources resources = {patch_cells(variant) * held_words(trip) * 5 / 4 + SPARE_WORDS, 0, variant.block};
    return occupancy_of(chip, resources, variant.block, exchange_bytes(trip, variant) * (1 + variant.alternates))
        .blocks;
}

// --- The model

// What one cell takes.
typedef struct {
    const Target *target;
    const Trip *trip;
    const Workload *work;
    double slots; // in which an instruction is issued
    int widest, loaded_bytes, stored_bytes;
    int wanted_passes;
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

static void count_slots(void *context, Inst *inst) {
    Search *s = context;
    int sm = s->target->chip.sm, for_doubles = sm == 80 || sm == 90 || sm == 100 ? 2 : 64;
    if (stays_put(s->trip, inst, DEEPEST_SEARCH) || inst->op == IR_COLLECTIVE ||
        (inst->op == IR_CAST && !scalar_is_float(inst->type)))
        return;
    if (inst->op == IR_LOAD && !inst->args[0]->uniform) s->slots += SLOTS_A_LOADED_BYTE * scalar_bytes(inst->type);
    bool by_constant = (inst->op == IR_DIV || inst->op == IR_MOD) && !scalar_is_float(inst->type);
    s->slots += (by_constant ? (ir_within(inst->args[0], 0, INT32_MAX) ? 2 : 6) : OPS[inst->op].cost) *
                (inst->type == F64 ? for_doubles : 1);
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

// The cache holds what neighbouring tiles share, but not for a whole plane of them. A sector that two tiles each write
// a part of costs as much as two more.
static double memory_cycles(const Search *s, Variant variant, int passes) {
    const Workload *work = s->work;
    double planes = tile_extent(variant, 0), stale_planes = work->outer > tile_extent(variant, 0)
                                                                ? 2.0 * (double)tile_halo(s->trip, variant, 0, passes)
                                                                : 0;
    int64_t halo = tile_halo(s->trip, variant, 2, passes) * s->widest,
            kept = (int64_t)tile_extent(variant, 2) * s->widest - 2 * halo;
    double ragged = halo % SECTOR_BYTES && kept > 0 ? 2.0 * SECTOR_BYTES / (double)kept : 0;
    double bytes = s->loaded_bytes * planes / (planes - stale_planes) + s->stored_bytes * (1 + ragged * ragged * 1.5);
    return (double)(work->outer * work->along * work->inner) * bytes / bytes_a_cycle(s->target);
}

// A tile loads, computes and stores in turn, so only tiles that share a multiprocessor hide one another's waits.
static double busy_cycles(const Search *s, Variant variant, int passes, double tiles) {
    double cells = (double)variant.block * patch_cells(variant), each = ceil(tiles / s->target->chip.multiprocessors);
    double pass = (cells * s->slots + variant.block * exchanged_words(s->trip, variant) * SLOTS_A_WORD) / LANES_A_CYCLE;
    double moving =
        cells * (s->loaded_bytes + s->stored_bytes) * variant.patch[2] / variant.width / BURST_BYTES_A_CYCLE;
    double waits = LATENCY_CYCLES + moving + passes * STEP_CYCLES,
           together = fmin(each, resident_tiles(&s->target->chip, s->trip, variant));
    double handling = cells * s->trip->held.count *
                      (SLOTS_A_VECTOR / variant.width + (s->widest < 4 ? SLOTS_TO_UNPACK : 0)) / LANES_A_CYCLE;
    return each * fmax(passes * pass + handling + waits / pow(together, HIDING), moving);
}

static void weigh(Search *s, Variant variant) {
    const Chip *chip = &s->target->chip;
    Workload work = *s->work;
    // What shared memory leaves is the cache that loads pass through.
    variant.alternates =
        2 * exchange_bytes(s->trip, variant) * resident_tiles(chip, s->trip, variant) <= chip->shared * 2 / 3;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        int64_t size = axis_size(&work, axis);
        bool snug = !s->trip->wraps[axis] && (size >= tile_extent(variant, axis) || size % variant.patch[axis] == 0);
        variant.snug |= (unsigned)snug << axis;
    }
    if (!resident_tiles(chip, s->trip, variant)) return;
    int most = s->wanted_passes ? s->wanted_passes : MOST_PASSES;
    for (int passes = s->wanted_passes ? most : 2; passes <= most;
         passes += MAX((int)power_of_two_down(passes) / 4, 1)) {
        work.passes = passes;
        double tiles = (double)count_trip_tiles(s->trip, variant, &work);
        if (tiles == 0) return;
        double busy = busy_cycles(s, variant, passes, tiles), memory = memory_cycles(s, variant, passes);
        double longer = fmax(busy, memory),
               close = pow(fmin(busy, memory) / longer, 4); // two limits that are near both tell
        double pass_us = (longer * (1 + 0.09 * close) + LAUNCH_CYCLES + LATENCY_CYCLES) / passes / CYCLES_A_US;
        double useful = (double)(work.outer * work.along * work.inner) / (tiles * variant.block * patch_cells(variant));
        if (!s->best.passes || pass_us < s->best.pass_us) s->best = (Tiling){variant, passes, pass_us, useful};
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
    variant.width = MIN(MIN(VECTOR_BYTES / s->widest, s->work->aligned.all), row);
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
        s.widest = MAX(s.widest, scalar_bytes(held->type));
        s.loaded_bytes += held->loaded ? scalar_bytes(held->type) : 0;
        s.stored_bytes += held->sink >= 0 ? scalar_bytes(held->type) : 0;
    }
    for (int axis = 0; axis < TILE_AXES; axis++)
        if (axis_size(work, axis) <= s.trip->reach.cells[axis] || !s.widest) return s.best;
    int most_cells = (int)power_of_two_down(
        MIN(HELD_WORDS / MAX(held_words(s.trip), 1), UNROLLED_COST / MAX(ir_cost(kernel->code.interior) - 16, 1)));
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
