#include "schedule/gpu/fft.h"

#include "schedule/gpu/policy.h"

enum {
    LARGEST_RADIX = 16,
    SECTOR_BYTES = 32,
    USUAL_BLOCK = 256,
    LARGEST_BLOCK = 512, // which leaves a thread 128 registers
    USUAL_TILE_BYTES = 32 << 10,
    LARGEST_TILE_BYTES = 64 << 10,
    MOST_BUTTERFLIES = 8, // that a thread makes in one stage, unless the block is too small
    // Machine instructions for each value that a thread holds, roughly:
    STAGE_COST = 16,
    MOVE_COST = 6, // between memory, or shared memory, and registers
    SPARE_REGISTERS = 32,
};

Factors gpu_radices(int length) {
    return split_evenly(length, LARGEST_RADIX);
}

static int part_bytes(const Specialized *kernel) {
    return scalar_bytes(fft_part_type(kernel));
}

bool fft_moves_one_run(const Specialized *kernel, Variant variant) {
    return !variant.fft.is_across && variant.fft.team * part_bytes(kernel) < SECTOR_BYTES;
}

static int values_held(int length, int radix, int team) {
    return (int)divide_up(length / radix, team) * radix;
}

static int most_values_held(const Factors *radices, int length, int team) {
    int most = (int)divide_up(length, team);
    for (int i = 0; i < radices->count; i++) most = MAX(most, values_held(length, radices->items[i], team));
    return most;
}

// Idle threads cost as much as busy ones. Where the team does not divide the butterflies of the first or the last
// stage, the line takes one more turn through shared memory. Values beyond one large butterfly's cost occupancy.
static int64_t cost_of_team(const Factors *radices, int length, int team) {
    int64_t cost = MOVE_COST * divide_up(length, team);
    for (int i = 0; i < radices->count; i++) {
        int held = values_held(length, radices->items[i], team);
        int ends = (i == 0) + (i == radices->count - 1);
        cost += (int64_t)held * (STAGE_COST + (held * team == length ? 0 : ends * MOVE_COST));
    }
    return cost * team * (LARGEST_RADIX + MAX(most_values_held(radices, length, team), LARGEST_RADIX));
}

static int choose_team(int length, int most) {
    Factors radices = gpu_radices(length);
    int best = MIN(most, radices.count ? length / radices.items[0] : 1);
    int64_t least_cost = cost_of_team(&radices, length, best);
    for (int i = 0; i < radices.count; i++) {
        for (int butterflies = 1; butterflies <= MOST_BUTTERFLIES; butterflies++) {
            int team = (int)divide_up(length / radices.items[i], butterflies);
            int64_t cost = team <= most ? cost_of_team(&radices, length, team) : least_cost;
            if (cost >= least_cost) continue;
            best = team;
            least_cost = cost;
        }
    }
    return best;
}

// Small tiles let several blocks take turns on a multiprocessor, so that one loads while another computes.
static int choose_lines(const Demand *d, Transforming fft, int threads, int fewest) {
    int line_bytes = 2 * part_bytes(d->kernel) * fft.length;
    int64_t to_fill_gpu = divide_up(d->work->outer * d->work->inner, d->target->chip.multiprocessors);
    int64_t lines = MIN(threads / fft.team, (d->sizes.block ? LARGEST_TILE_BYTES : USUAL_TILE_BYTES) / line_bytes);
    lines = MIN(lines, MAX(power_of_two_down(to_fill_gpu), WARP / fft.team));
    return (int)MAX(fft.is_across ? power_of_two_down(lines) : lines, fewest);
}

static Variant vary(const Demand *d) {
    Transforming fft = {.length = (int)clamp(d->work->along, 1, LARGEST_TILE_BYTES), .is_across = d->work->inner > 1};
    int bytes = part_bytes(d->kernel);
    int64_t fitting = power_of_two_down(LARGEST_TILE_BYTES / (2 * bytes * fft.length));
    int fewest_lines = fft.is_across ? (int)MIN(SECTOR_BYTES / bytes, fitting) : 1;
    int given = d->sizes.block ? nearest_block(PATTERN_FFT, d->sizes.block) : 0;
    fft.team = choose_team(fft.length, (given ? given : LARGEST_BLOCK) / fewest_lines);
    int lines = choose_lines(d, fft, given ? given : USUAL_BLOCK, fewest_lines);
    Variant variant = {.block = given ? given : (int)round_up((int64_t)lines * fft.team, WARP),
                       .width = 1,
                       .depth = (int)divide_up(fft.length, fft.team),
                       .has_unit_loop = d->sizes.grid || d->kernel->general || d->kernel->member,
                       .lines = lines,
                       .fft = fft};
    if (fft_moves_one_run(d->kernel, variant))
        variant.depth = (int)divide_up((int64_t)lines * fft.length, variant.block);
    return variant;
}

static void lay_out_tiles(Layout *l) {
    FftArguments arguments = {l->work->outer * l->work->inner};
    l->geometry->common.units = divide_up(arguments.lines, l->variant.lines);
    give_arguments(l, &arguments);
}

static void estimate(const Specialized *kernel, Variant variant, Resources *resources) {
    Factors radices = gpu_radices(variant.fft.length);
    int element_bytes = 2 * part_bytes(kernel);
    int tile_bytes = variant.lines * variant.fft.length * element_bytes;
    int held = most_values_held(&radices, variant.fft.length, variant.fft.team);
    resources->registers = SPARE_REGISTERS + held * element_bytes / 4;
    int with_gaps = tile_bytes + tile_bytes / 8;
    resources->static_shared = with_gaps > STATIC_SHARED_LIMIT ? with_gaps / 2 : with_gaps;
}

const FormRules GPU_FFT = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_FFT),
    .vary = vary,
    .lay_out = lay_out_tiles,
    .own_words = OWN_WORDS(FftArguments),
    .estimate = estimate,
};
