#include "schedule/gpu/scatter.h"

#include "schedule/bins.h"
#include "schedule/gpu/policy.h"

static const Sizes USUAL_FOR_PRIVATE_BINS = {.block = MAX_BLOCK, .items = 8};
static const Sizes USUAL_FOR_ROW_BINS = {.block = 256, .items = 8};
static const Sizes USUAL_FOR_ATOMIC_BINS = {.block = 256, .items = 8};
// A claim of a slot waits for its answer, so a thread had better make only one.
static const Sizes USUAL_FOR_HASHED_BINS = {.block = 256, .items = 1};
static const Sizes USUAL_WITHOUT_VECTORS = {.block = 256, .items = 4};

enum {
    BYTES_FOR_COPIES = 32 << 10,
    UPDATES_WORTH_A_COPY = 4096,        // of one bin
    UPDATES_WORTH_A_COPY_OF_A_ROW = 16, // in one unit
    FEWEST_ROW_UNITS = 1024,            // that fill a GPU
    LONGEST_ROW_UNIT = 1 << 15,         // positions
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

// --- Rows with bins of their own

static Variant vary_rows(const Demand *d) {
    Variant variant = tiled_variant(d, vector_width(d, d->work->aligned.all, 0), USUAL_FOR_ROW_BINS);
    variant.has_unit_loop = true;
    return variant;
}

// A unit is as long as its rows' bins fit. It has no tiles if not even one's do.
static RowScatterArguments cut_by_rows(const Specialized *kernel, Variant variant, const Workload *work) {
    int64_t positions = work_positions(work);
    RowScatterArguments cut = {.whole_tiles = count_whole_tiles(variant, positions),
                               .tiles = count_tiles(variant, positions),
                               .row_length = positions / work->bin_rows,
                               .bins_a_row = work->bins / work->bin_rows};
    int64_t fitting_cells = BYTES_FOR_COPIES / bin_bytes(kernel);
    int64_t whole_rows = fitting_cells / even_bins(cut.bins_a_row) - 1; // since a unit may start in the middle of one
    int64_t longest = clamp(positions / FEWEST_ROW_UNITS, tile_size(variant), LONGEST_ROW_UNIT);
    cut.tiles_a_unit = clamp(whole_rows * MIN(cut.row_length, longest), 0, longest) / tile_size(variant);
    int64_t length = cut.tiles_a_unit * tile_size(variant);
    cut.bins = (divide_up(length, cut.row_length) + 1) * cut.bins_a_row;
    int64_t worthwhile = length / cut.bins / UPDATES_WORTH_A_COPY_OF_A_ROW;
    cut.copies_log2 = log2_up(power_of_two_down(clamp(MIN(fitting_cells / even_bins(cut.bins), worthwhile), 1, WARP)));
    cut.cells = even_bins(cut.bins) << cut.copies_log2;
    return cut;
}

// Clearing and merging a bin costs as much as an update in device memory.
static bool suits_rows(const Demand *d) {
    const Workload *work = d->work;
    bool has_rows = work->bin_rows > 1 && work->bins > 0 && work_positions(work) > 0;
    if (!has_rows || d->kernel->member || !scatter_has_fresh_bins(d->kernel)) return false;
    const Code *code = &d->kernel->code;
    Variant variant = vary_rows(d);
    RowScatterArguments cut = cut_by_rows(d->kernel, variant, work);
    int64_t updates = cut.tiles_a_unit * tile_size(variant) * (code->body->results.count / (1 + code->fold->count));
    return updates > cut.bins;
}

static void lay_out_rows(Layout *l) {
    RowScatterArguments arguments = cut_by_rows(l->kernel, l->variant, l->work);
    l->geometry->common.units = divide_up(arguments.tiles, MAX(arguments.tiles_a_unit, 1));
    give_arguments(l, &arguments);
}

static int bytes_for_rows(const Specialized *kernel, Variant variant, const Workload *work) {
    return (int)(cut_by_rows(kernel, variant, work).cells * bin_bytes(kernel));
}

const FormRules GPU_ROW_BINS = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_SCATTER),
    .suits = suits_rows,
    .vary = vary_rows,
    .lay_out = lay_out_rows,
    .own_words = OWN_WORDS(RowScatterArguments),
    .dynamic_shared = bytes_for_rows,
};
