#include "schedule/gpu/members.h"

#include "schedule/gpu/crew.h"
#include "schedule/gpu/policy.h"

enum {
    UNROLLED_COST = 600, // of a thread's items on the chip, in machine instructions
    ROUNDS_OF_A_LONG_SHARE = 8,
    FEWEST_ACROSS = 8, // columns
    FEWEST_DOWN = 32,  // rows that make up for two barriers
    STEPS_A_LANE = 4,  // along a row; with more, the lanes of a warp would meet in few banks of shared memory
};

// --- One element

static bool suits_single(const Demand *d) {
    return d->kernel->member && is_single_map(d->kernel->kernel) && !d->work->by_owner;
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

// --- Shares

static bool suits_shares(const Demand *d) {
    return d->kernel->member && d->work->has_shares;
}

static int64_t share_for(const Specialized *kernel, const Workload *work) {
    return block_share(shared_out(kernel->kernel, work), work->by_owner ? (Crew){.blocks = 1} : work->crew);
}

// The threads that fold one row or column together.
static int lanes_for_line(const Demand *d, int64_t share) {
    int threads = d->work->crew.threads;
    int64_t to_fill_block = power_of_two_down(threads / share);
    int64_t fewest = has_inner_axes(d->kernel) ? 1 : MIN(power_of_two_down(d->work->along / STEPS_A_LANE), WARP);
    return (int)MIN(MAX(to_fill_block, fewest), power_of_two_up(d->work->along));
}

// In a cluster, lanes that go down a column each send a message of their own. Threads that lie across the columns share
// them, but have to pass their totals through shared memory.
static bool had_better_lie_across(const Demand *d, int lanes) {
    if (!has_inner_axes(d->kernel) || !crew_is_cluster(d->work->crew) || d->work->inner < FEWEST_ACROSS) return false;
    return lanes > 1 && d->work->crew.threads / lanes >= FEWEST_ACROSS && d->work->along >= FEWEST_DOWN;
}

// Where a thread has so few positions that it needs no loop, its offsets are the same in every pass, and LLVM works
// them out before the first.
static Variant vary_shares(const Demand *d) {
    const Kernel *kernel = d->kernel->kernel;
    int threads = d->work->crew.threads;
    int64_t share = share_for(d->kernel, d->work);
    int lanes = folds_lines(kernel) ? lanes_for_line(d, share) : 0;
    int64_t items = MAX(lanes ? divide_up(d->work->along, lanes) : divide_up(share, threads), 1);
    if (kernel->pattern == PATTERN_SCAN) return (Variant){.block = threads, .width = 1, .depth = (int)items};
    bool takes_one = d->kernel->has_loops || d->work->by_owner || d->work->is_one_of_many;
    int64_t most = takes_one ? 1 : clamp(UNROLLED_COST / MAX(d->kernel->cost, 1), 1, USUAL_ITEMS);
    int64_t rounds = divide_up(items, most);
    return (Variant){.block = threads,
                     .width = 1,
                     .depth = (int)divide_up(items, rounds),
                     .has_unit_loop = rounds > 1 || d->work->is_one_of_many,
                     .lines = lanes ? threads / lanes : 0,
                     .by_owner = d->work->by_owner,
                     .lies_across = had_better_lie_across(d, lanes),
                     .has_long_shares = rounds >= ROUNDS_OF_A_LONG_SHARE && !takes_one};
}

static void lay_out_shares(Layout *l) {
    l->geometry->common.units = l->wave;
    give_arguments(l, &(ShareArguments){shared_out(l->kernel->kernel, l->work), share_for(l->kernel, l->work)});
}

static void estimate_shares(UNUSED const Specialized *kernel, Variant variant, Resources *resources) {
    if (variant.lies_across) resources->static_shared += turning_bytes(variant);
}

const FormRules GPU_SHARES = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_MAP) | ONLY(PATTERN_REDUCE) | ONLY(PATTERN_SCAN),
    .suits = suits_shares,
    .vary = vary_shares,
    .lay_out = lay_out_shares,
    .own_words = OWN_WORDS(ShareArguments),
    .launches_when_empty = true,
    .estimate = estimate_shares,
};

// --- Sweeps

static bool suits_sweep(const Demand *d) {
    return d->kernel->member && is_sweep(d->kernel->kernel);
}

// A thread takes several items only once every multiprocessor of its crew has a block.
static Variant vary_sweep(const Demand *d) {
    int64_t positions = work_positions(d->work);
    int width = vector_width(d, d->work->aligned.all, positions);
    int blocks = crew_is_grid(d->work->crew) ? d->target->chip.multiprocessors : d->work->crew.blocks;
    int64_t threads = (int64_t)d->sizes.block * blocks;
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
