#include "schedule/gpu/nest.h"

#include "schedule/gpu/policy.h"

enum {
    WARPS = 4,
    ROWS_A_WARP = 16,
    STAGES = 2,
    RESIDENT_BLOCKS = 2,
    LEAST_LINES = 8, // of a product
    LONGEST_STEP = 64,
    MOST_CELLS = 160, // of a warp's row, in both patches
    MOST_REGISTERS = 255,
};

int nested_rows(const Target *target) {
    bool has_units = target_is_gpu(target) && multiplies_doubles_fast(&target->chip);
    return has_units ? target->chip.multiprocessors * WARPS * ROWS_A_WARP / 2 : 0;
}

Variant inner_variant(Variant variant) {
    variant.blocking = variant.inner_blocking;
    variant.depth = ROWS_A_WARP * variant.blocking.patch[RIGHT] / WARP / RESULTS_AN_ITEM;
    return variant;
}

NestLayout nest_layout(const Specialized *kernel, Variant variant) {
    Variant inner = inner_variant(variant);
    int outer_panel = stage_bytes(kernel->inner, inner);
    return (NestLayout){.first_stage = offset_in_stage(kernel->inner, inner, LEFT, 1),
                        .stage_bytes = outer_panel + stage_bytes(kernel, variant),
                        .outer_panel = outer_panel};
}

static int shared_bytes(const Specialized *kernel, Variant variant, UNUSED const Workload *work) {
    NestLayout layout = nest_layout(kernel, variant);
    return layout.first_stage + STAGES * layout.stage_bytes;
}

static bool suits(const Demand *d) {
    return d->kernel->inner != NULL;
}

static Blocking blocking_of(const Specialized *kernel, const int *alignments, int columns, int step) {
    Blocking blocking = {
        .teams = {WARPS, 1}, .patch = {ROWS_A_WARP, columns}, .step = step, .stages = STAGES, .has_left_apart = true};
    for (Side side = LEFT; side < SIDES; side++)
        blocking.widths[side] = operand_width(kernel, blocking, side, alignments[side]);
    return blocking;
}

// The longest step with which two blocks still share a multiprocessor, so that one multiplies while the other weighs.
static Variant vary(const Demand *d) {
    int columns = (int)MAX(power_of_two_up(d->work->columns), LEAST_LINES);
    int inner_depth = (int)MAX(power_of_two_up(d->work->inner_depth), LEAST_LINES);
    Variant variant = {.form = FORM_GPU_NEST,
                       .block = WARPS * WARP,
                       .width = 1,
                       .depth = ROWS_A_WARP * columns / WARP / RESULTS_AN_ITEM,
                       .has_unit_loop = d->sizes.grid || d->kernel->general};
    Resources resources = {MOST_REGISTERS, .max_block = variant.block};
    for (int step = (int)MIN(LONGEST_STEP, power_of_two_down(MOST_CELLS - columns));; step /= 2) {
        variant.blocking = blocking_of(d->kernel, d->work->aligned.runs, columns, step);
        variant.inner_blocking = blocking_of(d->kernel->inner, d->work->aligned.runs + SIDES, step, inner_depth);
        int resident =
            occupancy_of(&d->target->chip, resources, variant.block, shared_bytes(d->kernel, variant, d->work)).blocks;
        if (resident >= RESIDENT_BLOCKS || step == 2 * LEAST_LINES) return variant;
    }
}

static void lay_out_rows(Layout *l) {
    const Workload *work = l->work;
    int64_t tiles = divide_up(work->rows, tile_lines(l->variant.blocking, LEFT));
    l->geometry->common.units = work->batches * tiles;
    ContractionArguments outer = {.counts = {work->batches, work->rows, work->columns}, .tiles = {tiles, 1}};
    give_arguments(l, &(NestArguments){outer, work->inner_depth});
}

static int least_resident(UNUSED const Chip *chip, UNUSED const Specialized *kernel, UNUSED Variant variant) {
    return RESIDENT_BLOCKS;
}

static void estimate(UNUSED const Specialized *kernel, UNUSED Variant variant, Resources *resources) {
    resources->registers = MOST_REGISTERS;
    resources->static_shared = 0;
}

const FormRules GPU_NEST = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_CONTRACTION),
    .suits = suits,
    .vary = vary,
    .lay_out = lay_out_rows,
    .own_words = OWN_WORDS(NestArguments),
    .dynamic_shared = shared_bytes,
    .least_resident = least_resident,
    .estimate = estimate,
};
