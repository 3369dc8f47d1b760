// Tries each arrangement of a block that the kernel allows, and takes the one that the model of costs likes best.
#include "schedule/gpu/contraction.h"

#include "schedule/gpu/contraction_costs.h"
#include "schedule/gpu/policy.h"

#include <stdlib.h>

typedef struct {
    int teams[SIDES], patch[SIDES];
} Arrangement;

// Roughly from the largest down. The last suits every kernel.
static const Arrangement OF_WARPS[] = {
    {{2, 4}, {64, 64}}, {{2, 2}, {64, 64}}, {{2, 4}, {64, 32}}, {{2, 2}, {64, 32}}, {{2, 2}, {32, 32}},
    {{4, 1}, {32, 32}}, {{1, 4}, {32, 32}}, {{4, 1}, {32, 16}}, {{1, 4}, {16, 32}}, {{4, 1}, {32, 8}},
    {{2, 2}, {16, 16}}, {{1, 1}, {32, 8}},  {{1, 1}, {16, 8}},  {{1, 1}, {16, 16}},
};
static const Arrangement OF_THREADS[] = {
    {{16, 16}, {8, 8}}, {{16, 16}, {8, 4}}, {{16, 16}, {4, 4}}, {{32, 4}, {4, 4}}, {{4, 32}, {4, 4}},
    {{16, 16}, {2, 2}}, {{64, 2}, {2, 2}},  {{2, 64}, {2, 2}},  {{8, 8}, {2, 2}},
};

enum {
    FIRST_WITH_MATRIX_DOUBLES = 80,
    FIRST_WITH_BRAIN_FLOATS = 80,
    FAST_DOUBLES = 32, // a cycle

    MOST_SUM_WORDS = 128,    // of a thread
    COSTLIEST_PATCH = 1024,  // one depth of it
    MOST_FETCHED_WORDS = 32, // of an operand, that a thread holds during a step
    MOST_VECTORS = 16,       // of an operand, that a thread moves in a step
    MATRIX_STEP_BYTES = 128,
    REGISTER_STEP = 16,
    HALVES_A_PRODUCT = 16, // along each axis of a warp's patch
    LEAST_STEP = 4,
};

static bool multiplies_halves(const Demand *d) {
    Scalar left = operand_values(d->kernel, LEFT).items[0]->type;
    Scalar right = operand_values(d->kernel, RIGHT).items[0]->type;
    bool is_known = left == F16 || (left == BF16 && d->target->chip.sm >= FIRST_WITH_BRAIN_FLOATS);
    return left == right && is_known && products_of(d->kernel)->count == 1 && may_add_in_singles(d->kernel);
}

bool multiplies_doubles_fast(const Chip *chip) {
    return chip->sm >= FIRST_WITH_MATRIX_DOUBLES && chip->doubles_a_cycle >= FAST_DOUBLES;
}

// Where they are fast at f64, they beat registers in f32 too.
static bool suits_matrix_units(const Demand *d) {
    if (d->kernel->kernel->contraction->terms != TERMS_PLAIN_PRODUCTS) return false;
    return multiplies_halves(d) || multiplies_doubles_fast(&d->target->chip);
}

static int widest_value(const Specialized *kernel, Side side) {
    int bytes = 1;
    EACH (value, operand_values(kernel, side)) bytes = MAX(bytes, scalar_bytes((*value)->type));
    return bytes;
}

int operand_width(const Specialized *kernel, Blocking blocking, Side side, int alignment) {
    int piece = kernel->runs_along_depth[side] ? blocking.step : tile_lines(blocking, side);
    return MIN(MIN(alignment, VECTOR_BYTES / widest_value(kernel, side)), piece);
}

// The matrix units hold fragments of both parts of complex numbers, which leaves fewer registers.
static bool threads_can_fetch(const Demand *d, Variant variant) {
    int most_words = MOST_FETCHED_WORDS / (engine_of(variant) == ENGINE_REGISTERS ? 1 : d->kernel->code.fold->count);
    for (Side side = LEFT; side < SIDES; side++) {
        int items = tile_lines(variant.blocking, side) * variant.blocking.step / variant.block;
        int words = items * operand_values(d->kernel, side).count * widest_value(d->kernel, side) / 4;
        if (items > MOST_VECTORS * variant.blocking.widths[side] || words > most_words) return false;
    }
    return true;
}

// The deepest step that its threads can fetch and its shared memory can hold.
static void choose_steps(const Demand *d, Variant *variant) {
    const Chip *chip = &d->target->chip;
    Blocking *blocking = &variant->blocking;
    Engine engine = engine_of(*variant);
    int least = engine == ENGINE_HALVES ? HALVES_A_PRODUCT : LEAST_STEP;
    int widest = MAX(widest_value(d->kernel, LEFT), widest_value(d->kernel, RIGHT));
    int usual = engine == ENGINE_REGISTERS ? REGISTER_STEP : MATRIX_STEP_BYTES / widest;
    int step = (int)clamp(power_of_two_up(d->work->along), least, usual);
    for (;; step /= 2) {
        blocking->step = step;
        for (Side side = LEFT; side < SIDES; side++)
            blocking->widths[side] = operand_width(d->kernel, *blocking, side, d->work->aligned.runs[side]);
        bool copies_ahead = engine != ENGINE_REGISTERS && chip_copies_asynchronously(chip) && d->work->along > 2 * step;
        blocking->stages = copies_ahead ? 3 : 2;
        if (step == least || (threads_can_fetch(d, *variant) && resident_blocks_of(chip, d->kernel, *variant))) return;
    }
}

