// The policy for GPUs. Its constants come from the sweep in docs/performance.md.
#include "schedule/geometry.h"

#include "schedule/tiling.h"
#include "support/basics.h"

enum {
    UNROLLED_COST = 1024, // machine instructions that one thread's items may add up to
    PRIVATE_BIN_BYTES = 32 << 10,
    WIDE_INNER = 16,          // neighbouring columns that make whole requests to memory
    MANY_COLUMNS = 8192,      // enough to keep a GPU busy with one thread each
    STAGING_BYTES = 28 << 10, // of a partition
    SMALL_COUNT = 8192,
    MEDIUM_COUNT = 1 << 20,
    LARGE_COUNT = 1 << 23,
    LIGHT_COST = 32,
    SPARE_REGISTERS = 24,
    ANY_WAVES = MAX_GRID,
};

const char *const FORM_NAMES[] = {
    "tiles",        "rows",        "columns",         "resident rows",      "look-back scan",   "column scan",
    "private bins", "shared bins", "radix partition", "tiles in registers", "cooperative loop", "registers",
    "one sweep"};

bool variant_equal(Variant a, Variant b) {
    return a.form == b.form && a.block == b.block && a.width == b.width && a.depth == b.depth &&
           a.strides == b.strides && a.unaligned == b.unaligned && a.alternates == b.alternates && a.snug == b.snug &&
           !memcmp(a.patch, b.patch, sizeof a.patch) && !memcmp(a.threads, b.threads, sizeof a.threads);
}

void variant_print(Text *text, Variant variant) {
    text_add(text, " %d %d %d %d %d %d %d %u", variant.form, variant.block, variant.width, variant.depth,
             variant.strides, variant.unaligned, variant.alternates, variant.snug);
    for (int axis = 0; axis < TILE_AXES; axis++) text_add(text, " %dx%d", variant.threads[axis], variant.patch[axis]);
    text_add(text, "\n");
}

int fold_words(const Fold *fold) {
    int words = 0;
    for (int i = 0; i < fold->count; i++) words += scalar_bytes(fold->types[i]) == 8 ? 2 : 1;
    return words;
}

Scalar private_bin_type(const Specialized *kernel, int scalar) {
    const Fold *fold = kernel->code.fold;
    InstVec results = kernel->code.body->results;
    bool small = !kernel->general && fold->atomics[scalar] == IR_ADD;
    for (int i = 1 + scalar; i < results.count; i += 1 + fold->count) small &= ir_within(results.items[i], 0, 1);
    return small ? U32 : fold->types[scalar];
}

static int64_t bin_bytes(const Specialized *kernel) {
    int64_t bytes = scalar_bytes(private_bin_type(kernel, 0));
    for (int i = 1; i < kernel->code.fold->count; i++) bytes += scalar_bytes(private_bin_type(kernel, i));
    return bytes;
}

// Copies of each bin keep the lanes of a warp from queueing for one word.
static int64_t bin_copies(const Specialized *kernel, const Workload *work) {
    int64_t room = PRIVATE_BIN_BYTES / (round_up(MAX(work->bins, 1), 2) * bin_bytes(kernel));
    int64_t worth = work->outer * work->along / MAX(work->bins, 1) / 4096;
    return power_of_two_down(clamp(MIN(room, worth), 1, WARP));
}

int variant_dynamic_shared(const Specialized *kernel, Variant variant, const Workload *work) {
    if (variant.form == FORM_TRIP) return exchange_bytes(kernel->code.trip, variant) * (1 + variant.alternates);
    if (variant.form != FORM_PRIVATE_BINS) return 0;
    return (int)(round_up(work->bins, 2) * bin_copies(kernel, work) * bin_bytes(kernel));
}

// --- Variants

static bool scans_side_by_side(const Workload *work) {
    return work->outer && (work->inner >= WIDE_INNER || work->outer * work->inner >= MANY_COLUMNS);
}

static Form choose_form(const Specialized *kernel, const Workload *work) {
    if (kernel->member && is_single_map(kernel->kernel)) return FORM_SINGLE;
    if (kernel->member && is_sweep(kernel->kernel)) return FORM_SWEEP;
    switch (kernel->kernel->pattern) {
    case PATTERN_REDUCE: return has_inner_axes(kernel) ? FORM_COLUMNS : FORM_ROWS;
    case PATTERN_RESIDENT: return FORM_RESIDENT;
    case PATTERN_SCAN: return has_inner_axes(kernel) && scans_side_by_side(work) ? FORM_SCAN_COLUMNS : FORM_SCAN;
    case PATTERN_SCATTER:
        return round_up(work->bins, 2) <= STATIC_SHARED_LIMIT / bin_bytes(kernel) ? FORM_PRIVATE_BINS
                                                                                  : FORM_SHARED_BINS;
    case PATTERN_PARTITION: return FORM_PARTITION;
    default: return FORM_TILES;
    }
}

