// A step keeps a multiprocessor busy for as long as its slowest part: arithmetic, reading shared memory, or loading the
// panels. Large tiles do the least of the last two, but small ones waste less at the edges, and share the work more
// evenly among the multiprocessors. A block alone cannot go faster than its loads arrive, however little it has to do.
// The constants are of an H100, on which `tune` times the other tiles.
#include "schedule/gpu/contraction_costs.h"

#include "support/basics.h"

enum {
    LANES = 128, // of a multiprocessor
    SCHEDULERS = 4,
    HALVES_A_CYCLE = 1000,
    SHARED_BYTES_A_CYCLE = 128,
    CACHED_BYTES_A_CYCLE = 32,
    LANES_THAT_SHARE_A_READ = 4, // in a register tile

    // Cycles:
    BARRIER = 120, // which other blocks can hide
    LOAD_LATENCY = 900,
    START_AND_END = 3000, // of a block
    SECOND_LAUNCH = 6000,
    ADDING_A_SPLIT = 80,

    MOST_SCRATCH = 60 << 20,
    LEAST_STEPS_A_SPLIT = 4,
    LEAST_SPLITS_A_LANE = 8,
};

static const double OVERLAP_LOSS = 0.1;     // of the parts of a step that are not its slowest
static const double CYCLES_A_RESULT = 0.2;  // to finish it
static const double LONE_WARP_SHARE = 0.75; // of a scheduler's time that one warp can use

int resident_blocks_of(const Chip *chip, const Specialized *kernel, Variant variant) {
    enum { MOST_REGISTERS = 255 };
    Resources resources = {MIN(contraction_registers(kernel, variant), MOST_REGISTERS), .max_block = variant.block};
    return occupancy_of(chip, resources, variant.block, contraction_shared_bytes(kernel, variant)).blocks;
}

double positions_a_cycle(const Chip *chip, const Specialized *kernel, Variant variant) {
    if (engine_of(variant) == ENGINE_HALVES) return HALVES_A_CYCLE;
    double products = MAX(1, products_of(kernel)->count);
    if (engine_of(variant) == ENGINE_DOUBLES) return 2.0 * chip->doubles_a_cycle / products;
    bool is_double = kernel->code.fold->types[0] == F64 && !variant.blocking.in_singles;
    double rate = (double)LANES / MAX(products, kernel->cost);
    return is_double ? MIN(rate, chip->doubles_a_cycle / products) : rate;
}

static double cycles_a_step(const Chip *chip, const Specialized *kernel, Variant variant) {
    Blocking blocking = variant.blocking;
    double readers = blocking.teams[LEFT] * blocking.teams[RIGHT];
    if (engine_of(variant) == ENGINE_REGISTERS) readers /= LANES_THAT_SHARE_A_READ;
    double read = 0;
    double loaded = 0;
    for (Side side = LEFT; side < SIDES; side++)
        EACH (value, operand_values(kernel, side)) {
            read += readers * blocking.patch[side] * scalar_bytes((*value)->type);
            loaded += tile_lines(blocking, side) * scalar_bytes((*value)->type);
        }
    double arithmetic = (double)variant.block * results_a_thread(variant) / positions_a_cycle(chip, kernel, variant);
    double reading = (read + loaded) / SHARED_BYTES_A_CYCLE;
    double loading = loaded / CACHED_BYTES_A_CYCLE;
    double slowest = MAX(arithmetic, MAX(reading, loading));
    return blocking.step * (slowest + OVERLAP_LOSS * (arithmetic + reading + loading - slowest));
}

// One tile, as the splits of the depth all see it.
typedef struct {
    const Chip *chip;
    int64_t tiles, resident;
    double step, lone_step, finish; // cycles
    double result_bytes;            // of all tiles, for one split
} TileCosts;

int64_t joining_lanes(int64_t splits) {
    return clamp(power_of_two_down(splits / LEAST_SPLITS_A_LANE), 1, WARP);
}

static double cycles_with(const TileCosts *t, int64_t splits, int64_t steps) {
    int64_t blocks = divide_up(t->tiles * splits, t->chip->multiprocessors);
    double busy = (double)blocks * ((double)steps * t->step + t->finish) + START_AND_END;
    double alone = (double)steps * t->lone_step + t->finish + START_AND_END;
    double cycles = MAX(busy, (double)divide_up(blocks, t->resident) * alone);
    if (splits == 1) return cycles;
    double moving = 2 * t->result_bytes / (t->chip->bytes_a_cycle * t->chip->multiprocessors);
    double adding = (double)ADDING_A_SPLIT / (double)joining_lanes(splits);
    return cycles + SECOND_LAUNCH + (double)splits * (moving + adding);
}

DepthSplit best_split(const Chip *chip, const Specialized *kernel, Variant variant, const Workload *work) {
    Blocking blocking = variant.blocking;
    int64_t row_tiles = divide_up(work->rows, tile_lines(blocking, LEFT));
    int64_t column_tiles = divide_up(work->columns, tile_lines(blocking, RIGHT));
    double results = (double)work->outer * (double)work->inner;
    TileCosts t = {.chip = chip,
                   .tiles = work->batches * row_tiles * column_tiles,
                   .resident = MAX(1, resident_blocks_of(chip, kernel, variant)),
                   .step = cycles_a_step(chip, kernel, variant),
                   .finish = CYCLES_A_RESULT * variant.block * results_a_thread(variant),
                   .result_bytes = results * kernel->code.fold->count * sizeof(uint64_t)};
    t.step += BARRIER / (double)t.resident;
    double share = MIN(1, LONE_WARP_SHARE * variant.block / WARP / SCHEDULERS);
    t.lone_step = MAX(t.step / share, (double)LOAD_LATENCY / (blocking.stages - 1));

    int64_t steps = MAX(1, divide_up(work->along, blocking.step));
    DepthSplit best = {1, steps * blocking.step, cycles_with(&t, 1, steps)};
    int64_t wave = t.resident * chip->multiprocessors;
    for (int64_t wanted = 2; t.tiles * (wanted - 1) < 4 * wave; wanted += 1 + wanted / 8) {
        int64_t steps_each = divide_up(steps, wanted);
        int64_t splits = divide_up(steps, steps_each);
        if (steps_each < LEAST_STEPS_A_SPLIT || (double)splits * t.result_bytes > MOST_SCRATCH) break;
        double cycles = cycles_with(&t, splits, steps_each);
        if (cycles < best.cycles) best = (DepthSplit){splits, steps_each * blocking.step, cycles};
    }
    return best;
}
