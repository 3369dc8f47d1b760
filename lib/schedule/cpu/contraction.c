#include "schedule/cpu/contraction.h"

#include "plan/contraction.h"
#include "schedule/cpu/policy.h"

enum {
    // A patch of products is 6 by two vectors, or by one for each part of complex numbers, which with its operands
    // fills the 16 registers.
    PRODUCT_PATCH = 6,
    PRODUCT_STEP = 256,
    // Any other is a few terms of a few rows, for as long as their values can stay in registers.
    LIGHT_PATCH = 3,
    LIGHT_TERMS = 4,
    LIGHT_COST = 12,
    MODERATE_COST = 48,
    OTHER_STEP = 128,

    FEW_LANES = 16,
    LANE_MULTIPLE = 32, // which the widest patch divides
    TALLEST_BLOCK = 8 * BAND,
    UNITS_A_THREAD = 4,
    MOST_SCRATCH = 48 << 20,
    FEW_RESULTS = 1 << 14, // too few to keep all threads busy, unless their depth is split
    SHORTEST_SPLIT = 4096,
};

bool multiplies_vectors(const Specialized *kernel) {
    return kernel->kernel->contraction->terms == TERMS_PLAIN_PRODUCTS;
}

static bool multiplies_singles(const Specialized *kernel) {
    for (Side side = LEFT; side < SIDES; side++) {
        Scalar type = kernel->code.operands[side]->results.items[0]->type;
        if (type != F32 && !scalar_is_half(type)) return false;
    }
    return multiplies_vectors(kernel) && may_add_in_singles(kernel);
}

static int count_values(const Specialized *kernel, Side side) {
    return kernel->code.operands[side]->results.count;
}

// `depth` is how many terms a patch takes at once. Only the side across has a width, which is a block's at most.
static Variant vary(const Demand *d) {
    const Specialized *kernel = d->kernel;
    Side across = d->work->columns < FEW_LANES && d->work->rows > d->work->columns ? LEFT : RIGHT;
    Side down = other_side(across);
    int weight = kernel->cost * kernel->code.fold->count * count_values(kernel, down);
    Variant variant = cpu_variant(1);
    Blocking *blocking = &variant.blocking;
    blocking->in_singles = multiplies_singles(kernel);
    blocking->widths[across] = ACROSS_BYTES / element_bytes(variant);
    if (multiplies_vectors(kernel)) {
        blocking->step = PRODUCT_STEP / count_values(kernel, across);
        blocking->patch[down] = PRODUCT_PATCH;
        return variant;
    }
    blocking->step = OTHER_STEP;
    blocking->patch[down] = weight <= LIGHT_COST ? LIGHT_PATCH : 1;
    variant.depth = weight <= MODERATE_COST ? LIGHT_TERMS : 1;
    return variant;
}

static CpuSplitting split_depth(const Workload *work) {
    int64_t results = work->batches * work->rows * work->columns;
    int64_t splits = results <= FEW_RESULTS ? clamp(work->along / SHORTEST_SPLIT, 1, MAX_SPLITS) : 1;
    return (CpuSplitting){splits, divide_up(work->along, splits), results, .parts = splits > 1 ? splits * results : 0};
}

// Blocks of about `most` by `most_across` that are all much the same size.
static void cut_into_blocks(const Layout *l, CpuContractionArguments *a, int64_t most, int64_t most_across) {
    const Specialized *kernel = l->kernel;
    Side across = side_across(l->variant);
    Side down = other_side(across);
    for (Side side = LEFT; side < SIDES; side++) {
        int64_t even = divide_up(a->counts[side], divide_up(a->counts[side], side == across ? most_across : most));
        a->block[side] = round_up(even, side == across ? LANE_MULTIPLE : l->variant.blocking.patch[down]);
        a->blocks[side] = divide_up(a->counts[side], a->block[side]);
    }
    a->totals = a->block[down] * padded(a->block[across], sizeof(double));
    a->words_a_part = a->totals * kernel->code.fold->count +
                      count_values(kernel, across) * across_plane_words(l->variant) +
                      count_values(kernel, down) * band_plane_words(l->variant);
    l->geometry->common.units = l->work->batches * a->blocks[LEFT] * a->blocks[RIGHT] * a->splitting.splits;
}

// Larger blocks pack each operand fewer times. No result depends on their size, so that may follow the threads.
static void lay_out_blocks(Layout *l) {
    const Workload *work = l->work;
    int threads = l->target->threads;
    CpuContractionArguments a = {split_depth(work), .counts = {work->rows, work->columns}};
    int64_t most = TALLEST_BLOCK;
    int64_t most_across = l->variant.blocking.widths[side_across(l->variant)];
    int64_t fitting;
    for (;; most /= 2) {
        cut_into_blocks(l, &a, most, MIN(most_across, 4 * most));
        fitting = MAX(MOST_SCRATCH / (a.words_a_part * (int64_t)sizeof(uint64_t)), 1);
        bool is_shared_well = l->geometry->common.units >= UNITS_A_THREAD * (threads - 1) && fitting >= threads;
        if (is_shared_well || most <= BAND / 4) break;
    }
    a.tasks = MIN(l->geometry->common.units, MIN(fitting, UNITS_A_THREAD * threads));
    a.first_part = round_up(a.splitting.parts * l->kernel->code.fold->count, LINE_BYTES / sizeof(uint64_t));
    l->geometry->scratch_bytes = (size_t)(a.first_part + a.tasks * a.words_a_part) * sizeof(uint64_t);
    add_launch(l, a.tasks);
    if (a.splitting.splits > 1) add_launch(l, divide_up(a.splitting.results, FINISHED_TOGETHER));
    give_arguments(l, &a);
}

const FormRules CPU_CONTRACTION = {
    .patterns = ONLY(PATTERN_CONTRACTION),
    .vary = vary,
    .lay_out = lay_out_blocks,
    .own_words = OWN_WORDS(CpuContractionArguments),
};
