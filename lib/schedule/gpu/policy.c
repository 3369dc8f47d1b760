#include "schedule/gpu/policy.h"

#include "scalar/passes.h"

enum {
    UNROLLED_COST = 1024,   // machine instructions that one thread's items may add up to
    SPARE_REGISTERS = 24,   // beside those for the items
    MOST_RESULT_WORDS = 96, // that a thread's items hold until they are added to a wide fold
    REGISTER_STEP = 8,
    SMALLEST_FFT_BLOCK = 256, // whose registers hold the longest line
};

int nearest_block(Pattern pattern, int wanted) {
    if (pattern == PATTERN_PARTITION) return (int)clamp(round_up(wanted, WARP), RADIX, 2 * RADIX);
    if (pattern == PATTERN_FFT) return (int)clamp(power_of_two_up(wanted), SMALLEST_FFT_BLOCK, MAX_BLOCK);
    if (pattern == PATTERN_MAP || pattern == PATTERN_SCATTER) return MIN(wanted, MAX_BLOCK);
    return (int)clamp(power_of_two_up(wanted), WARP, MAX_BLOCK);
}

typedef struct {
    int buffer;
    bool is_stored;
} StoreSearch;

static void note_store(void *context, Inst *inst) {
    StoreSearch *search = context;
    search->is_stored |= inst->op == IR_STORE && inst->index == search->buffer;
}

// The results of a fold are few, and may be far wider than its operands.
static bool holds_folds(const Specialized *kernel, int buffer) {
    if (!kernel->code.finish || !kernel->code.fold) return false;
    StoreSearch search = {buffer, false};
    ir_walk(kernel->code.finish, note_store, &search);
    return search.is_stored;
}

int widest_element(const Specialized *kernel) {
    int bytes = 0;
    for (int i = 0; i < kernel->buffers.count; i++) {
        const Buffer *buffer = &kernel->buffers.items[i];
        bool moves_in_vectors = buffer->tiled || (buffer->has_runs && kernel->has_dense_runs);
        if (moves_in_vectors && !holds_folds(kernel, i)) bytes = MAX(bytes, scalar_bytes(buffer->type));
    }
    return bytes ? bytes : 4;
}

int vector_width(const Demand *d, int alignment, int64_t run) {
    const Specialized *kernel = d->kernel;
    // Neighbours are loaded one by one, so neighbouring lanes had better want neighbouring ones.
    if (kernel->code.interior) return 1;
    if (kernel->member && shape_is_single(&kernel->kernel->domain)) return 1;
    int width = MIN(VECTOR_BYTES / widest_element(kernel), alignment);
    // So are runs that are not aligned. Narrow elements one to a lane would leave too little in flight.
    if (kernel->has_dense_runs && widest_element(kernel) >= 4) width = MIN(width, d->work->aligned.runs[0]);
    while (run % width) width /= 2;
    return width;
}

static int affordable_items(const Specialized *kernel) {
    if (kernel->has_loops) return 1;
    int items = UNROLLED_COST / MAX(kernel->cost, 1);
    int result_words = kernel->kernel->pattern == PATTERN_REDUCE ? fold_words(kernel->code.fold) : 0;
    if (result_words >= WIDE_FOLD_WORDS) items = MIN(items, MOST_RESULT_WORDS / result_words);
    return (int)power_of_two_down(MAX(items, 1));
}

Variant tiled_variant(const Demand *d, int width, Sizes usual) {
    int items = d->sizes.items ? d->sizes.items : MIN(usual.items, affordable_items(d->kernel));
    while (items % width) width /= 2;
    return (Variant){
        .block = nearest_block(d->kernel->kernel->pattern, d->sizes.block ? d->sizes.block : usual.block),
        .width = width,
        .depth = items / width,
        // A loop over units costs registers, so a form that gives each unit a block goes without where it can.
        .has_unit_loop = d->sizes.grid || d->kernel->general,
        .unaligned = width > d->work->aligned.all,
    };
}

int64_t count_whole_tiles(Variant variant, int64_t positions) {
    return positions / tile_size(variant);
}

int64_t count_tiles(Variant variant, int64_t positions) {
    return count_whole_tiles(variant, positions) + divide_up(positions % tile_size(variant), variant.block);
}

int resident_waiting_blocks(const Chip *chip, const Specialized *kernel, Variant variant, int item_registers) {
    if (kernel->general || kernel->has_loops) return 0;
    int for_vectors = variant.width > 1 ? variant.depth : 0;
    int for_items = variant.width * variant.depth * item_registers;
    int64_t registers = round_up(for_items + for_vectors + SPARE_REGISTERS, REGISTER_STEP);
    return (int)MIN(chip->registers / registers, chip->threads) / variant.block;
}
