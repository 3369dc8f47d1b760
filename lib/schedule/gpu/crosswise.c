#include "schedule/gpu/crosswise.h"

#include "schedule/gpu/policy.h"

static const Sizes USUAL = {.block = 256, .items = 16};

enum {
    LARGEST_USEFUL_BLOCK = 512, // a larger one has too few registers a thread
    ITEM_STEP = 4,              // between variants for long rows; and all that a thread has of a short one
    SHORT_ROW = 64,
    COSTLY_BODY = 256, // machine instructions
    MOST_BLOCKS_A_MULTIPROCESSOR = 4,
    SHARED_FOR_COLLECTIVES = 8 << 10,
};

// A thread keeps what each of its columns needs from row to row, which for a costly body is much.
static int items_of_short_row(const Demand *d) {
    return d->kernel->cost >= COSTLY_BODY ? SHORT_ROW / WARP : ITEM_STEP;
}

// A block has to hold a whole row, whatever sizes are asked for.
static Variant vary(const Demand *d) {
    int64_t along = d->work->along;
    int64_t needed = MIN(power_of_two_up(divide_up(along, USUAL.items)), LARGEST_USEFUL_BLOCK);
    int width = vector_width(d, d->work->aligned.all, along);
    Demand sized = *d;
    sized.sizes.block =
        nearest_block(PATTERN_RESIDENT, (int)MAX(d->sizes.block ? d->sizes.block : USUAL.block, needed));
    int64_t for_long_rows = round_up(divide_up(along, sized.sizes.block), MAX(ITEM_STEP, width));
    sized.sizes.items = along <= SHORT_ROW ? items_of_short_row(d) : (int)MAX(USUAL.items, for_long_rows);
    return tiled_variant(&sized, width, USUAL);
}

int sure_vectors(Variant variant) {
    int items = variant.width * variant.depth;
    return items > USUAL.items ? (items - MAX(ITEM_STEP, variant.width)) / variant.width : 0;
}

static bool folds_columns(const Demand *d) {
    return d->kernel->code.fold != NULL;
}

static bool totals_fit(const Demand *d) {
    int spare = d->kernel->member ? STATIC_SHARED_LIMIT : SHARED_FOR_COLLECTIVES;
    return folds_columns(d) && running_bytes(d->kernel, vary(d)) + spare <= d->target->chip.block_shared;
}

// Few blocks, since each leaves a row of totals.
static void lay_out_rows(Layout *l) {
    int64_t lanes = power_of_two_up(divide_up(l->work->along, (int64_t)l->variant.width * l->variant.depth));
    int64_t groups = divide_up(l->work->outer, l->variant.block / lanes);
    int64_t units = MIN(MIN(l->wave, groups), (int64_t)MOST_BLOCKS_A_MULTIPROCESSOR * l->target->chip.multiprocessors);
    int64_t parts = units * l->work->along;
    give_arguments(l, &(CrosswiseArguments){log2_up(lanes), groups, parts, parts * l->kernel->code.fold->count});
    l->geometry->common.units = units;
    l->geometry->launches = 2;
    l->geometry->scratch_bytes = table_bytes(l->kernel->code.fold, parts);
}

static void lay_out_with_running_totals(Layout *l) {
    lay_out_rows(l);
    l->geometry->scratch_bytes += (size_t)l->geometry->common.units * (size_t)running_bytes(l->kernel, l->variant);
}

static int dynamic_shared(const Specialized *kernel, Variant variant, UNUSED const Workload *work) {
    return running_bytes(kernel, variant);
}

const FormRules GPU_CROSSWISE = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_RESIDENT),
    .suits = totals_fit,
    .vary = vary,
    .lay_out = lay_out_rows,
    .own_words = OWN_WORDS(CrosswiseArguments),
    .dynamic_shared = dynamic_shared,
};

const FormRules GPU_CROSSWISE_FAR = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_RESIDENT),
    .suits = folds_columns,
    .vary = vary,
    .lay_out = lay_out_with_running_totals,
    .own_words = OWN_WORDS(CrosswiseArguments),
};
