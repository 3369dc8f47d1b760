#include "schedule/scratch_homes.h"

#include "support/basics.h"

enum {
    // Two warps get about as many cells from shared memory as a full multiprocessor does from device memory.
    FEWEST_THREADS_ON_CHIP = 2 * WARP,
    LARGEST_BLOCK = 256,
    BLOCK_OFF_CHIP = 128,
    MOST_BYTES_OFF_CHIP = 1 << 30, // unless one block needs more
    SHARE_OF_MEMORY = 16,          // likewise
    LINE_BYTES = 128,
};

int64_t scratch_bytes_a_thread(const Specialized *kernel, const Number *prologue_values) {
    int64_t bytes = 0;
    EACH (rack, kernel->racks) {
        int64_t cells = rack->cells->value.i;
        if (!ir_is_const(rack->cells))
            cells = prologue_values[kernel->prologue->results.items[1 + rack->cells->index]->id].i;
        bytes += rack->slots * round_up(MAX(cells, 1) * scalar_bytes(rack->type), RACK_ALIGNMENT);
    }
    return bytes;
}

// On one multiprocessor, with the arrays in its shared memory.
static int threads_on_chip(const Target *target, const Specialized *kernel, const Workload *work, Variant variant) {
    const Chip *chip = &target->chip;
    variant.has_scratch_on_chip = false;
    Resources resources = estimate_resources(kernel, variant);
    resources.static_shared =
        kernel->kernel->pattern == PATTERN_MAP ? 0 : STATIC_SHARED_LIMIT / 4 + resources.static_shared;
    int64_t bytes = variant_dynamic_shared(kernel, variant, work) + variant.block * work->scratch_bytes;
    if (bytes + resources.static_shared + LINE_BYTES > chip->block_shared) return 0;
    return occupancy_of(chip, resources, variant.block, (int)bytes).blocks * variant.block;
}

bool scratch_fits_on_chip(const Target *target, const Specialized *kernel, const Workload *work, Variant variant) {
    if (!work->scratch_bytes || !target_is_gpu(target)) return false;
    int threads = threads_on_chip(target, kernel, work, variant);
    int64_t positions = MAX(work_positions(work), 1); // a fold of nothing is launched too
    return threads >= FEWEST_THREADS_ON_CHIP || (int64_t)threads * target->chip.multiprocessors >= positions;
}

// 0 if none serves. Small blocks pack better, and spread few positions over more multiprocessors.
static int block_on_chip(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes) {
    int best = 0;
    int most = 0;
    for (sizes.block = WARP; sizes.block <= LARGEST_BLOCK; sizes.block *= 2) {
        Variant variant = choose_variant(target, kernel, work, sizes);
        int threads = variant.has_scratch_on_chip ? threads_on_chip(target, kernel, work, variant) : 0;
        if (threads <= most) continue;
        best = sizes.block;
        most = threads;
    }
    return best;
}

Sizes sizes_for_scratch(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes) {
    if (!work->scratch_bytes || !target_is_gpu(target)) return sizes;
    const Chip *chip = &target->chip;
    int64_t budget =
        target->memory ? MIN((int64_t)target->memory / SHARE_OF_MEMORY, MOST_BYTES_OFF_CHIP) : MOST_BYTES_OFF_CHIP;
    int64_t threads = MIN(budget / work->scratch_bytes, (int64_t)chip->multiprocessors * chip->threads);
    if (!sizes.block) sizes.block = block_on_chip(target, kernel, work, sizes);
    if (!sizes.block)
        sizes.block = MIN(threads, work_positions(work)) >= (int64_t)chip->multiprocessors * BLOCK_OFF_CHIP
                          ? BLOCK_OFF_CHIP
                          : WARP;
    Variant variant = choose_variant(target, kernel, work, sizes);
    if (variant.has_scratch_on_chip) return sizes;
    sizes.grid = (int)clamp(threads / variant.block, 1, sizes.grid ? sizes.grid : MAX_GRID);
    return sizes;
}

int scratch_interleaving(const Target *target, Variant variant) {
    return target_is_gpu(target) ? variant.block : variant.form == FORM_CPU_MAP ? variant.width : 1;
}

// A CPU's threads keep off each other's cache lines.
void lay_out_scratch(const Target *target, Variant variant, const Workload *work, Geometry *geometry) {
    bool on_gpu = target_is_gpu(target);
    int64_t bytes_a_group = round_up(work->scratch_bytes * scratch_interleaving(target, variant), LINE_BYTES);
    if (variant.has_scratch_on_chip) {
        geometry->racks.first_byte = geometry->dynamic_shared - variant.block * work->scratch_bytes;
        return;
    }
    geometry->racks = (RackArguments){round_up((int64_t)geometry->scratch_bytes, LINE_BYTES), bytes_a_group};
    int64_t groups = on_gpu ? geometry->grid : target->threads;
    geometry->scratch_bytes = (size_t)(geometry->racks.first_byte + groups * bytes_a_group);
}
