#include "schedule/cpu/scatter.h"

#include "schedule/bins.h"
#include "schedule/cpu/policy.h"

enum {
    MOST_PRIVATE_BINS = 1 << 20,
    CELLS_OF_NO_ACCOUNT = 4096, // that are worth clearing however few the positions
    BINS_APART = 1024,          // a core prefetches within a page, so each task keeps its bins that far from the next's
};

static bool has_few_bins(const Demand *d) {
    int64_t bins = d->work->bins;
    if (!scatter_has_fresh_bins(d->kernel)) return false;
    return bins <= MOST_PRIVATE_BINS && bins * d->target->threads <= MAX(work_positions(d->work), CELLS_OF_NO_ACCOUNT);
}

static void lay_out_private_bins(Layout *l) {
    CpuPrivateBinArguments arguments = {
        .positions_a_task = cut_into_units(l, work_positions(l->work), grain_of(l->kernel), l->target->threads),
        .bins = l->work->bins,
        .padded_bins = round_up(l->work->bins, BINS_APART)};
    arguments.cells = l->geometry->common.units * arguments.padded_bins;
    add_launch(l, l->geometry->common.units);
    add_launch(l, 1);
    give_arguments(l, &arguments);
    l->geometry->scratch_bytes = table_bytes(l->kernel->code.fold, arguments.cells);
}

const FormRules CPU_PRIVATE_BINS = {
    .patterns = ONLY(PATTERN_SCATTER),
    .suits = has_few_bins,
    .vary = vary_nothing,
    .lay_out = lay_out_private_bins,
    .own_words = OWN_WORDS(CpuPrivateBinArguments),
    .zeroes_scratch = true,
};

static void lay_out_atomic_bins(Layout *l) {
    give_arguments(l, &(CpuAtomicBinArguments){cut_into_runs(l), l->work->bins});
}

const FormRules CPU_ATOMIC_BINS = {
    .patterns = ONLY(PATTERN_SCATTER),
    .vary = vary_nothing,
    .lay_out = lay_out_atomic_bins,
    .own_words = OWN_WORDS(CpuAtomicBinArguments),
};
