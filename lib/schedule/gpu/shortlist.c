#include "schedule/gpu/shortlist.h"

#include "schedule/gpu/policy.h"

static const Sizes USUAL = {.block = 128, .items = 16};
static const Sizes USUAL_FOR_THREADS = {.block = 128, .items = 8};

enum {
    MOST_POOL_BYTES = 32 << 10,
    TILES_WORTH_A_PART = 4,
    LISTS_WORTH_A_PART = 128, // so that a part leaves far less than it reads
    CANDIDATES_TO_MERGE = 2048,
    LONGEST_ROW_OF_A_THREAD = 512,
    ROWS_A_COLUMN = 32, // with which threads are enough to hide the length of their rows
};

// --- A warp for each list

// A warp's pool holds the list, half as much again so that it is not sorted too often, and one more offer of each lane.
static int64_t pool_capacity(int64_t length) {
    return power_of_two_up(length + length / 2 + WARP);
}

static int64_t pool_bytes(const Specialized *kernel, const Workload *work) {
    return pool_capacity(work->bins) * candidate_bits(kernel) / 8;
}

static int64_t working_warps(const Specialized *kernel, Variant variant, const Workload *work) {
    return MIN(variant.block / WARP, MOST_POOL_BYTES / pool_bytes(kernel, work));
}

static int dynamic_shared(const Specialized *kernel, Variant variant, const Workload *work) {
    return (int)(working_warps(kernel, variant, work) * pool_bytes(kernel, work));
}

static Variant vary(const Demand *d) {
    int64_t for_whole_row = power_of_two_up(divide_up(d->work->along, WARP));
    int usual = USUAL.items * 64 / candidate_bits(d->kernel);
    int width = vector_width(d, d->work->aligned.all, d->work->along);
    return tiled_variant(d, width, (Sizes){.block = USUAL.block, .items = (int)MIN(for_whole_row, usual)});
}

static void lay_out_lists(Layout *l) {
    const Workload *work = l->work;
    int64_t warps = working_warps(l->kernel, l->variant, work);
    int64_t tile = (int64_t)WARP * l->variant.width * l->variant.depth;
    int64_t worthwhile = work->along / MAX(TILES_WORTH_A_PART * tile, LISTS_WORTH_A_PART * work->bins);
    int64_t parts = MAX(MIN(l->wave * warps / work->outer, worthwhile), 1);
    Listing listing = cut_into_lists(work->outer, work->along, work->bins, parts, tile);
    listing.merged_log2 = MAX(log2_up(CANDIDATES_TO_MERGE / work->bins), 1);
    give_arguments(l, &(ShortlistArguments){listing, pool_capacity(work->bins), warps});
    l->geometry->common.units = divide_up(work->outer * listing.parts, warps);
    l->geometry->launches = listing_launches(&listing);
    l->geometry->scratch_bytes = listing_bytes(l->kernel, &listing);
}

static void estimate(const Specialized *kernel, Variant variant, Resources *resources) {
    resources->registers += variant.width * variant.depth * candidate_bits(kernel) / 64;
}

const FormRules GPU_SHORTLIST = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_SHORTLIST),
    .vary = vary,
    .lay_out = lay_out_lists,
    .own_words = OWN_WORDS(ShortlistArguments),
    .dynamic_shared = dynamic_shared,
    .estimate = estimate,
};

// --- A thread for each row

static bool suits_threads(const Demand *d) {
    const Workload *work = d->work;
    bool are_enough = work->along <= WARP || work->outer >= ROWS_A_COLUMN * work->along;
    return work->bins <= LONGEST_LIST_OF_A_THREAD && work->along <= LONGEST_ROW_OF_A_THREAD && are_enough;
}

static Variant vary_threads(const Demand *d) {
    Variant variant = tiled_variant(d, vector_width(d, d->work->aligned.all, d->work->along), USUAL_FOR_THREADS);
    variant.kept = (int)power_of_two_up(d->work->bins);
    return variant;
}

static void lay_out_threads(Layout *l) {
    l->geometry->common.units = divide_up(l->work->outer, l->variant.block);
    give_arguments(l, &(ThreadListArguments){l->work->bins});
}

const FormRules GPU_THREAD_LISTS = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_SHORTLIST),
    .suits = suits_threads,
    .vary = vary_threads,
    .lay_out = lay_out_threads,
    .own_words = OWN_WORDS(ThreadListArguments),
};
