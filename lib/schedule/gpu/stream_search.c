// Tries streams, whose tiles move along the first axis with all their passes under way.
//
// The search is exhaustive, and each function from the bottom of the file up settles one more choice: the passes, and
// whether rings are loaded or exchanged; the block and its lanes along a row; the patch and the unrolling; and the
// parts that the streamed axis is cut into. A candidate that fits is counted as StreamTerms, which the fitted costs
// turn into the time of a pass.
#include "schedule/gpu/tiling_search.h"

#include "schedule/gpu/stream.h"
#include "support/basics.h"

#include <math.h>

enum {
    LINE_BYTES = 128,
    CACHED_BYTES = 32 << 20, // of arrays that the second cache keeps from trip to trip

    // What is tried:
    MOST_STREAMED_PASSES = 16,
    MOST_STREAMED_COST = 1600, // of a thread's cells, in all passes
    MOST_ROWS = 8,             // of a patch
    MOST_WAVES = 8,
    LEAST_RINGED_WARPS = 12,  // on a multiprocessor
    LONGEST_RINGED_PART = 64, // in planes
    UNROLLED_STEPS = 3,       // after which the three planes of a stencil that reaches 1 are in their registers again
};

// The terms that do not depend on how the stream is cut.
static StreamTerms count_step(const TilingSearch *s, const Pipeline *pipeline, Variant variant) {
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

// Passes that are too few for a trip are made one by one. The time of those is the least that they can take, while that
// of a trip is fitted, so a depth that leaves some over must not win by a hair.
static double average_pass_us(const TilingSearch *s, int passes, double trip_us) {
    static const double LEFTOVER_DOUBT = 1.25;
    double cells = (double)work_positions(s->work);
    double moving_us = kernel_us(s->target, cells * (s->cell.loaded_bytes + s->cell.stored_bytes), 0);
    double alone = LEFTOVER_DOUBT * unblocked_pass_us(s->target, s->trip, s->work, s->cell, moving_us);
    int64_t trips = s->work->passes / passes;
    double total = (double)trips * trip_us + (double)(s->work->passes % passes) * fmax(alone, trip_us / passes);
    return trips ? total / (double)s->work->passes : trip_us / passes;
}

// The cells of a plane that a tile loads, over its own. Memory comes in sectors.
static double area_with_rings(const TilingSearch *s, Variant variant) {
    double rows = tile_extent(variant, 1);
    double columns = tile_extent(variant, LAST);
    double more_rows = s->kernel->kernel->domain.rank >= TILE_AXES ? 2 * s->trip->reach[1] : 0;
    return 1 + more_rows / rows + 2 * (double)round_up(s->trip->reach[LAST], cells_in_sector(s)) / columns;
}

// A queue of one plane is written where it is read.
static bool has_moves(const Pipeline *pipeline) {
    for (int i = 0; i < pipeline->queue_count; i++)
        if (pipeline->queues[i].depth > 1) return true;
    return false;
}

// The costs are fitted to loops, which prefetch and have passes to compute meanwhile. A chain has neither, so its
// block waits for all its loads, and then leaves the memory idle between its barriers. Short steps shorten both, and
// another block fills them. Moves between the steps lengthen the idle time. Measured on an H100.
static double chain_slowdown(const TilingSearch *s, const Pipeline *pipeline, Variant variant,
                             const StreamTerms *terms) {
    static const double A_FURTHER_VECTOR = 0.1; // of a thread's patch
    static const double ALONE = 1.1;
    static const double WITH_MOVES = 1.1;
    if (s->trip->repeats || !terms->barriers) return 1;
    double slowdown = 1 + A_FURTHER_VECTOR * (variant.depth - 1);
    if (terms->resident_tiles <= 1) slowdown *= ALONE;
    if (variant.unrolled == 1 && has_moves(pipeline)) slowdown *= WITH_MOVES;
    return slowdown;
}

static void try_parts(TilingSearch *s, const Pipeline *pipeline, Variant variant, StreamTerms terms,
                      const Workload *work) {
    const Chip *chip = &s->target->chip;
    TileAxis cut = cut_trip_axis(s->kernel, variant, work, pipeline->axis);
    double tiles = (double)count_trip_tiles(s->kernel, variant, work);
    double planes = (double)(cut.stride + MIN(cut.tiles - 1 + s->trip->wraps[pipeline->axis], 1) * cut.halo);
    terms.tiles = ceil(tiles / chip->multiprocessors);
    terms.resident_tiles = fmin(terms.tiles, terms.resident_tiles);
    terms.steps = planes + pipeline->delay;
    terms.raggedness = tile_raggedness(s, variant, work);
    double useful = (double)work_positions(work) / (tiles * terms.steps * variant.block * patch_cells(variant));
    terms.overlap_cycles = terms.loading_cycles * (1 / useful - 1);
    if (variant.loads_rings)
        terms.ring_cycles = cycles_a_cell_byte(s) * s->cell.widest * (area_with_rings(s, variant) - 1);
    double trip_us =
        stream_cycles(&STREAM_COSTS, &terms) * chain_slowdown(s, pipeline, variant, &terms) / chip->megahertz;
    consider_tiling(s, (Tiling){variant, variant.passes, .sector_cells = work->sector_cells, .parts = work->parts,
                                .terms.of_stream = terms, .pass_us = average_pass_us(s, variant.passes, trip_us),
                                .useful = useful});
}

// It is cut into as many parts as fill some whole waves.
static void try_waves(TilingSearch *s, const Pipeline *pipeline, Variant variant, StreamTerms terms, Workload work) {
    int64_t columns = count_trip_tiles(s->kernel, variant, &work);
    int64_t length = trip_axis_size(&work, pipeline->axis);
    int resident = (int)terms.resident_tiles;
    int64_t tried = 0;
    if (variant.loads_rings) { // whose warps have no barrier to keep them in step with those that they share rows with
        work.parts = divide_up(length, LONGEST_RINGED_PART);
        tried = work.parts;
        try_parts(s, pipeline, variant, terms, &work);
    }
    for (int tiles = 1; tiles <= MOST_WAVES * resident;
         tiles += tiles < resident ? MIN(tiles, resident - tiles) : resident) {
        work.parts = clamp(tiles * (int64_t)s->target->chip.multiprocessors / columns, 1, length);
        if (work.parts > tried) try_parts(s, pipeline, variant, terms, &work);
        tried = MAX(tried, work.parts);
    }
}

// Only other warps hide the wait for a ring, and a short row has more ring than the cache forgives.
static bool suits_rings(const TilingSearch *s, Variant variant, int resident) {
    int64_t row = tile_extent(variant, LAST);
    bool is_long = row * s->cell.widest >= 2 * LINE_BYTES || row >= s->work->inner;
    return is_long && resident * variant.block >= LEAST_RINGED_WARPS * WARP;
}

// A word that moves up in its queue may be in two registers at once. Past this, the assembler spills unpredictably, and
// a trip can take nearly twice as long.
static bool risks_spills(const StreamTerms *terms, Variant variant) {
    static const double MOST_CROWDING = 1.15;
    double wanted = terms->registers + terms->queued_words / variant.block / 2;
    return variant.unrolled == 1 && wanted > MOST_CROWDING * terms->most_registers;
}

static void try_stream(TilingSearch *s, const Pipeline *pipeline, Variant variant) {
    const Chip *chip = &s->target->chip;
    complete_variant(s, &variant);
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
    terms.most_registers = most_stream_registers(chip, variant, resident);
    if (!s->may_spill && risks_spills(&terms, variant)) return;
    if (has_interior_steps(variant, &s->cell)) terms.border_operations *= share_at_borders(s, variant, &uncut);
    do try_waves(s, pipeline, variant, terms, uncut);
    while (align_tiles(s, variant, &uncut));
}

static void try_stream_shapes(TilingSearch *s, const Pipeline *pipeline, int passes, int block, int lanes,
                              bool loads_rings) {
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
            // Only unrolled steps overlap their loads of rings.
            variant.unrolled = loads_rings ? most_unrolled : 1;
            for (; variant.unrolled <= most_unrolled; variant.unrolled += UNROLLED_STEPS - 1)
                try_stream(s, pipeline, variant);
        }
    }
}

// A stream of rank 2 has a warp for each tile.
static void try_blocks(TilingSearch *s, const Pipeline *pipeline, int passes, bool loads_rings) {
    int asked = s->sizes.block;
    if (pipeline->axis > 0) {
        if (asked < SMALLEST_BLOCK) try_stream_shapes(s, pipeline, passes, WARP, WARP, loads_rings);
        return;
    }
    // Warps that load their rings exchange nothing, so a larger block only fills the last wave worse.
    int largest = loads_rings && !asked ? SMALLEST_BLOCK : LARGEST_BLOCK;
    for (int block = SMALLEST_BLOCK; block <= largest; block += SMALLEST_BLOCK)
        for (int lanes = 1; lanes <= WARP && (!asked || asked == block); lanes *= 2)
            try_stream_shapes(s, pipeline, passes, block, lanes, loads_rings);
}

void try_streams(TilingSearch *s) {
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
