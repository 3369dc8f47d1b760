#include "schedule/cpu/shortlist.h"

#include "schedule/cpu/policy.h"

// Each part starts without a threshold, so one thread had better have none but the whole row.
static void lay_out_lists(Layout *l) {
    const Workload *work = l->work;
    int64_t grain = grain_of(l->kernel);
    int64_t to_share = divide_up(MIN(COARSE * (l->target->threads - 1), MAX_SPLITS), work->outer);
    int64_t parts = MAX(MIN(to_share, work->along / (COARSE * grain)), 1);
    Listing listing = cut_into_lists(work->outer, work->along, work->bins, parts, LISTED_CHUNK);
    listing.merged_log2 = log2_up(MAX_SPLITS);
    int64_t lists_a_task = cut_into_units(l, work->outer * listing.parts, divide_up(grain, work->along), INT64_MAX);
    give_arguments(l, &(CpuShortlistArguments){listing, lists_a_task});
    add_launch(l, l->geometry->common.units);
    if (listing_launches(&listing) > 1) add_launch(l, divide_up(work->outer, lists_a_task));
    l->geometry->scratch_bytes = listing_bytes(l->kernel, &listing);
}

const FormRules CPU_SHORTLIST = {
    .patterns = ONLY(PATTERN_SHORTLIST),
    .vary = vary_nothing,
    .lay_out = lay_out_lists,
    .own_words = OWN_WORDS(CpuShortlistArguments),
};
