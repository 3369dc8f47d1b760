#include "schedule/gpu/tiling_search.h"

#include "support/basics.h"

#include <math.h>

enum { SECTOR_BYTES = 32 };

// An ordinary kernel has each row of a neighbourhood from the second cache.
double unblocked_pass_us(const Target *target, const Trip *trip, const Workload *work, CellCosts cell,
                         double moving_us) {
    enum { SLOTS_A_TAP = 3, SLOTS_TO_PLACE = 10 }; // for its load, and to find a cell's indices
    double cells = (double)work_positions(work);
    double slots = cell.slots + SLOTS_A_TAP * cell.taps + SLOTS_TO_PLACE;
    return fmax(moving_us, kernel_us(target, cells * bytes_of_tapped_rows(trip) / CACHE_SPEEDUP, cells * slots));
}

// The model errs more on streams, and there are more of them, so the best of them is flattered more.
static double cautious_us(const Tiling *tiling) {
    static const double STREAM_DOUBT = 1.08;
    return tiling->pass_us * (tiling_streams(tiling) ? STREAM_DOUBT : 1);
}

void consider_tiling(TilingSearch *s, Tiling tiling) {
    static const double MOSTLY = 0.75;
    double bytes = (double)work_positions(s->work) * (s->cell.loaded_bytes + s->cell.stored_bytes);
    tiling.waits_for_memory = kernel_us(s->target, bytes, 0) > MOSTLY * tiling.pass_us * tiling.passes;
    if (!s->best.passes || cautious_us(&tiling) < cautious_us(&s->best)) s->best = tiling;
}

double cycles_a_cell_byte(const TilingSearch *s) {
    return (double)work_positions(s->work) / bytes_a_cycle(s->target);
}

int cells_in_sector(const TilingSearch *s) {
    return SECTOR_BYTES / s->cell.widest;
}

double tile_raggedness(const TilingSearch *s, Variant variant, const Workload *work) {
    TileAxis cut = cut_trip_axis(s->kernel, variant, work, LAST);
    int64_t first_end = s->trip->wraps[LAST] ? cut.stride : cut.stride + cut.halo - cut.lead;
    bool is_aligned = (first_end | cut.stride | work->inner) % cells_in_sector(s) == 0;
    return is_aligned || cut.tiles == 1 ? 0 : 2.0 * cells_in_sector(s) / (double)cut.stride;
}

double share_at_borders(const TilingSearch *s, Variant variant, const Workload *work) {
    double inside = 1;
    int first = variant.form == FORM_GPU_STREAM ? leading_tile_axis(s->kernel->kernel->domain.rank) + 1 : 0;
    for (int axis = first; axis < TILE_AXES; axis++) {
        double tiles = (double)cut_trip_axis(s->kernel, variant, work, axis).tiles;
        if (s->trip->reach[axis]) inside *= fmax(tiles - 2, 0) / tiles;
    }
    return 1 - inside;
}

bool align_tiles(const TilingSearch *s, Variant variant, Workload *work) {
    if (work->sector_cells || work->inner % cells_in_sector(s)) return false;
    work->sector_cells = cells_in_sector(s);
    return cut_trip_axis(s->kernel, variant, work, LAST).lead > 0;
}

Variant variant_with_rows(const TilingSearch *s, Form form, int block, int lanes, int row) {
    Variant variant = {.form = form, .block = block, .patch = {1, 1, row}, .threads = {1, 1, lanes}};
    variant.width = MIN(MIN(VECTOR_BYTES / s->cell.widest, s->work->aligned.all), row);
    while (s->work->inner % variant.width) variant.width /= 2;
    return variant;
}

void complete_variant(const TilingSearch *s, Variant *variant) {
    variant->depth = patch_cells(*variant) / variant->width;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        int64_t size = trip_axis_size(s->work, axis);
        bool ends_with_patch = size >= tile_extent(*variant, axis) || size % variant->patch[axis] == 0;
        if (ends_with_patch && !s->trip->wraps[axis]) variant->snug |= 1U << axis;
    }
}

bool is_wide_enough(const TilingSearch *s, int lanes, int row) {
    return lanes * row >= MIN(s->work->inner, WARP);
}
