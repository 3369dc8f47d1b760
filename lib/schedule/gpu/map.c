#include "schedule/gpu/map.h"

#include "schedule/gpu/policy.h"

static const Sizes USUAL = {.block = 256, .items = 4};
// Costly elements too few to fill the GPU are better spread over it than loaded in vectors.
static const Sizes FOR_FEW_COSTLY = {.block = 128, .items = 1};

enum { LONG_BODY_COST = 256, FEW_LOOPS = 1 << 15 };

static Variant vary(const Demand *d) {
    int width = vector_width(d, d->work->aligned.all, 0);
    bool has_few_loops = d->kernel->has_loops && work_positions(d->work) <= FEW_LOOPS;
    if (!has_few_loops && (work_positions(d->work) > SMALL_COUNT || d->kernel->cost <= LIGHT_COST))
        return tiled_variant(d, width, (Sizes){.block = USUAL.block, .items = MAX(width, USUAL.items)});
    Variant variant = tiled_variant(d, width, FOR_FEW_COSTLY);
    variant.is_sparse = has_few_loops || d->kernel->cost >= LONG_BODY_COST;
    return variant;
}

// With no other warp to hide a load, the assembler had better spend registers on making it early.
static int least_resident(UNUSED const Chip *chip, UNUSED const Specialized *kernel, Variant variant) {
    return variant.is_sparse;
}

static void lay_out_tiles(Layout *l) {
    int64_t positions = work_positions(l->work);
    l->geometry->common.units = count_tiles(l->variant, positions);
    give_arguments(
        l, &(MapArguments){count_whole_tiles(l->variant, positions), tile_size(l->variant), l->work->backwards});
}

const FormRules GPU_MAP = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_MAP),
    .vary = vary,
    .lay_out = lay_out_tiles,
    .own_words = OWN_WORDS(MapArguments),
    .least_resident = least_resident,
};
