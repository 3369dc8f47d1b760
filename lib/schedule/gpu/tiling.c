#include "schedule/gpu/tiling.h"

#include "schedule/gpu/cell_costs.h"
#include "schedule/gpu/stream.h"
#include "support/basics.h"

#include <math.h>
#include <stdio.h>  // KNOB
#include <stdlib.h> // KNOB

enum {
    LAST = TILE_AXES - 1,
    SECTOR_BYTES = 32,
    LINE_BYTES = 128,
    CACHED_BYTES = 32 << 20, // of arrays that the second cache keeps from trip to trip

    // What is tried:
    MOST_PASSES = 64,
    MOST_HELD_WORDS = 64,      // of a thread's registers
    MOST_UNROLLED_COST = 1200, // of a thread's cells
    CELL_COUNTS = 4,           // of a patch: the most that those two allow, half as many, and so on
    SMALLEST_BLOCK = 128,
    LARGEST_BLOCK = 512,
    SHORTEST_ROW = 2, // of a patch
    LONGEST_ROW = 8,

    // And for streams:
    MOST_STREAMED_PASSES = 16,
    MOST_STREAMED_COST = 1600, // of a thread's cells, in all passes
    MOST_ROWS = 8,             // of a patch
    MOST_WAVES = 8,
    LEAST_RINGED_WARPS = 12, // on a multiprocessor
    LONGEST_RINGED_PART = 48, // in planes
    UNROLLED_STEPS = 3, // after which the three planes of a stencil that reaches 1 are in their registers again
};

double kernel_us(const Target *target, double bytes, double operations) {
    double computing = operations / SLOTS_A_CYCLE / target->chip.multiprocessors;
    double moving = bytes / bytes_a_cycle(target);
    return (fmax(moving, computing) + TRIP_COSTS.launch_cycles) / target->chip.megahertz;
}

// An ordinary kernel has each row of a neighbourhood from the second cache.
static double plain_us(const Target *target, const Trip *trip, const Workload *work, CellCosts cell, double moving_us) {
    enum { SLOTS_A_TAP = 3, SLOTS_TO_PLACE = 10 }; // for its load, and to find a cell's indices
    double cells = (double)work_positions(work);
    double slots = cell.slots + SLOTS_A_TAP * cell.taps + SLOTS_TO_PLACE;
    return fmax(moving_us, kernel_us(target, cells * bytes_of_tapped_rows(trip) / CACHE_SPEEDUP, cells * slots));
}

double plain_pass_us(const Target *target, const Specialized *kernel, const Workload *work, double moving_us) {
    return plain_us(target, kernel->code.trip, work, survey_cell(&target->chip, kernel), moving_us);
}

int chained_bytes(const Target *target) {
    enum { SMALLEST_TILE = 1024 }; // cells across a stream, with the widest halo that a chain has
    return target_is_gpu(target) ? target->chip.block_shared / SMALLEST_TILE : 0;
}

bool tiling_streams(const Tiling *tiling) {
    return tiling->variant.form == FORM_GPU_STREAM;
}

typedef struct {
    const Target *target;
    const Specialized *kernel;
    const Trip *trip;
    const Workload *work;
    Sizes sizes;
    int wanted_passes;
    CellCosts cell;
    bool may_spill;
    Tiling best;
} Search;

static void consider(Search *s, Tiling tiling) {
    static const double MOSTLY = 0.75;
    double bytes = (double)work_positions(s->work) * (s->cell.loaded_bytes + s->cell.stored_bytes);
    tiling.waits_for_memory = kernel_us(s->target, bytes, 0) > MOSTLY * tiling.pass_us * tiling.passes;
    if (!s->best.passes || tiling.pass_us < s->best.pass_us) s->best = tiling;
}

// --- What both forms have

static double cycles_a_cell_byte(const Search *s) {
    return (double)work_positions(s->work) / bytes_a_cycle(s->target);
}

static int sector_cells(const Search *s) {
    return SECTOR_BYTES / s->cell.widest;
}