static Variant arranged(const Demand *d, Form form, Arrangement arrangement) {
    bool has_warps = form == FORM_GPU_MATRIX_UNITS;
    int team = has_warps ? WARP : 1;
    Variant variant = {.form = form,
                       .block = arrangement.teams[LEFT] * arrangement.teams[RIGHT] * team,
                       .width = 1,
                       .depth = arrangement.patch[LEFT] * arrangement.patch[RIGHT] / team / RESULTS_AN_ITEM,
                       .has_unit_loop = d->sizes.grid || d->kernel->general};
    Blocking *blocking = &variant.blocking;
    memcpy(blocking->teams, arrangement.teams, sizeof blocking->teams);
    memcpy(blocking->patch, arrangement.patch, sizeof blocking->patch);
    blocking->in_singles = has_warps ? multiplies_halves(d) : may_add_in_singles(d->kernel);
    choose_steps(d, &variant);
    return variant;
}

static bool is_possible(const Demand *d, Variant variant) {
    int words = fold_words(patch_fold_of(d->kernel, variant));
    Engine engine = engine_of(variant);
    bool holds_more_fragments =
        engine == ENGINE_DOUBLES && products_of(d->kernel)->count > 1 && d->kernel->code.fold->count == 1;
    if (results_a_thread(variant) * words > MOST_SUM_WORDS / (holds_more_fragments ? 2 : 1)) return false;
    if (engine == ENGINE_REGISTERS && results_a_thread(variant) * d->kernel->cost > COSTLIEST_PATCH) return false;
    if (engine == ENGINE_HALVES && variant.blocking.patch[RIGHT] % HALVES_A_PRODUCT) return false;
    return resident_blocks_of(&d->target->chip, d->kernel, variant) > 0;
}

// By how many doublings it differs from the sizes that are asked for.
static int distance_from(Sizes sizes, Variant variant) {
    int in_block = sizes.block ? abs(log2_up(sizes.block) - log2_up(variant.block)) : 0;
    int in_items = sizes.items ? abs(log2_up(sizes.items) - log2_up(variant.depth)) : 0;
    return 2 * in_block + in_items;
}

static Variant best_variant(const Demand *d, Form form, const Arrangement *arrangements, int count) {
    const Chip *chip = &d->target->chip;
    Variant best = arranged(d, form, arrangements[count - 1]);
    DepthSplit split = best_split(chip, d->kernel, best, d->work);
    for (int i = 0; i < count - 1; i++) {
        Variant variant = arranged(d, form, arrangements[i]);
        if (!is_possible(d, variant)) continue;
        int closer = distance_from(d->sizes, best) - distance_from(d->sizes, variant);
        DepthSplit its = best_split(chip, d->kernel, variant, d->work);
        if (closer < 0 || (!closer && its.cycles >= split.cycles)) continue;
        best = variant;
        split = its;
    }
    bool serves_any = d->work->stands_for_others;
    best.blocking.is_split = serves_any || split.splits > 1;
    best.blocking.may_be_whole = serves_any;
    best.blocking.has_runs = best.blocking.in_singles && (serves_any || split.split_depth > LONGEST_SINGLE_RUN);
    return best;
}

static Variant vary_matrix_units(const Demand *d) {
    return best_variant(d, FORM_GPU_MATRIX_UNITS, OF_WARPS, COUNT_OF(OF_WARPS));
}

static Variant vary_register_tiles(const Demand *d) {
    return best_variant(d, FORM_GPU_REGISTER_TILES, OF_THREADS, COUNT_OF(OF_THREADS));
}

// A second launch folds the splits' tables, in their order.
static void lay_out_tiles(Layout *l) {
    const Workload *work = l->work;
    Variant as_chosen = l->variant; // which was before it was known to have runs
    as_chosen.blocking.has_runs = false;
    DepthSplit split = best_split(&l->target->chip, l->kernel, as_chosen, work);
    ContractionArguments arguments = {.counts = {work->batches, work->rows, work->columns},
                                      .splits = split.splits,
                                      .split_depth = split.split_depth,
                                      .results = work->outer * work->inner,
                                      .joining_lanes_log2 = log2_up(joining_lanes(split.splits))};
    int64_t units = work->batches * split.splits;
    for (Side side = LEFT; side < SIDES; side++) {
        arguments.tiles[side] = divide_up(arguments.counts[own_index(side)], tile_lines(l->variant.blocking, side));
        units *= arguments.tiles[side];
    }
    l->geometry->common.units = units;
    give_arguments(l, &arguments);
    if (split.splits == 1) return;
    l->geometry->launches = 2;
    l->geometry->scratch_bytes = table_bytes(l->kernel->code.fold, split.splits * arguments.results);
}

static int shared_for_tiles(const Specialized *kernel, Variant variant, UNUSED const Workload *work) {
    return contraction_shared_bytes(kernel, variant);
}

static void estimate_tiles(const Specialized *kernel, Variant variant, Resources *resources) {
    resources->registers = contraction_registers(kernel, variant);
    resources->static_shared = 0;
}

const FormRules GPU_MATRIX_UNITS = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_CONTRACTION),
    .suits = suits_matrix_units,
    .vary = vary_matrix_units,
    .lay_out = lay_out_tiles,
    .own_words = OWN_WORDS(ContractionArguments),
    .dynamic_shared = shared_for_tiles,
    .least_resident = resident_blocks_of,
    .estimate = estimate_tiles,
};

const FormRules GPU_REGISTER_TILES = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_CONTRACTION),
    .vary = vary_register_tiles,
    .lay_out = lay_out_tiles,
    .own_words = OWN_WORDS(ContractionArguments),
    .dynamic_shared = shared_for_tiles,
    .least_resident = resident_blocks_of,
    .estimate = estimate_tiles,
};
