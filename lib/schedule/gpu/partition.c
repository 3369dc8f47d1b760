#include "schedule/gpu/partition.h"

#include "schedule/gpu/policy.h"

static const Sizes FOR_SHORT_ROWS = {.block = 256, .items = 8};
static const Sizes FOR_NARROW_KEYS_ALONE = {.block = 512, .items = 14};
static const Sizes FOR_WIDER_ELEMENTS = {.block = 384, .items = 10};

enum { MOST_STAGING_BYTES = 28 << 10 };

// In bytes.
static int widest_result(const Specialized *kernel) {
    int bytes = 1;
    EACH (result, kernel->code.body->results) bytes = MAX(bytes, scalar_bytes((*result)->type));
    return bytes;
}

PartitionShared partition_shared(const Specialized *kernel, Variant variant) {
    return (PartitionShared){.counts = variant.block / WARP * RADIX * (int)sizeof(uint32_t),
                             .bases = RADIX * (int)sizeof(uint64_t),
                             .staging = variant.block * variant.depth * widest_result(kernel),
                             .sums = RADIX / WARP * (int)sizeof(uint32_t)};
}

static Sizes usual_sizes(const Demand *d) {
    if (d->work->along <= SMALL_COUNT) return FOR_SHORT_ROWS;
    bool is_wide = widest_result(d->kernel) == 8 || d->kernel->code.sinks.count > 1;
    return is_wide ? FOR_WIDER_ELEMENTS : FOR_NARROW_KEYS_ALONE;
}

static Variant vary(const Demand *d) {
    Variant variant = tiled_variant(d, 1, usual_sizes(d));
    int fitting = MOST_STAGING_BYTES / widest_result(d->kernel) / variant.block;
    int64_t in_a_row = power_of_two_down(d->work->along / variant.block);
    variant.depth = (int)clamp(in_a_row, 1, MIN(variant.depth, fitting));
    return variant;
}

static void lay_out_rows(Layout *l) {
    PartitionArguments arguments = {.tiles_a_row = count_tiles(l->variant, l->work->along),
                                    .whole_tiles_a_row = count_whole_tiles(l->variant, l->work->along),
                                    .starts_a_row = l->work->bins,
                                    .first_start = (int64_t)l->kernel->kernel->partition.pass * RADIX};
    give_arguments(l, &arguments);
    int64_t tiles = l->work->outer * arguments.tiles_a_row;
    size_t state_bytes = l->kernel->general ? sizeof(uint64_t) : sizeof(uint32_t);
    l->geometry->common.units = tiles;
    l->geometry->scratch_bytes = SCRATCH_HEADER * sizeof(uint64_t) + (size_t)tiles * RADIX * state_bytes;
}

// An item keeps its results, and its slot in the sorted tile.
static int least_resident(const Chip *chip, const Specialized *kernel, Variant variant) {
    int result_registers = widest_result(kernel) == 8 ? 2 : 1;
    return resident_waiting_blocks(chip, kernel, variant, kernel->code.sinks.count * result_registers + 1);
}

static void estimate(const Specialized *kernel, Variant variant, Resources *resources) {
    PartitionShared shared = partition_shared(kernel, variant);
    resources->registers += variant.depth;
    resources->static_shared = shared.counts + shared.bases + shared.staging + shared.sums;
}

const FormRules GPU_PARTITION = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_PARTITION),
    .vary = vary,
    .lay_out = lay_out_rows,
    .own_words = OWN_WORDS(PartitionArguments),
    .zeroes_scratch = true,
    .least_resident = least_resident,
    .estimate = estimate,
};