int nearest_block(Pattern pattern, int wanted) {
    if (pattern == PATTERN_PARTITION) return (int)clamp(round_up(wanted, WARP), RADIX, 2 * RADIX);
    if (pattern == PATTERN_MAP || pattern == PATTERN_SCATTER) return MIN(wanted, MAX_BLOCK);
    return (int)clamp(power_of_two_up(wanted), WARP, MAX_BLOCK);
}

int widest_result(const Specialized *kernel) {
    int bytes = 1;
    EACH (result, kernel->code.body->results) bytes = MAX(bytes, scalar_bytes((*result)->type));
    return bytes;
}

static int widest_element(const Specialized *kernel) {
    int bytes = 0;
    EACH (buffer, kernel->buffers)
        if (buffer->tiled) bytes = MAX(bytes, scalar_bytes(buffer->type));
    return bytes ? bytes : 4;
}

// Bytes of registers that one item keeps across the collectives of a scan.
static int scan_bytes(const Specialized *kernel) {
    int bytes = widest_element(kernel);
    EACH (fold, kernel->code.collectives)
        if (!(*fold)->tallies)
            bytes = MAX(
                bytes, 4 * (fold_words(*fold) - ((*fold)->types[(*fold)->count - 1] == BOOL))); // a flag is a predicate
    return bytes;
}

static bool tallies(const Specialized *kernel) {
    EACH (fold, kernel->code.collectives)
        if ((*fold)->tallies) return true;
    return false;
}

// A vector may not straddle two rows, or two runs of columns.
static int choose_width(const Specialized *kernel, Form form, const Workload *work) {
    // A scan saves more by its vectors than their loads, so it keeps them even if it has to load each element alone.
    int width =
        MIN(VECTOR_BYTES / widest_element(kernel), form == FORM_SCAN ? work->aligned.stores : work->aligned.all);
    int64_t run = 0;
    if (form == FORM_RESIDENT || (form == FORM_ROWS && kernel->kernel->axes.first > 0)) run = work->along;
    if (form == FORM_COLUMNS) run = work->inner;
    if (form == FORM_SWEEP) run = work->outer * work->along;
    // Neighbours are loaded one by one, so neighbouring lanes had better want neighbouring ones.
    if (kernel->code.interior || (kernel->member && shape_is_single(&kernel->kernel->domain))) return 1;
    if (form == FORM_COLUMNS) width = MIN(width, fold_words(kernel->code.fold) <= 4 ? 4 : 1);
    if (form == FORM_PARTITION || form == FORM_SCAN_COLUMNS ||
        (form == FORM_SCAN && (has_inner_axes(kernel) || tallies(kernel))))
        return 1;
    while (run % width) width /= 2;
    return width;
}

// A look-back wants few tiles while they all start at once, and at best only one.
static Sizes usual_scan_sizes(const Specialized *kernel, int64_t count) {
    int items = tallies(kernel) ? 16 : (int)power_of_two_down(clamp(128 / scan_bytes(kernel), 1, 32));
    if (count <= SMALL_COUNT && scan_bytes(kernel) <= 16) return (Sizes){.block = MAX_BLOCK, .items = 4};
    return tallies(kernel) && count > LARGE_COUNT ? (Sizes){.block = 256, .items = 20}
                                                  : (Sizes){.block = 512, .items = items};
}

