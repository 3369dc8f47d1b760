#include "schedule/gpu/scatter.h"

#include "schedule/bins.h"
#include "schedule/gpu/policy.h"

static const Sizes USUAL_FOR_PRIVATE_BINS = {.block = MAX_BLOCK, .items = 8};
static const Sizes USUAL_FOR_ATOMIC_BINS = {.block = 256, .items = 8};
// A claim of a slot waits for its answer, so a thread had better make only one.
static const Sizes USUAL_FOR_HASHED_BINS = {.block = 256, .items = 1};
static const Sizes USUAL_WITHOUT_VECTORS = {.block = 256, .items = 4};

enum {
    BYTES_FOR_COPIES = 32 << 10,
    UPDATES_WORTH_A_COPY = 4096, // of one bin
};

Scalar private_bin_type(const Specialized *kernel, int scalar) {
    const Fold *fold = kernel->code.fold;
    InstVec results = kernel->code.body->results;
    bool counts = !kernel->general && fold->atomics[scalar] == IR_ADD;
    for (int i = 1 + scalar; i < results.count; i += 1 + fold->count) counts &= ir_within(results.items[i], 0, 1);
    return counts ? U32 : fold->types[scalar];
}

static int64_t bin_bytes(const Specialized *kernel) {
    int64_t bytes = scalar_bytes(private_bin_type(kernel, 0));
    for (int i = 1; i < kernel->code.fold->count; i++) bytes += scalar_bytes(private_bin_type(kernel, i));
    return bytes;
}

// An even count keeps the next scalar's cells aligned.
static int64_t even_bins(int64_t bins) {
    return round_up(bins, 2);
}

static int64_t count_copies(const Specialized *kernel, const Workload *work) {
    int64_t bins = MAX(work->bins, 1);
    int64_t fitting = BYTES_FOR_COPIES / (even_bins(bins) * bin_bytes(kernel));
    int64_t worthwhile = work_positions(work) / bins / UPDATES_WORTH_A_COPY;
    return power_of_two_down(clamp(MIN(fitting, worthwhile), 1, WARP));
}

static int64_t count_cells(const Specialized *kernel, const Workload *work) {
    return even_bins(work->bins) * count_copies(kernel, work);
}

static bool bins_fit(const Demand *d) {
    return scatter_has_fresh_bins(d->kernel) && even_bins(d->work->bins) <= STATIC_SHARED_LIMIT / bin_bytes(d->kernel);
}

static bool moves_vectors(const Specialized *kernel) {
    EACH (buffer, kernel->buffers)
        if (buffer->tiled || buffer->has_runs) return true;
    return false;
}

// Neighbouring positions often have neighbouring bins, as the corners around a particle do. If those positions are in
// neighbouring lanes, their atomics reach memory as one request.
static Variant tiles_for(const Demand *d) {
    int width = vector_width(d, d->work->aligned.all, 0);
    if (bins_fit(d)) return tiled_variant(d, width, USUAL_FOR_PRIVATE_BINS);
    if (scatter_is_hashed(d->kernel)) return tiled_variant(d, 1, USUAL_FOR_HASHED_BINS);
    if (!moves_vectors(d->kernel)) return tiled_variant(d, 1, USUAL_WITHOUT_VECTORS);
    return tiled_variant(d, width, USUAL_FOR_ATOMIC_BINS);
}

static Variant vary(const Demand *d) {
    Variant variant = tiles_for(d);
    variant.has_unit_loop = true;
    return variant;
}

static void lay_out_tiles(Layout *l) {
    int64_t positions = work_positions(l->work);
    l->geometry->common.units = count_tiles(l->variant, positions);
    l->most_waves = 1; // each block ends by emptying its bins
    give_arguments(l, &(ScatterArguments){.whole_tiles = count_whole_tiles(l->variant, positions),
                                          .bins = l->work->bins,
                                          .copies_log2 = log2_up(count_copies(l->kernel, l->work)),
                                          .cells = count_cells(l->kernel, l->work)});
}

static int private_bytes(const Specialized *kernel, UNUSED Variant variant, const Workload *work) {
    return (int)(count_cells(kernel, work) * bin_bytes(kernel));
}

const FormRules GPU_PRIVATE_BINS = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_SCATTER),
    .suits = bins_fit,
    .vary = vary,
    .lay_out = lay_out_tiles,
    .own_words = OWN_WORDS(ScatterArguments),
    .dynamic_shared = private_bytes,
};

const FormRules GPU_ATOMIC_BINS = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_SCATTER),
    .vary = vary,
    .lay_out = lay_out_tiles,
    .own_words = OWN_WORDS(ScatterArguments),
};
