#include "schedule/gpu/members.h"

#include "schedule/gpu/policy.h"

enum { USUAL_ITEMS = 4 };

static bool suits_single(const Demand *d) {
    return d->kernel->member && is_single_map(d->kernel->kernel);
}

static Variant vary_single(const Demand *d) {
    return tiled_variant(d, 1, (Sizes){.items = 1});
}

static void lay_out_single(Layout *l) {
    l->geometry->common.units = 1;
}

const FormRules GPU_SINGLE = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_MAP),
    .suits = suits_single,
    .vary = vary_single,
    .lay_out = lay_out_single,
};

static bool suits_sweep(const Demand *d) {
    return d->kernel->member && is_sweep(d->kernel->kernel);
}

// A thread takes several items only once every multiprocessor has a block.
static Variant vary_sweep(const Demand *d) {
    int64_t positions = work_positions(d->work);
    int width = vector_width(d, d->work->aligned.all, positions);
    int64_t threads = (int64_t)d->sizes.block * d->target->chip.multiprocessors;
    int64_t items = clamp(power_of_two_up(divide_up(positions, threads)), 1, MAX(width, USUAL_ITEMS));
    return tiled_variant(d, width, (Sizes){.items = (int)items});
}

static void lay_out_sweep(Layout *l) {
    size_t table = table_bytes(l->kernel->code.fold, l->wave);
    int64_t vectors = work_positions(l->work) / l->variant.width;
    l->geometry->common.units = l->wave;
    l->geometry->scratch_bytes = 2 * table;
    give_arguments(l, &(SweepArguments){.vectors = vectors,
                                        .vectors_a_thread = divide_up(vectors, l->wave * l->variant.block),
                                        .table_words = (int64_t)(table / sizeof(uint64_t))});
}

const FormRules GPU_SWEEP = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_MAP) | ONLY(PATTERN_REDUCE),
    .suits = suits_sweep,
    .vary = vary_sweep,
    .lay_out = lay_out_sweep,
    .own_words = OWN_WORDS(SweepArguments),
    .launches_when_empty = true,
};