static Sizes usual_sizes(const Chip *chip, const Specialized *kernel, Variant variant, const Workload *work) {
    int64_t count = work->outer * work->along * work->inner;
    bool wide = widest_result(kernel) == 8 || kernel->code.sinks.count > 1;
    switch (variant.form) {
    case FORM_TILES:
        // Costly elements too few to fill the GPU are better spread over it than loaded in vectors.
        if (count <= SMALL_COUNT && kernel->cost > LIGHT_COST) return (Sizes){.block = 128, .items = 1};
        return (Sizes){.block = 256, .items = MAX(variant.width, 4)};
    case FORM_ROWS:
        // One long row of a light fold does a little better in fewer and larger tiles.
        if (work->outer == 1 && count >= 8 * LARGE_COUNT && variant.width == 4 && kernel->code.fold->count == 1 &&
            kernel->cost <= LIGHT_COST)
            return (Sizes){.block = MAX_BLOCK, .items = 32};
        return (Sizes){.block = 256, .items = 16};
    case FORM_COLUMNS: return (Sizes){.block = 512, .items = count > SMALL_COUNT && count <= MEDIUM_COUNT ? 1 : 16};
    case FORM_SINGLE: return (Sizes){.items = 1};
    case FORM_SWEEP:
        return (Sizes){.items =
                           (int)clamp(power_of_two_up(divide_up(count, (int64_t)MEMBER_BLOCK * chip->multiprocessors)),
                                      1, MAX(variant.width, 4))};
    case FORM_SCAN: return usual_scan_sizes(kernel, count);
    case FORM_PRIVATE_BINS: return (Sizes){.block = MAX_BLOCK, .items = 8};
    case FORM_SHARED_BINS: return (Sizes){.block = 256, .items = 8};
    case FORM_PARTITION:
        if (work->along <= SMALL_COUNT) return (Sizes){.block = 256, .items = 8};
        return wide ? (Sizes){.block = 384, .items = 10} : (Sizes){.block = 512, .items = 14};
    default: return (Sizes){.block = 256, .items = 16};
    }
}

static void size_resident(Variant *variant, const Workload *work, Sizes sizes, int largest_block) {
    int items = work->along <= 64 ? 4 : 16;
    if (sizes.items) items = (int)power_of_two_up(sizes.items);
    items = (int)MAX(items, power_of_two_up(divide_up(work->along, largest_block)));
    variant->width = MIN(variant->width, items);
    variant->depth = items / variant->width;
    variant->block = (int)MAX(variant->block, power_of_two_up(divide_up(work->along, items)));
}

Variant choose_variant(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes) {
    if (!target_is_gpu(target)) return choose_cpu_variant(target, kernel, work);
    Variant variant = {.form = choose_form(kernel, work)};
    // A loop over units costs registers, so the forms that give each unit a block go without where they can.
    bool folds =
        variant.form == FORM_ROWS || variant.form == FORM_COLUMNS || kernel->kernel->pattern == PATTERN_SCATTER;
    variant.strides =
        folds || (variant.form == FORM_SCAN && folds_in_any_order(&kernel->code)) || sizes.grid || kernel->general;
    variant.width = choose_width(kernel, variant.form, work);
    Sizes usual = usual_sizes(&target->chip, kernel, variant, work);
    variant.block = nearest_block(kernel->kernel->pattern, sizes.block ? sizes.block : usual.block);
    if (variant.form == FORM_RESIDENT) {
        size_resident(&variant, work, sizes, kernel->member ? sizes.block : MAX_BLOCK);
        return variant;
    }
    int affordable = kernel->has_loops ? 1 : (int)power_of_two_down(MAX(UNROLLED_COST / MAX(kernel->cost, 1), 1));
    int items = sizes.items ? sizes.items : MIN(usual.items, affordable);
    if (variant.form == FORM_PARTITION) {
        int room = STAGING_BYTES / widest_result(kernel) / variant.block;
        items = (int)clamp(power_of_two_down(work->along / variant.block), 1, MIN(items, room));
    }
    while (items % variant.width) variant.width /= 2;
    variant.depth = items / variant.width;
    variant.unaligned = variant.width > work->aligned.all;
    return variant;
}

// A tile of a look-back waits on others, which only more resident tiles can hide. Left alone, the driver's compiler
// spends registers on values that it could compute again.
int least_resident_blocks(const Chip *chip, const Specialized *kernel, Variant variant) {
    if (variant.form == FORM_TRIP) return resident_tiles(chip, kernel->code.trip, variant);
    if ((variant.form != FORM_SCAN && variant.form != FORM_PARTITION) || kernel->general || kernel->has_loops) return 0;
    int item_words = variant.form == FORM_SCAN ? scan_bytes(kernel) / 4
                                               : 1 + kernel->code.sinks.count * (widest_result(kernel) == 8 ? 2 : 1);

    if (tallies(kernel)) item_words++;
    int64_t registers =
        round_up(variant.width * variant.depth * item_words + variant.depth * (variant.width > 1) + SPARE_REGISTERS, 8);
    return (int)MIN(chip->registers / registers, chip->threads) / variant.block;
}

// --- Layouts

typedef struct {
    const Specialized *kernel;
    Variant variant;
    const Workload *work;
    int64_t wave; // blocks that run at once
    int64_t *slots;
    Geometry *geometry;
} Layout;

