#include "schedule/cpu/fft.h"

#include "schedule/cpu/policy.h"

enum {
    LARGEST_RADIX = 8, // with 16 vector registers
    CACHE_LINE_BYTES = 64,
    USUAL_TILE_BYTES = 128 << 10,
    WIDEST_TILE_BYTES = 256, // of each row of a tile of columns
    COST_A_LEVEL = 3,        // machine instructions for an element, each time that the length doubles
    TASKS_A_THREAD = 4,
};

Factors cpu_radices(int length) {
    return split_evenly(length, LARGEST_RADIX);
}

// One vector more than whole ones, so that the lines of a tile do not meet in one set of the cache.
int64_t fft_row_pitch(Variant variant) {
    return round_up(variant.fft.length, 2 * (int64_t)variant.width) + variant.width;
}

int64_t fft_buffer_parts(Variant variant) {
    return round_up(2 * fft_row_pitch(variant) * variant.lines, CACHE_LINE_BYTES);
}

static Variant vary(const Demand *d) {
    int bytes = scalar_bytes(fft_part_type(d->kernel));
    int64_t lines = d->work->outer * d->work->inner;
    Variant variant = cpu_variant((int)MIN(host_vector_bytes() / bytes, power_of_two_up(lines)));
    variant.fft.length = (int)clamp(d->work->along, 1, INT32_MAX);
    variant.fft.is_across = d->work->inner > 1 && d->work->inner >= variant.width;
    variant.lines = variant.width;
    if (!variant.fft.is_across) return variant;
    int64_t row_bytes = clamp(USUAL_TILE_BYTES / (2 * d->work->along), CACHE_LINE_BYTES, WIDEST_TILE_BYTES);
    variant.lines = (int)MAX(power_of_two_down(MIN(row_bytes / bytes, d->work->inner)), variant.width);
    return variant;
}

static void lay_out_tiles(Layout *l) {
    const Workload *work = l->work;
    Variant variant = l->variant;
    CpuFftArguments a = {work->outer * work->inner, .tiles_in_a_row = divide_up(work->inner, variant.lines)};
    a.tiles = variant.fft.is_across ? work->outer * a.tiles_in_a_row : divide_up(a.lines, variant.lines);
    int64_t cost = l->kernel->cost + 1;
    int64_t grain = grain_of(l->kernel) * cost / (cost + (int64_t)COST_A_LEVEL * log2_up(work->along));
    int64_t worth_a_task = MAX(grain / (work->along * variant.lines), 1);
    a.tiles_a_task = cut_into_units(l, a.tiles, worth_a_task, (int64_t)TASKS_A_THREAD * l->target->threads);

    int64_t buffer_bytes = fft_buffer_parts(variant) * scalar_bytes(fft_part_type(l->kernel));
    a.words_a_task = (fft_count(l->kernel) + 1) * buffer_bytes / (int64_t)sizeof(uint64_t);
    l->geometry->scratch_bytes = (size_t)(l->geometry->common.units * a.words_a_task) * sizeof(uint64_t);
    add_launch(l, l->geometry->common.units);
    give_arguments(l, &a);
}

const FormRules CPU_FFT = {
    .patterns = ONLY(PATTERN_FFT),
    .vary = vary,
    .lay_out = lay_out_tiles,
    .own_words = OWN_WORDS(CpuFftArguments),
};
