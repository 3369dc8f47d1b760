#include "schedule/cpu/segments.h"

#include "schedule/cpu/policy.h"

enum {
    COLUMN_LANES = 1024,
    MOST_RUNS = 1024,
    FEWEST_STEPS_A_RUN = 256, // so that its two rows of parts are little beside the rows that it reads
};

static Variant vary(const Demand *d) {
    if (has_inner_axes(d->kernel)) return cpu_variant(lanes_for(d->kernel, COLUMN_LANES));
    return cpu_variant(d->kernel->code.fold->commutative ? lanes_for(d->kernel, PIECE_LANES) : 1);
}

static void lay_out_runs(Layout *l) {
    const Workload *work = l->work;
    Strips strips = cut_into_strips(l);
    int64_t columns_a_strip = MIN(work->inner, l->variant.width);
    int64_t least_share = MAX(COARSE * grain_of(l->kernel) / columns_a_strip, FEWEST_STEPS_A_RUN);
    int64_t runs = MIN(divide_up(work->along + work->bins, least_share), MOST_RUNS);
    CpuSegmentArguments arguments = {share_path(work->bins, runs, FEWEST_STEPS_A_RUN, work->inner), strips};
    give_arguments(l, &arguments);
    l->geometry->common.units = runs * strips.count;
    l->geometry->scratch_bytes = table_bytes(l->kernel->code.fold, arguments.path.parts);
    add_launch(l, l->geometry->common.units);
    if (runs > 1) add_launch(l, l->geometry->common.units);
}

const FormRules CPU_SEGMENTS = {
    .patterns = ONLY(PATTERN_SEGMENTS),
    .vary = vary,
    .lay_out = lay_out_runs,
    .own_words = OWN_WORDS(CpuSegmentArguments),
};
