#include "schedule/gpu/reduce.h"

#include "schedule/gpu/policy.h"

static const Sizes USUAL_FOR_ROWS = {.block = 256, .items = 16};
static const Sizes FOR_ONE_LONG_ROW = {.block = MAX_BLOCK, .items = 32};
static const Sizes USUAL_FOR_COLUMNS = {.block = 512, .items = 16};
static const Sizes FOR_MEDIUM_COLUMNS = {.block = 512, .items = 1};
static const Sizes USUAL_FOR_RESIDENT = {.block = 256, .items = 16};

enum {
    MOST_WAVES = 16,
    LONG_ROW = 8 * LARGE_COUNT,
    LANES_FOR_A_SHORT_ROW = 4,
    TILES_WORTH_A_LANE = 8,        // down a column
    LEAST_ROWS_A_SPLIT = 2,        // for each thread
    VECTORS_IN_FLIGHT = 4,         // at least, however narrow their elements
    WORDS_FOR_COLUMN_VECTORS = 4,  // of a fold; a wider one takes a column a thread
    WORDS_OF_A_COLUMN_VECTOR = 32, // of its totals
    BLOCK_WITH_ALL_REGISTERS = 256,
    SHORT_RESIDENT_ROW = 64,
    ITEMS_OF_A_SHORT_ROW = 4,
};

// What a block would fold if it had a group to itself.
typedef struct {
    int64_t groups, results;
    int64_t steps, lanes; // that share those
    int64_t least_steps;  // that are worth a lane
} Folding;

// Groups too few to fill the GPU are each split among several blocks.
static Splitting split_groups(Layout *l, Folding f) {
    int64_t splits = 1;
    if (f.groups <= TICKET_COUNT) {
        int64_t worthwhile = f.steps / (f.lanes * f.least_steps);
        splits = clamp(MIN(l->wave / f.groups, worthwhile), 1, MAX_GRID);
    }
    int64_t parts = splits > 1 ? splits * f.results : 0;
    l->geometry->common.units = f.groups * splits;
    l->geometry->scratch_bytes = table_bytes(l->kernel->code.fold, parts);
    l->most_waves = MOST_WAVES;
    return (Splitting){f.groups, splits, divide_up(f.steps, splits * f.lanes), parts};
}

// --- Rows

// It does a little better in fewer and larger tiles.
static bool is_one_long_light_row(const Demand *d, int width) {
    bool is_light = d->kernel->code.fold->count == 1 && d->kernel->cost <= LIGHT_COST;
    return d->work->outer == 1 && d->work->along >= LONG_ROW && width == 4 && is_light;
}

static Variant vary_rows(const Demand *d) {
    bool has_several_rows = d->kernel->kernel->axes.first > 0;
    int width = vector_width(d, d->work->aligned.all, has_several_rows ? d->work->along : 0);
    Sizes usual = is_one_long_light_row(d, width) ? FOR_ONE_LONG_ROW : USUAL_FOR_ROWS;
    usual.items = MAX(usual.items, VECTORS_IN_FLIGHT * width);
    Variant variant = tiled_variant(d, width, usual);
    variant.has_unit_loop = true;
    return variant;
}

static int64_t lanes_along_row(const Layout *l, int64_t vectors) {
    const Workload *work = l->work;
    int64_t block = l->variant.block;
    int64_t enough = power_of_two_up(vectors);
    // However short the row, a lane had better have a vector's worth of it to wait for.
    int64_t full_vectors = power_of_two_down(work->along * widest_element(l->kernel) / VECTOR_BYTES);
    int64_t fewest = MIN(MIN(enough, LANES_FOR_A_SHORT_ROW), full_vectors);
    int64_t with_two_tiles_each = power_of_two_down(vectors / l->variant.depth / 2);
    int64_t lanes = clamp(with_two_tiles_each, fewest, block);
    while (lanes < MIN(block, enough) && work->outer * lanes < l->wave * block) lanes *= 2; // to fill the GPU
    return lanes;
}

static void lay_out_rows(Layout *l) {
    int64_t vectors = l->work->along / l->variant.width;
    int64_t lanes = lanes_along_row(l, vectors);
    Folding folding = {.groups = divide_up(l->work->outer * lanes, l->variant.block),
                       .results = l->work->outer,
                       .steps = vectors,
                       .lanes = lanes,
                       .least_steps = l->variant.depth};
    give_arguments(l, &(RowArguments){log2_up(lanes), vectors, split_groups(l, folding)});
}

