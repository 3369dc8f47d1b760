// Tries whole tiles, which are loaded, taken through all their passes, and stored.
#include "schedule/gpu/tiling_search.h"

#include "support/basics.h"

#include <math.h>

enum {
    MOST_PASSES = 64,
    MOST_HELD_WORDS = 64,      // of a thread's registers
    MOST_UNROLLED_COST = 1200, // of a thread's cells
    CELL_COUNTS = 4,           // of a patch: the most that those two allow, half as many, and so on
};

// Those that a thread stores, loads or shuffles in a pass.
static double exchanged_words(const Trip *trip, Variant variant) {
    double words = 0;
    EACH (stage, trip->stages) {
        for (int t = 0; t < stage->taps.count; t++) {
            if (!is_first_tap_of_value(stage, t) || !stage_is_everywhere(stage)) continue;
            int value = stage->taps.items[t].value;
            Reach reach = reach_of_taps(stage, NULL, value);
            Scalar type = trip->values.items[value];
            words += shared_cells(variant, &reach) * words_of(type) + fetched_words(variant, &reach, type);
        }
    }
    return words;
}

// The cache holds what neighbouring tiles share, but not for a whole plane of them.
static double times_loaded(const TilingSearch *s, Variant variant, const Workload *work) {
    int planes = tile_extent(variant, 0);
    return work->outer > planes ? planes / (double)cut_trip_axis(s->kernel, variant, work, 0).stride : 1;
}

static TripTerms count_terms(const TilingSearch *s, Variant variant, const Workload *work, double all_tiles) {
    const Chip *chip = &s->target->chip;
    double cells = (double)variant.block * patch_cells(variant);
    double held = cells * s->trip->sources.count;
    double tiles = ceil(all_tiles / chip->multiprocessors);
    return (TripTerms){
        .passes = (double)work->passes,
        .tiles = tiles,
        .resident_tiles = fmin(tiles, resident_tiles(chip, s->trip, variant)),
        .operations = cells * s->cell.slots + variant.block * s->cell.slots_to_hand_in,
        .reloaded_bytes = cells * s->cell.reloaded_bytes,
        .exchanged_words = variant.block * exchanged_words(s->trip, variant),
        .moved_bytes = cells * (s->cell.loaded_bytes + s->cell.stored_bytes) * variant.patch[LAST] / variant.width,
        .vectors = held / variant.width,
        .narrow_cells = s->cell.widest < 4 ? held : 0,
        .loading_cycles = cycles_a_cell_byte(s) * s->cell.loaded_bytes * times_loaded(s, variant, work),
        .storing_cycles = cycles_a_cell_byte(s) * s->cell.stored_bytes,
        .raggedness = tile_raggedness(s, variant, work),
        .border_operations = cells * s->cell.border_slots[ZONE_ANY] * share_at_borders(s, variant, work),
    };
}

static void try_cut(TilingSearch *s, Variant variant, const Workload *work) {
    double tiles = (double)count_trip_tiles(s->kernel, variant, work);
    Tiling tiling = {variant, (int)work->passes, .sector_cells = work->sector_cells,
                     .terms.of_tiles = count_terms(s, variant, work, tiles)};
    tiling.pass_us = trip_cycles(&TRIP_COSTS, &tiling.terms.of_tiles) / tiling.passes / s->target->chip.megahertz;
    tiling.useful = (double)work_positions(work) / (tiles * variant.block * patch_cells(variant));
    consider_tiling(s, tiling);
}

// False if the tile would be all halo.
static bool try_passes(TilingSearch *s, Variant variant, int passes) {
    Workload work = *s->work;
    work.passes = passes;
    if (!count_trip_tiles(s->kernel, variant, &work)) return false;
    do try_cut(s, variant, &work);
    while (align_tiles(s, variant, &work));
    return true;
}

// Four counts in each doubling.
static int next_passes(int passes) {
    return passes + MAX((int)power_of_two_down(passes) / 4, 1);
}

static void try_variant(TilingSearch *s, Variant variant) {
    const Chip *chip = &s->target->chip;
    complete_variant(s, &variant);
    // The first cache gets what shared memory does not take, so two sides may take only two thirds.
    int doubled_bytes = 2 * exchange_bytes(s->trip, variant) * resident_tiles(chip, s->trip, variant);
    variant.alternates = doubled_bytes <= chip->shared * 2 / 3;
    if (!resident_tiles(chip, s->trip, variant)) return;
    if (s->wanted_passes) {
        try_passes(s, variant, s->wanted_passes);
        return;
    }
    int most = (int)MIN(MOST_PASSES, s->work->passes);
    for (int passes = MIN(2, most); passes <= most && try_passes(s, variant, passes);) passes = next_passes(passes);
}

// How many reaches a tile is thick. One that covers an axis gains nothing by growing along it.
static double thickness(const TilingSearch *s, Variant variant, int axis) {
    static const double COVERING = 1e6;
    static const double LEAST_REACH = 0.01;
    int64_t size = trip_axis_size(s->work, axis);
    int extent = tile_extent(variant, axis);
    if (size == 1) return INFINITY;
    bool covers = extent >= size && !s->trip->wraps[axis];
    return (covers ? COVERING : 1) * extent / (s->trip->reach[axis] + LEAST_REACH);
}

// Multiplies `counts` along the first two axes by `factor` in all, doubling each time where the tile is thinner.
static void spread(const TilingSearch *s, Variant *variant, int *counts, int factor) {
    for (; factor > 1; factor /= 2) counts[thickness(s, *variant, 0) < thickness(s, *variant, 1) ? 0 : 1] *= 2;
}

static void try_shape(TilingSearch *s, int block, int cells, int lanes, int row) {
    Variant variant = variant_with_rows(s, FORM_GPU_TRIP, block, lanes, row);
    spread(s, &variant, variant.patch, cells / row);
    spread(s, &variant, variant.threads, block / lanes);
    try_variant(s, variant);
}

static void try_shapes(TilingSearch *s, int block, int cells) {
    for (int lanes = 1; lanes <= WARP; lanes *= 2)
        for (int row = MIN(cells, SHORTEST_ROW); row <= MIN(cells, LONGEST_ROW); row *= 2)
            if (is_wide_enough(s, lanes, row)) try_shape(s, block, cells, lanes, row);
}

void try_tiles(TilingSearch *s) {
    int by_registers = MOST_HELD_WORDS / MAX(held_words(s->trip), 1);
    int by_code = MOST_UNROLLED_COST / MAX(s->cell.operations, 1);
    int most = (int)power_of_two_down(MAX(MIN(by_registers, by_code), 1));
    for (int cells = most; cells >= MAX(most >> (CELL_COUNTS - 1), 1); cells /= 2) {
        if (s->sizes.items && cells != s->sizes.items) continue;
        if (s->work->outer * s->work->along == 1) { // one warp, which needs no shared memory
            try_shape(s, WARP, cells, WARP, cells);
            continue;
        }
        for (int block = SMALLEST_BLOCK; block <= LARGEST_BLOCK; block *= 2)
            if (!s->sizes.block || s->sizes.block == block) try_shapes(s, block, cells);
    }
}