static double raggedness(const Search *s, Variant variant, const Workload *work) {
    TileAxis cut = cut_trip_axis(s->kernel, variant, work, LAST);
    int64_t first_end = s->trip->wraps[LAST] ? cut.stride : cut.stride + cut.halo - cut.lead;
    bool is_aligned = (first_end | cut.stride | work->inner) % sector_cells(s) == 0;
    return is_aligned || cut.tiles == 1 ? 0 : 2.0 * sector_cells(s) / (double)cut.stride;
}

// Has the tiles meet at sectors next, if that is new and makes a difference.
static bool align_tiles(const Search *s, Variant variant, Workload *work) {
    if (work->sector_cells || work->inner % sector_cells(s)) return false;
    work->sector_cells = sector_cells(s);
    return cut_trip_axis(s->kernel, variant, work, LAST).lead > 0;
}

// Along the last axis, `lanes` threads have a `row` of cells each.
static Variant variant_with_rows(const Search *s, Form form, int block, int lanes, int row) {
    Variant variant = {.form = form, .block = block, .patch = {1, 1, row}, .threads = {1, 1, lanes}};
    variant.width = MIN(MIN(VECTOR_BYTES / s->cell.widest, s->work->aligned.all), row);
    while (s->work->inner % variant.width) variant.width /= 2;
    return variant;
}

static void complete(const Search *s, Variant *variant) {
    variant->depth = patch_cells(*variant) / variant->width;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        int64_t size = trip_axis_size(s->work, axis);
        bool ends_with_patch = size >= tile_extent(*variant, axis) || size % variant->patch[axis] == 0;
        if (ends_with_patch && !s->trip->wraps[axis]) variant->snug |= 1U << axis;
    }
}

// Shorter rows waste some of each request to memory.
static bool is_wide_enough(const Search *s, int lanes, int row) {
    return lanes * row >= MIN(s->work->inner, WARP);
}

// --- Whole tiles

// Those that a thread stores, loads or shuffles in a pass.
static double exchanged_words(const Trip *trip, Variant variant) {
    double words = 0;
    EACH (stage, trip->stages) {
        for (int t = 0; t < stage->taps.count; t++) {
            int value = stage->taps.items[t].value;
            Reach reach = reach_of_taps(stage, NULL, value);
            Scalar type = trip->values.items[value];
            if (is_first_tap_of_value(stage, t) && stage_is_everywhere(stage))
                words += shared_cells(variant, &reach) * words_of(type) + fetched_words(variant, &reach, type);
        }
    }
    return words;
}

// The cache holds what neighbouring tiles share, but not for a whole plane of them.
static double times_loaded(const Search *s, Variant variant, const Workload *work) {
    int planes = tile_extent(variant, 0);
    return work->outer > planes ? planes / (double)cut_trip_axis(s->kernel, variant, work, 0).stride : 1;
}

static double share_at_borders(const Search *s, Variant variant, const Workload *work) {
    double inside = 1;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        double tiles = (double)cut_trip_axis(s->kernel, variant, work, axis).tiles;
        if (s->trip->reach[axis]) inside *= fmax(tiles - 2, 0) / tiles;
    }
    return 1 - inside;
}

static TripTerms count_terms(const Search *s, Variant variant, const Workload *work, double all_tiles) {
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
        .raggedness = raggedness(s, variant, work),
        .border_operations = cells * s->cell.border_slots[ZONE_ANY] * share_at_borders(s, variant, work),
    };
}

static void try_cut(Search *s, Variant variant, const Workload *work) {
    double tiles = (double)count_trip_tiles(s->kernel, variant, work);
    Tiling tiling = {variant, (int)work->passes, .sector_cells = work->sector_cells, .terms.of_tiles = count_terms(s, variant, work, tiles)};
    tiling.pass_us = trip_cycles(&TRIP_COSTS, &tiling.terms.of_tiles) / tiling.passes / s->target->chip.megahertz;
    tiling.useful = (double)work_positions(work) / (tiles * variant.block * patch_cells(variant));
    consider(s, tiling);
}