const FormRules GPU_ROWS = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_REDUCE),
    .vary = vary_rows,
    .lay_out = lay_out_rows,
    .own_words = OWN_WORDS(RowArguments),
};

// --- Columns

static Variant vary_columns(const Demand *d) {
    int words = fold_words(d->kernel->code.fold);
    int widest = words <= WORDS_FOR_COLUMN_VECTORS ? (int)power_of_two_down(WORDS_OF_A_COLUMN_VECTOR / words) : 1;
    int width = vector_width(d, MIN(d->work->aligned.all, widest), d->work->inner);
    int64_t positions = work_positions(d->work);
    bool is_medium = positions > SMALL_COUNT && positions <= MEDIUM_COUNT;
    Sizes usual = USUAL_FOR_COLUMNS;
    usual.items = MAX(usual.items, VECTORS_IN_FLIGHT * width);
    if (is_medium) usual = FOR_MEDIUM_COLUMNS;
    if (words >= WIDE_FOLD_WORDS) usual.block = BLOCK_WITH_ALL_REGISTERS;
    Variant variant = tiled_variant(d, width, usual);
    variant.has_unit_loop = true;
    return variant;
}

// Threads move from along the fold to across it while each has little to fold and there are columns to spare, and in
// any case until each has something.
static int64_t lanes_across_columns(const Layout *l, int64_t vectors) {
    int64_t block = l->variant.block;
    int64_t along = l->work->along;
    int64_t lanes = MIN(power_of_two_up(l->work->inner / l->variant.width), WARP);
    for (; lanes < block; lanes *= 2) {
        bool has_little = along < block / lanes * TILES_WORTH_A_LANE * l->variant.depth;
        bool has_spare_columns = vectors >= 2 * lanes * l->wave;
        if (!has_little || !has_spare_columns) break;
    }
    while (lanes < block && along < block / lanes) lanes *= 2;
    return lanes;
}

static void lay_out_columns(Layout *l) {
    int64_t columns = l->work->outer * l->work->inner;
    int64_t vectors = columns / l->variant.width;
    int64_t lanes = lanes_across_columns(l, vectors);
    Folding folding = {.groups = divide_up(vectors, lanes),
                       .results = columns,
                       .steps = l->work->along,
                       .lanes = l->variant.block / lanes,
                       .least_steps = LEAST_ROWS_A_SPLIT};
    give_arguments(l, &(ColumnArguments){log2_up(lanes), columns, split_groups(l, folding)});
}

static void estimate_columns(UNUSED const Specialized *kernel, Variant variant, Resources *resources) {
    resources->static_shared = column_exchange_bytes(variant);
}

const FormRules GPU_COLUMNS = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_REDUCE),
    .suits = demand_has_inner_axes,
    .vary = vary_columns,
    .lay_out = lay_out_columns,
    .own_words = OWN_WORDS(ColumnArguments),
    .estimate = estimate_columns,
};

// --- Rows that stay in registers

// A block has to hold a whole row, whatever sizes are asked for. That of a member cannot grow.
static Variant vary_resident(const Demand *d) {
    int64_t along = d->work->along;
    int largest_block = d->kernel->member ? d->sizes.block : MAX_BLOCK;
    bool is_costly = d->kernel->kernel->cost > LIGHT_RESIDENT_COST && along <= LONGEST_COSTLY_RESIDENT_ROW;
    int64_t items = along <= SHORT_RESIDENT_ROW || is_costly ? ITEMS_OF_A_SHORT_ROW : USUAL_FOR_RESIDENT.items;
    if (d->sizes.items) items = power_of_two_up(d->sizes.items);
    items = MAX(items, power_of_two_up(divide_up(along, largest_block)));

    Demand with_items = *d;
    with_items.sizes.items = (int)items;
    Variant variant = tiled_variant(&with_items, vector_width(d, d->work->aligned.all, along), USUAL_FOR_RESIDENT);
    variant.block = (int)MAX(variant.block, power_of_two_up(divide_up(along, items)));
    return variant;
}

static void lay_out_resident(Layout *l) {
    int64_t items = (int64_t)l->variant.width * l->variant.depth;
    int64_t lanes = power_of_two_up(divide_up(l->work->along, items));
    l->geometry->common.units = divide_up(l->work->outer, l->variant.block / lanes);
    give_arguments(l, &(ResidentArguments){log2_up(lanes)});
}

const FormRules GPU_RESIDENT = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_RESIDENT),
    .vary = vary_resident,
    .lay_out = lay_out_resident,
    .own_words = OWN_WORDS(ResidentArguments),
};
