#include "schedule/gpu/scan.h"

#include "schedule/gpu/policy.h"

// A look-back wants few tiles while they all start at once, and at best only one.
static const Sizes FOR_A_SHORT_SCAN = {.block = MAX_BLOCK, .items = 4};
static const Sizes USUAL_FOR_SELECTS = {.block = 512, .items = 16};
static const Sizes FOR_A_LARGE_SELECT = {.block = 256, .items = 16};
static const Sizes FOR_A_LARGE_LIGHT_SELECT = {.block = 128, .items = 32};
static const Sizes USUAL_FOR_COLUMNS = {.block = 256, .items = 16};

enum {
    USUAL_BLOCK = 512,
    USUAL_THREAD_BYTES = 128,
    MOST_ITEMS = 32,
    LIGHT_SELECT_COST = 64, // of an item, most of which is its part in the ballots
    WIDEST_SHORT_SCAN = 16, // bytes an item
    WIDE_INNER = 16,        // neighbouring columns that make whole requests to memory
    MANY_COLUMNS = 8192,    // enough to keep a GPU busy with one thread each
    FEWEST_SPLITS = 4,      // of a column: they cost a second read, so they have to multiply the threads
};

// --- One sequence

bool scan_tallies(const Specialized *kernel) {
    EACH (fold, kernel->code.collectives)
        if ((*fold)->tallies) return true;
    return false;
}

// A flag is a predicate, and a tally a bit of a ballot.
int scan_item_bytes(const Specialized *kernel) {
    int bytes = widest_element(kernel);
    EACH (collective, kernel->code.collectives) {
        const Fold *fold = *collective;
        bool has_flag = fold->types[fold->count - 1] == BOOL;
        if (!fold->tallies) bytes = MAX(bytes, 4 * (fold_words(fold) - has_flag));
    }
    return bytes;
}

static Sizes usual_sizes(const Specialized *kernel, int64_t positions) {
    if (positions <= SMALL_COUNT && scan_item_bytes(kernel) <= WIDEST_SHORT_SCAN) return FOR_A_SHORT_SCAN;
    if (scan_tallies(kernel)) return positions > LARGE_COUNT ? FOR_A_LARGE_SELECT : USUAL_FOR_SELECTS;
    int64_t items = clamp(USUAL_THREAD_BYTES / scan_item_bytes(kernel), 1, MOST_ITEMS);
    return (Sizes){.block = USUAL_BLOCK, .items = (int)power_of_two_down(items)};
}

// Its items hold a register each while the tile looks back, so a thread can have many, and keep many loads in flight.
static bool is_light_select(const Specialized *kernel) {
    int loaded_bytes = 0;
    EACH (buffer, kernel->buffers) loaded_bytes += buffer->written ? 0 : scalar_bytes(buffer->type);
    bool only_selects = scan_tallies(kernel) && kernel->code.collectives.count == 1 && !kernel->code.fold;
    return only_selects && loaded_bytes <= 4 && kernel->cost <= LIGHT_SELECT_COST && !kernel->has_loops;
}

// Vectors save a scan more than their loads, so it keeps them even if it has to load each element alone.
static Variant vary_sequence(const Demand *d) {
    bool has_vectors = !has_inner_axes(d->kernel) && !scan_tallies(d->kernel);
    int width = has_vectors ? vector_width(d, d->work->aligned.stores, 0) : 1;
    bool is_light = work_positions(d->work) > LARGE_COUNT && is_light_select(d->kernel);
    Sizes usual = is_light ? FOR_A_LARGE_LIGHT_SELECT : usual_sizes(d->kernel, work_positions(d->work));
    Variant variant = tiled_variant(d, width, usual);
    if (is_light && !d->sizes.items) variant.depth = usual.items;
    variant.has_unit_loop |= folds_in_any_order(&d->kernel->code);
    return variant;
}

static void lay_out_sequence(Layout *l) {
    const Code *code = &l->kernel->code;
    int64_t positions = work_positions(l->work);
    int64_t tiles = MAX(count_tiles(l->variant, positions), 1);
    l->geometry->common.units = tiles;
    ScanArguments arguments = {count_whole_tiles(l->variant, positions), .room = l->work->room};
    int64_t words = after_final_parts(code, l->geometry->common.units);
    for (int i = 0; i < code->collectives.count; i++) {
        arguments.states[i] = words;
        words += tiles * fold_words(code->collectives.items[i]); // each 32 bits share a word with a tag
    }
    give_arguments(l, &arguments);
    l->geometry->scratch_bytes = (size_t)words * sizeof(uint64_t);
    l->geometry->zero_scratch = tiles > 1; // a lone tile looks back at nothing
    if (folds_in_any_order(code)) l->most_waves = 1;
}

static int least_resident(const Chip *chip, const Specialized *kernel, Variant variant) {
    return resident_waiting_blocks(chip, kernel, variant, scan_item_bytes(kernel) / 4 + scan_tallies(kernel));
}

const FormRules GPU_SCAN = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_SCAN),
    .vary = vary_sequence,
    .lay_out = lay_out_sequence,
    .own_words = OWN_WORDS(ScanArguments),
    .zeroes_scratch = true,
    .least_resident = least_resident,
};

// --- Columns side by side

// It also takes any sequential scan that is too wide to be staged, even along rows.
static bool suits_columns(const Demand *d) {
    const Workload *work = d->work;
    if (code_is_sequential(&d->kernel->code)) return work_positions(work) > 0;
    if (!has_inner_axes(d->kernel) || !work->outer) return false;
    return work->inner >= WIDE_INNER || work->outer * work->inner >= MANY_COLUMNS;
}

static Variant vary_columns(const Demand *d) {
    return tiled_variant(d, 1, USUAL_FOR_COLUMNS);
}

// Each part folds the totals of all before it, so there are no more of them than each has rows.
static int64_t count_splits(const Layout *l, int64_t columns) {
    int64_t to_fill_gpu = l->wave * l->variant.block / columns;
    int64_t root_of_rows = INT64_C(1) << (log2_up(l->work->along) / 2);
    int64_t splits = MIN(to_fill_gpu, root_of_rows);
    return splits < FEWEST_SPLITS || code_is_sequential(&l->kernel->code) ? 1 : splits;
}

static void lay_out_columns(Layout *l) {
    const Code *code = &l->kernel->code;
    int64_t columns = l->work->outer * l->work->inner;
    int64_t splits = count_splits(l, columns);
    int totalling_launches = splits > 1 ? code->collectives.count : 0;
    ColumnScanArguments arguments = {.columns = columns,
                                     .splits = splits,
                                     .rows_a_split = divide_up(l->work->along, splits),
                                     .parts = columns * splits,
                                     .skipped_launches = code->collectives.count - totalling_launches};
    l->geometry->common.units = divide_up(arguments.parts, l->variant.block);
    int64_t words = after_final_parts(code, l->geometry->common.units);
    for (int i = 0; i < totalling_launches; i++) {
        arguments.totals[i] = words;
        words += arguments.parts * code->collectives.items[i]->count;
    }
    give_arguments(l, &arguments);
    l->geometry->scratch_bytes = (size_t)words * sizeof(uint64_t);
    l->geometry->launches = totalling_launches + 1;
}

const FormRules GPU_COLUMN_SCAN = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_SCAN),
    .suits = suits_columns,
    .vary = vary_columns,
    .lay_out = lay_out_columns,
    .own_words = OWN_WORDS(ColumnScanArguments),
};