static int64_t tile_size(Variant variant) {
    return (int64_t)variant.block * variant.width * variant.depth;
}

// What is left after the whole tiles goes one element to a thread.
static int64_t count_tiles(const Layout *l, int64_t count) {
    int64_t tile = tile_size(l->variant);
    return count / tile + divide_up(count % tile, l->variant.block);
}

// Too few groups of rows or columns to fill the GPU are each split, as long as every lane has `least` steps.
static void split_folds(Layout *l, int64_t groups, int64_t steps, int64_t lanes, int64_t least, int64_t outputs) {
    int64_t splits = groups <= TICKET_COUNT ? clamp(MIN(l->wave / groups, steps / (lanes * least)), 1, MAX_GRID) : 1;
    l->slots[SLOT_SPLITS] = splits;
    l->slots[SLOT_UNITS] = groups * splits;
    l->slots[SLOT_SPAN] = divide_up(steps, splits * lanes);
    if (splits > 1) l->geometry->scratch_bytes = (size_t)(8 * splits * outputs * l->kernel->code.fold->count);
}

static void lay_out_rows(Layout *l) {
    const Workload *work = l->work;
    int64_t block = l->variant.block, vectors = work->along / l->variant.width, enough = power_of_two_up(vectors);
    // However short the row, a lane had better have a vector's worth of it to wait for.
    int64_t fewest = MIN(MIN(enough, 4), power_of_two_down(work->along * widest_element(l->kernel) / VECTOR_BYTES));
    int64_t lanes = clamp(power_of_two_down(vectors / l->variant.depth / 2), fewest, block);
    while (lanes < MIN(block, enough) && work->outer * lanes < l->wave * block) lanes *= 2;
    l->slots[SLOT_LANES_LOG2] = log2_up(lanes);
    split_folds(l, divide_up(work->outer * lanes, block), vectors, lanes, l->variant.depth, work->outer);
}

static void lay_out_columns(Layout *l) {
    const Workload *work = l->work;
    int64_t block = l->variant.block, columns = work->outer * work->inner / l->variant.width;
    int64_t lanes = MIN(power_of_two_up(work->inner / l->variant.width), WARP);
    // Lanes move from along the fold to across it while each has little to fold and there are columns to spare.
    while (lanes < block && (work->along < block / lanes * 8 * l->variant.depth) && columns >= 2 * lanes * l->wave)
        lanes *= 2;
    while (lanes < block && work->along < block / lanes) lanes *= 2;
    l->slots[SLOT_LANES_LOG2] = log2_up(lanes);
    split_folds(l, divide_up(columns, lanes), work->along, block / lanes, 2, work->outer * work->inner);
}

static void lay_out_resident(Layout *l) {
    int64_t lanes = power_of_two_up(divide_up(l->work->along, (int64_t)l->variant.width * l->variant.depth));
    l->slots[SLOT_LANES_LOG2] = log2_up(lanes);
    l->slots[SLOT_UNITS] = divide_up(l->work->outer, l->variant.block / lanes);
}

// Scratch is a word for the ticket, each collective's words for each tile, and each unit's part of the final fold.
static void lay_out_scan(Layout *l) {
    const Code *code = &l->kernel->code;
    int64_t units = MAX(count_tiles(l, l->slots[SLOT_END]), 1), words = code->fold ? code->fold->count : 0;
    EACH (fold, code->collectives) words += fold_words(*fold);
    l->slots[SLOT_UNITS] = units;
    l->geometry->scratch_bytes = (size_t)(8 * (SCRATCH_HEADER + units * words));
    l->geometry->zero_scratch = units > 1;
}

// Parts cost a second read, so they have to at least quadruple the threads. Each folds the totals of all before it,
// so there are no more of them than each has rows.
static void lay_out_column_scan(Layout *l) {
    const Code *code = &l->kernel->code;
    int64_t columns = l->work->outer * l->work->inner, along = l->work->along, scalars = 0;
    int64_t splits = MIN(l->wave * l->variant.block / columns, INT64_C(1) << log2_up(along) / 2);
    if (splits < 4) splits = 1;
    EACH (fold, code->collectives) scalars += splits > 1 ? (*fold)->count : 0;
    l->slots[SLOT_SPLITS] = splits;
    l->slots[SLOT_SPAN] = divide_up(along, splits);
    l->slots[SLOT_UNITS] = divide_up(columns * splits, l->variant.block);
    int64_t final_parts = code->fold ? code->fold->count * l->slots[SLOT_UNITS] : 0;
    l->geometry->scratch_bytes = (size_t)(8 * (SCRATCH_HEADER + final_parts + scalars * columns * splits));
    if (splits > 1) l->geometry->phases += code->collectives.count;
}

