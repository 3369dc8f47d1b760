#include "schedule/gpu/segments.h"

#include "schedule/gpu/policy.h"

static const Sizes USUAL = {.block = 128, .items = 16};
// Where one tile each is all that the blocks get, the time is that of a thread's chain of loads.
static const Sizes FOR_FEW_STEPS = {.block = 256, .items = 4};

enum {
    USUAL_STAGE_BYTES = 32 << 10, // which leaves room for several blocks, and for a cache of what they gather
    MOST_STAGE_BYTES = 40 << 10,
    SMALLEST_BLOCK = 64,
};

SegmentStage segment_stage(const Specialized *kernel, Variant variant) {
    int slots = (int)tile_size(variant);
    SegmentStage stage = {.warp_entries = has_inner_axes(kernel) ? variant.block : variant.block / WARP};
    stage.warp_totals = slots * fold_bytes(kernel->code.fold) / (int)sizeof(uint64_t);
    stage.marks = stage.warp_totals + stage.warp_entries * kernel->code.collectives.items[0]->count;
    stage.words = stage.marks + slots / (int)sizeof(uint64_t);
    stage.is_shared = stage.words <= MOST_STAGE_BYTES / (int)sizeof(uint64_t);
    return stage;
}

static bool is_roomy(const Specialized *kernel, Variant variant) {
    return segment_stage(kernel, variant).words <= USUAL_STAGE_BYTES / (int)sizeof(uint64_t);
}

// With an odd depth, threads that each read their own consecutive slots meet in no bank.
static Variant vary(const Demand *d) {
    int64_t steps = (d->work->along + d->work->bins) * d->work->inner;
    Variant variant = tiled_variant(d, 1, steps <= MEDIUM_COUNT ? FOR_FEW_STEPS : USUAL);
    variant.depth = (variant.depth - 1) | 1;
    while (variant.depth > 1 && !is_roomy(d->kernel, variant)) variant.depth -= 2;
    while (!d->sizes.block && variant.block > SMALLEST_BLOCK && !is_roomy(d->kernel, variant)) variant.block /= 2;
    variant.has_unit_loop = true;
    return variant;
}

// One wave of runs, so that searches and cut pieces are few. Each run may need a ticket.
static void lay_out_runs(Layout *l) {
    const Workload *work = l->work;
    int64_t lanes = MIN(power_of_two_up(work->inner), WARP);
    int64_t groups = divide_up(work->inner, lanes);
    int64_t thread_rows = l->variant.block / lanes;
    int64_t worthwhile = divide_up(work->along + work->bins, thread_rows * l->variant.depth);
    int64_t runs = clamp(MIN(l->wave, TICKET_COUNT) / groups, 1, worthwhile);
    PathSharing path = share_path(work->bins, runs, thread_rows, work->inner);
    int64_t stages = path.parts * l->kernel->code.fold->count;
    give_arguments(l, &(SegmentArguments){path, log2_up(lanes), groups, stages});

    SegmentStage stage = segment_stage(l->kernel, l->variant);
    int64_t blocks = MIN(groups * runs, l->wave);
    l->geometry->common.units = groups * runs;
    l->geometry->scratch_bytes = (size_t)(stages + (stage.is_shared ? 0 : blocks * stage.words)) * sizeof(uint64_t);
    l->most_waves = 1;
}

static void estimate(const Specialized *kernel, Variant variant, Resources *resources) {
    SegmentStage stage = segment_stage(kernel, variant);
    resources->static_shared = stage.is_shared ? stage.words * (int)sizeof(uint64_t) : 0;
}

const FormRules GPU_SEGMENTS = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_SEGMENTS),
    .vary = vary,
    .lay_out = lay_out_runs,
    .own_words = OWN_WORDS(SegmentArguments),
    .estimate = estimate,
};