// False if the tile would be all halo.
static bool try_passes(Search *s, Variant variant, int passes) {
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

static void try_variant(Search *s, Variant variant) {
    const Chip *chip = &s->target->chip;
    complete(s, &variant);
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
static double thickness(const Search *s, Variant variant, int axis) {
    static const double COVERING = 1e6;
    static const double LEAST_REACH = 0.01;
    int64_t size = trip_axis_size(s->work, axis);
    int extent = tile_extent(variant, axis);
    if (size == 1) return INFINITY;
    bool covers = extent >= size && !s->trip->wraps[axis];
    return (covers ? COVERING : 1) * extent / (s->trip->reach[axis] + LEAST_REACH);
}

// Multiplies `counts` along the first two axes by `factor` in all, doubling each time where the tile is thinner.
static void spread(const Search *s, Variant *variant, int *counts, int factor) {
    for (; factor > 1; factor /= 2) counts[thickness(s, *variant, 0) < thickness(s, *variant, 1) ? 0 : 1] *= 2;
}

static void try_shape(Search *s, int block, int cells, int lanes, int row) {
    Variant variant = variant_with_rows(s, FORM_GPU_TRIP, block, lanes, row);
    spread(s, &variant, variant.patch, cells / row);
    spread(s, &variant, variant.threads, block / lanes);
    try_variant(s, variant);
}

static void try_shapes(Search *s, int block, int cells) {
    for (int lanes = 1; lanes <= WARP; lanes *= 2)
        for (int row = MIN(cells, SHORTEST_ROW); row <= MIN(cells, LONGEST_ROW); row *= 2)
            if (is_wide_enough(s, lanes, row)) try_shape(s, block, cells, lanes, row);
}

static void try_tiles(Search *s) {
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

// --- Streams

// The terms that do not depend on how the stream is cut.
static StreamTerms count_step(const Search *s, const Pipeline *pipeline, Variant variant) {
    double cells = (double)variant.block * patch_cells(variant);
    int stored_bytes = s->cell.stored_bytes - (variant.passes == 1 ? s->cell.handed_on_bytes : 0);
    StreamTerms terms = {
        .warps = (double)variant.block / WARP,
        .operations = cells * s->cell.slots * variant.passes,
        .reloaded_bytes = cells * s->cell.reloaded_bytes * variant.passes,
        .vectors = cells * (s->trip->sources.count + s->trip->sinks.count) / variant.width,
        .moved_bytes = cells * (s->cell.loaded_bytes + stored_bytes) * variant.patch[LAST] / variant.width,
        .barriers = pipeline->barriers,
        .branches = (double)patch_cells(variant) * variant.passes * s->cell.branches,
        .shortness = (double)LINE_BYTES / (tile_extent(variant, LAST) * s->cell.widest),
        .is_cached = (double)work_positions(s->work) * (s->cell.loaded_bytes + stored_bytes) <= CACHED_BYTES,
        .border_operations = cells * s->cell.border_slots[ZONE_MIDWAY] * variant.passes,
        .ring_loads = variant.loads_rings,
        .unrolled = variant.unrolled,
        .loading_cycles = cycles_a_cell_byte(s) * s->cell.loaded_bytes,
        .storing_cycles = cycles_a_cell_byte(s) * stored_bytes,
    };
    for (const Queue *queue = pipeline->queues; queue < pipeline->queues + pipeline->queue_count; queue++) {
        double published = shared_cells(variant, &queue->reach) * words_of(queue->type);
        double fetched = fetched_words(variant, &queue->reach, queue->type);
        terms.exchanged_words += variant.block * (published + fetched * __builtin_popcountll(queue->ringed_ages));
        terms.queued_words += cells * queue->depth * words_of(queue->type) / variant.unrolled;
    }
    return terms;
}

// Passes that are too few for a trip are made one by one.
static double average_pass_us(const Search *s, int passes, double trip_us) {
    double cells = (double)work_positions(s->work);
    double moving_us = kernel_us(s->target, cells * (s->cell.loaded_bytes + s->cell.stored_bytes), 0);
    double alone = plain_us(s->target, s->trip, s->work, s->cell, moving_us);
    int64_t trips = s->work->passes / passes;
    double total = (double)trips * trip_us + (double)(s->work->passes % passes) * fmax(alone, trip_us / passes);
    return trips ? total / (double)s->work->passes : trip_us / passes;
}

// The cells of a plane that a tile loads, over its own. Memory comes in sectors.
static double area_with_rings(const Search *s, Variant variant) {
    double rows = tile_extent(variant, 1);
    double columns = tile_extent(variant, LAST);
    double more_rows = s->kernel->kernel->domain.rank >= TILE_AXES ? 2 * s->trip->reach[1] : 0;
    return 1 + more_rows / rows + 2 * (double)round_up(s->trip->reach[LAST], sector_cells(s)) / columns;
}

static void try_parts(Search *s, const Pipeline *pipeline, Variant variant, StreamTerms terms, const Workload *work) {
    const Chip *chip = &s->target->chip;
    TileAxis cut = cut_trip_axis(s->kernel, variant, work, pipeline->axis);
    double tiles = (double)count_trip_tiles(s->kernel, variant, work);
    double planes = (double)(cut.stride + MIN(cut.tiles - 1 + s->trip->wraps[pipeline->axis], 1) * cut.halo);
    terms.tiles = ceil(tiles / chip->multiprocessors);
    terms.resident_tiles = fmin(terms.tiles, terms.resident_tiles);
    terms.steps = planes + pipeline->delay;
    terms.raggedness = raggedness(s, variant, work);
    double useful = (double)work_positions(work) / (tiles * terms.steps * variant.block * patch_cells(variant));
    terms.overlap_cycles = terms.loading_cycles * (1 / useful - 1);
    if (variant.loads_rings) terms.ring_cycles = cycles_a_cell_byte(s) * s->cell.widest * (area_with_rings(s, variant) - 1);
    double trip_us = stream_cycles(&STREAM_COSTS, &terms) / chip->megahertz;
    consider(s, (Tiling){variant, variant.passes, .sector_cells = work->sector_cells, .parts = work->parts, .terms.of_stream = terms,
                         .pass_us = average_pass_us(s, variant.passes, trip_us), .useful = useful});
}

// It is cut into as many parts as fill some whole waves.
static void try_waves(Search *s, const Pipeline *pipeline, Variant variant, StreamTerms terms, Workload work) {
    int64_t columns = count_trip_tiles(s->kernel, variant, &work);
    int64_t length = trip_axis_size(&work, pipeline->axis);
    int resident = (int)terms.resident_tiles;
    int64_t tried = 0;
    if (variant.loads_rings) { // whose warps have no barrier to keep them in step with those that they share rows with
        work.parts = divide_up(length, LONGEST_RINGED_PART);
        tried = work.parts;
        try_parts(s, pipeline, variant, terms, &work);
    }
    for (int tiles = 1; tiles <= MOST_WAVES * resident; tiles += tiles < resident ? MIN(tiles, resident - tiles) : resident) {
        work.parts = clamp(tiles * (int64_t)s->target->chip.multiprocessors / columns, 1, length);
        if (work.parts > tried) try_parts(s, pipeline, variant, terms, &work);
        tried = MAX(tried, work.parts);
    }
}

// Only other warps hide the wait for a ring, and a short row has more ring than the cache forgives.
static bool suits_rings(const Search *s, Variant variant, int resident) {
    int64_t row = tile_extent(variant, LAST);
    bool is_long = row * s->cell.widest >= 2 * LINE_BYTES || row >= s->work->inner;
    return is_long && resident * variant.block >= LEAST_RINGED_WARPS * WARP;
}

static void try_stream(Search *s, const Pipeline *pipeline, Variant variant) {
    const Chip *chip = &s->target->chip;
    complete(s, &variant);
    Workload uncut = *s->work;
    uncut.passes = variant.passes;
    uncut.parts = 1;
    if (!count_trip_tiles(s->kernel, variant, &uncut)) return;
    int resident = resident_streams(chip, s->trip, pipeline, variant);
    if (s->may_spill && queue_start(pipeline, variant, pipeline->queue_count) <= chip->block_shared)
        resident = MAX(resident, 1);
    if (!resident || (variant.loads_rings && !suits_rings(s, variant, resident))) return;
    StreamTerms terms = count_step(s, pipeline, variant);
    terms.resident_tiles = resident;
    terms.registers = stream_registers(s->trip, pipeline, variant);
    terms.most_registers = fmin(MOST_REGISTERS, (double)chip->registers / resident / variant.block);
    do try_waves(s, pipeline, variant, terms, uncut);
    while (align_tiles(s, variant, &uncut));
}

// A queue of one plane is written where it is read.
static bool has_moves(const Pipeline *pipeline) {
    for (int i = 0; i < pipeline->queue_count; i++)
        if (pipeline->queues[i].depth > 1) return true;
    return false;
}

static void try_stream_shapes(Search *s, const Pipeline *pipeline, int passes, int block, int lanes, bool loads_rings) {
    int most_rows = pipeline->axis == 0 ? MOST_ROWS : 1;
    for (int row = 1; row <= LONGEST_ROW; row *= 2) {
        for (int rows = 1; rows <= most_rows && is_wide_enough(s, lanes, row); rows += rows < 4 ? 1 : 2) {
            bool is_too_long =
                rows * row * passes * s->cell.operations > MOST_STREAMED_COST && rows * row > SHORTEST_ROW;
            if (is_too_long || (s->sizes.items && s->sizes.items != rows * row)) continue;
            Variant variant = variant_with_rows(s, FORM_GPU_STREAM, block, lanes, row);
            variant.patch[1] = rows;
            variant.threads[1] = block / lanes;
            variant.passes = passes;
            variant.loads_rings = loads_rings;
            int most_unrolled = has_moves(pipeline) ? UNROLLED_STEPS : 1;
            for (variant.unrolled = 1; variant.unrolled <= most_unrolled; variant.unrolled += UNROLLED_STEPS - 1) {
                const char *only = getenv("IKRA_UA"); // KNOB
                if (only && !s->may_spill &&
                    ((*only != '-' && *only - '0' != variant.unrolled) || (only[1] && only[1] - '0' != loads_rings)))
                    continue; // KNOB
                try_stream(s, pipeline, variant);
            }
        }
    }
}

// A stream of rank 2 has a warp for each tile.
static void try_blocks(Search *s, const Pipeline *pipeline, int passes, bool loads_rings) {
    int asked = s->sizes.block;
    if (pipeline->axis > 0) {
        if (asked < SMALLEST_BLOCK) try_stream_shapes(s, pipeline, passes, WARP, WARP, loads_rings);
        return;
    }
    for (int block = SMALLEST_BLOCK; block <= LARGEST_BLOCK; block += SMALLEST_BLOCK)
        for (int lanes = 1; lanes <= WARP && (!asked || asked == block); lanes *= 2)
            try_stream_shapes(s, pipeline, passes, block, lanes, loads_rings);
}

static void try_streams(Search *s) {
    int axis = leading_tile_axis(s->kernel->kernel->domain.rank);
    int most = s->wanted_passes ? s->wanted_passes : (int)MIN(MOST_STREAMED_PASSES, s->work->passes);
    Pipeline pipeline;
    for (int passes = MAX(s->wanted_passes, 1); axis < LAST && passes <= most; passes++) {
        if (!plan_pipeline(s->trip, axis, passes, &pipeline)) return;
        try_blocks(s, &pipeline, passes, false);
        if (passes > 1 || !has_rings_in_memory(s->trip, &pipeline)) continue;
        load_rings_instead(&pipeline);
        try_blocks(s, &pipeline, passes, true);
    }
}

// --- The search

Tiling choose_tiling(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes, int passes) {
    Search s = {target, kernel, kernel->code.trip, work, sizes, passes, .cell = survey_cell(&target->chip, kernel)};
    for (int axis = 0; axis < TILE_AXES; axis++)
        if (trip_axis_size(work, axis) <= s.trip->margin[axis]) return s.best;
    const char *knob = getenv("IKRA_TRY"); // KNOB
    if (knob && *knob == 'T') {
        try_tiles(&s);
        if (s.best.passes || s.trip->repeats) return s.best;
    } // KNOB
    if (knob && *knob == 'S') {
        try_streams(&s);
        if (s.best.passes) return s.best;
    } // KNOB
    try_tiles(&s);
    try_streams(&s);
    if (s.best.passes || s.trip->repeats) return s.best;
    // A chain has no other way to run.
    if (sizes.block || sizes.items) return choose_tiling(target, kernel, work, (Sizes){0}, passes);
    s.may_spill = true;
    try_streams(&s);
    return s.best;
}
