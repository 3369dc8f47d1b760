#include "schedule/cpu/trip.h"

#include "scalar/passes.h"
#include "schedule/cpu/policy.h"
#include "schedule/cpu/trip_costs.h"

enum {
    CHUNK_BYTES = 128, // four vectors, which is enough to hide the latency of a sum
    WIDEST_CHUNK = 32,
    NARROWEST_CHUNK = 8,
    LIGHT_STAGE = 48, // operations and taps; a heavier one has enough to do side by side in fewer cells
};

Variant cpu_trip_variant(const Specialized *kernel) {
    const Trip *trip = kernel->code.trip;
    int width = WIDEST_CHUNK;
    EACH (type, trip->values) width = MIN(width, CHUNK_BYTES / scalar_bytes(*type));
    int heaviest = 0;
    EACH (stage, trip->stages) heaviest = MAX(heaviest, ir_cost(stage->bodies[ZONE_INTERIOR]) + stage->taps.count);
    for (; heaviest > LIGHT_STAGE && width > NARROWEST_CHUNK; heaviest /= 2) width /= 2;
    Variant variant = cpu_variant(width);
    variant.form = FORM_CPU_TRIP;
    return variant;
}

// An odd count of cache lines, so that neighbouring rows and planes fall in different sets of the cache.
static int64_t staggered(int64_t cells, int line_cells) {
    return (divide_up(cells, line_cells) | 1) * line_cells;
}

static void size_windows(const Layout *l, const Rings *rings, CpuTripArguments *a) {
    const Trip *trip = l->kernel->code.trip;
    int line_cells = CACHE_LINE_BYTES / (int)sizeof(double);
    EACH (type, trip->values) line_cells = MAX(line_cells, CACHE_LINE_BYTES / scalar_bytes(*type));
    int64_t places[TILE_AXES];
    for (int axis = 0; axis < TILE_AXES; axis++) {
        int64_t beside = l->work->passes * trip->reach[axis] + rings->furthest[axis];
        a->lead[axis] = axis == LANE_AXIS ? round_up(beside, l->variant.width) : beside;
        places[axis] = a->lead[axis] + divide_up(trip_axis_size(l->work, axis), a->tiles[axis]) + beside;
    }
    a->row_cells = staggered(places[LANE_AXIS], line_cells);
    a->plane_cells = staggered(a->row_cells * places[row_axis(l->kernel->kernel->domain.rank)], line_cells);
}

static void lay_out_tiles(Layout *l) {
    const Code *code = &l->kernel->code;
    Rings rings;
    plan_rings(code->trip, l->kernel->kernel->domain.rank, &rings);
    CpuTiling tiling = cut_cpu_trip(l->target, l->kernel, l->work, (int)l->work->passes);
    CpuTripArguments a = {{l->work->first_pass, l->work->passes, l->work->serial}, .tasks = tiling.tasks};
    memcpy(a.tiles, tiling.tiles, sizeof a.tiles);
    size_windows(l, &rings, &a);

    // A stretch has at least one place.
    a.first_ring_byte = round_up(a.row_cells * STRETCH_BYTES, CACHE_LINE_BYTES);
    a.bytes_a_task = a.first_ring_byte + a.plane_cells * ring_bytes(&rings, l->work->passes);
    a.first_task_byte = round_up((int64_t)table_bytes(code->fold, a.tasks * l->work->passes), CACHE_LINE_BYTES);
    l->geometry->scratch_bytes = (size_t)(a.first_task_byte + a.tasks * a.bytes_a_task);
    l->geometry->common.units = a.tiles[0] * a.tiles[1] * a.tiles[2];
    add_launch(l, a.tasks);
    if (code->finish) add_launch(l, 1);
    give_arguments(l, &a);
}

const FormRules CPU_TRIP = {
    .lay_out = lay_out_tiles,
    .own_words = OWN_WORDS(CpuTripArguments),
};