static void lay_out_partition(Layout *l) {
    l->slots[SLOT_SPLITS] = count_tiles(l, l->work->along);
    l->slots[SLOT_UNITS] = l->work->outer * l->slots[SLOT_SPLITS];
    l->geometry->scratch_bytes =
        (size_t)(8 * SCRATCH_HEADER + l->slots[SLOT_UNITS] * RADIX * (l->kernel->general ? 8 : 4));
    l->geometry->zero_scratch = true;
}

// Every block takes part, and has two places for its total.
static void lay_out_sweep(Layout *l) {
    const Fold *fold = l->kernel->code.fold;
    l->slots[SLOT_UNITS] = l->wave;
    l->slots[SLOT_SPAN] = divide_up(l->slots[SLOT_END] / l->variant.width, l->wave * l->variant.block);
    l->geometry->scratch_bytes = fold ? (size_t)(2 * 8 * l->wave * fold->count) : 0;
}

static int lay_out_form(Layout *l) {
    switch (l->variant.form) {
    case FORM_SINGLE: l->slots[SLOT_UNITS] = 1; return 1;
    case FORM_SWEEP: lay_out_sweep(l); return 1;
    case FORM_TRIP:
        l->slots[SLOT_SPAN] = l->work->passes;
        l->slots[SLOT_UNITS] = count_trip_tiles(l->kernel->code.trip, l->variant, l->work);
        return ANY_WAVES;
    case FORM_ROWS: lay_out_rows(l); return 16;
    case FORM_COLUMNS: lay_out_columns(l); return 16;
    case FORM_RESIDENT: lay_out_resident(l); return ANY_WAVES;
    case FORM_SCAN: lay_out_scan(l); return folds_in_any_order(&l->kernel->code) ? 1 : ANY_WAVES;
    case FORM_SCAN_COLUMNS: lay_out_column_scan(l); return ANY_WAVES;
    case FORM_PARTITION: lay_out_partition(l); return ANY_WAVES;
    case FORM_TILES: l->slots[SLOT_UNITS] = count_tiles(l, l->slots[SLOT_END]); return ANY_WAVES;
    default:
        l->slots[SLOT_UNITS] = count_tiles(l, l->slots[SLOT_END]);
        l->slots[SLOT_LANES_LOG2] = log2_up(bin_copies(l->kernel, l->work));
        return 1; // each block ends by emptying its bins
    }
}

static bool has_work(const Specialized *kernel, const Workload *work) {
    if (kernel->kernel->pattern == PATTERN_REDUCE) return work->outer && work->inner;
    return (work->outer && work->along && work->inner) ||
           (kernel->kernel->pattern == PATTERN_SCAN && kernel->code.fold);
}

Geometry lay_out(const Target *target, const Specialized *kernel, Variant variant, const Workload *work, Sizes sizes,
                 int resident) {
    Geometry geometry = {
        .slots = {[SLOT_END] = work->outer * work->along * work->inner,
                  [SLOT_OUTER] = work->outer,
                  [SLOT_ALONG] = work->along,
                  [SLOT_INNER] = work->inner,
                  [SLOT_SPLITS] = 1,
                  [SLOT_BINS] = work->bins,
                  [SLOT_PASS] = kernel->kernel->pattern == PATTERN_PARTITION ? kernel->kernel->partition.pass : 0}};
    if (variant.form != FORM_SWEEP && !has_work(kernel, work)) return geometry;
    if (!target_is_gpu(target)) {
        lay_out_on_cpu(target, kernel, variant, work, &geometry);
        return geometry;
    }
    int64_t wave = sizes.grid ? MIN(sizes.grid, 1 << 20) : (int64_t)MAX(resident, 1) * target->chip.multiprocessors;
    geometry.phases = 1;
    int waves = lay_out_form(&(Layout){kernel, variant, work, wave, geometry.slots, &geometry});
    geometry.grid = sizes.grid ? (int)MIN(sizes.grid, geometry.slots[SLOT_UNITS])
                               : grid_for(&target->chip, resident, geometry.slots[SLOT_UNITS], waves);
    geometry.dynamic_shared = variant_dynamic_shared(kernel, variant, work);

    return geometry;
}
