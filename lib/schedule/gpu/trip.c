#include "schedule/gpu/trip.h"

#include "schedule/gpu/policy.h"

#include <math.h>

enum { SPARE_REGISTERS = 40 }; // beside the patch, and a quarter as many for the values of a pass

// --- Tiles

TileAxis cut_trip_axis(const Specialized *kernel, Variant variant, const Workload *work, int axis) {
    const Trip *trip = kernel->code.trip;
    int64_t size = trip_axis_size(work, axis);
    int64_t extent = tile_extent(variant, axis);
    int vector = axis == TILE_AXES - 1 ? variant.width : 1;
    int64_t halo = round_up(work->passes * trip->reach[axis], vector);
    if (variant.form == FORM_GPU_STREAM && axis == leading_tile_axis(kernel->kernel->domain.rank)) {
        int64_t length = divide_up(size, work->parts);
        return (TileAxis){halo, length, .tiles = divide_up(size, length)};
    }
    if (variant.loads_rings) return (TileAxis){0, extent, .tiles = divide_up(size, extent)};
    if (!trip->wraps[axis] && size <= extent) return (TileAxis){halo, extent, .tiles = 1};
    int64_t stride = extent - 2 * halo;
    if (stride <= 0 || stride < trip->least_kept[axis]) return (TileAxis){.halo = halo};
    if (trip->wraps[axis]) return (TileAxis){halo, stride, .tiles = divide_up(size, stride)};
    int sector = axis == TILE_AXES - 1 ? work->sector_cells : 0;
    int64_t lead = sector && stride % sector == 0 ? halo % sector : 0;
    return (TileAxis){halo, stride, divide_up(size - 2 * halo + lead, stride), lead};
}

int64_t count_trip_tiles(const Specialized *kernel, Variant variant, const Workload *work) {
    int64_t tiles = 1;
    for (int axis = 0; axis < TILE_AXES; axis++) tiles *= cut_trip_axis(kernel, variant, work, axis).tiles;
    return tiles;
}

// The groups are so large that both levels of the fold take about as long.
static void lay_out_tallies(Layout *l, TripArguments *arguments) {
    int64_t tiles = l->geometry->common.units;
    int warps = l->variant.block / WARP;
    int64_t balanced = (int64_t)ceil(sqrt((double)tiles / warps));
    arguments->group_size = clamp(MAX(balanced, divide_up(tiles, TICKET_COUNT - 1)), 1, INT64_MAX);
    arguments->groups = divide_up(tiles, arguments->group_size);
    arguments->row_length = tiles * warps + arguments->groups + 1;
    l->geometry->scratch_bytes = table_bytes(l->kernel->code.fold, arguments->row_length * l->work->passes);
}

void lay_out_trip(Layout *l) {
    TripArguments arguments = {.launch = {l->work->first_pass, l->work->passes, l->work->serial}};
    for (int axis = 0; axis < TILE_AXES; axis++) {
        TileAxis cut = cut_trip_axis(l->kernel, l->variant, l->work, axis);
        int64_t size = trip_axis_size(l->work, axis);
        arguments.halo[axis] = cut.halo;
        arguments.stride[axis] = cut.stride;
        arguments.tiles[axis] = cut.tiles;
        arguments.lead = cut.lead;
        arguments.wrapped_origin[axis] = size - cut.halo % size;
    }
    l->geometry->common.units = count_trip_tiles(l->kernel, l->variant, l->work);
    if (l->kernel->code.fold) lay_out_tallies(l, &arguments);
    give_arguments(l, &arguments);
}

// --- Exchanges

Reach reach_of_taps(const Stage *stage, const bool *used, int value) {
    Reach reach = {0};
    for (int t = 0; t < stage->taps.count; t++) {
        const Tap *tap = &stage->taps.items[t];
        for (int axis = 0; tap->value == value && (!used || used[t]) && axis < TILE_AXES; axis++) {
            reach.back[axis] = MAX(reach.back[axis], -tap->steps[axis]);
            reach.ahead[axis] = MAX(reach.ahead[axis], tap->steps[axis]);
        }
    }
    return reach;
}

// A thread that reads ahead wants the first rows of the next patch.
bool row_is_shared(Variant variant, const Reach *reach, int plane, int row) {
    const int at[] = {plane, row};
    for (int axis = 0; axis < COUNT_OF(at) && !variant.loads_rings; axis++) {
        bool is_near_edge = at[axis] < reach->ahead[axis] || at[axis] >= variant.patch[axis] - reach->back[axis];
        if (is_near_edge && variant.threads[axis] > 1) return true;
    }
    return false;
}

int shared_cells(Variant variant, const Reach *reach) {
    if (variant.loads_rings) return 0;
    int private_cells = variant.patch[TILE_AXES - 1];
    for (int axis = 0; axis < TILE_AXES - 1; axis++) {
        int near_edges = variant.threads[axis] > 1 ? reach->back[axis] + reach->ahead[axis] : 0;
        private_cells *= MAX(variant.patch[axis] - near_edges, 0);
    }
    return patch_cells(variant) - private_cells;
}

int published_bytes(Variant variant, const Reach *reach, Scalar type) {
    return shared_cells(variant, reach) * scalar_bytes(held_type(type)) * variant.block;
}

int fetched_words(Variant variant, const Reach *reach, Scalar type) {
    int cells = 0;
    for (int axis = 0; axis < TILE_AXES; axis++)
        if (variant.threads[axis] > 1 || variant.loads_rings)
            cells += (reach->back[axis] + reach->ahead[axis]) * patch_cells(variant) / variant.patch[axis];
    return cells * words_of(type);
}

bool is_first_tap_of_value(const Stage *stage, int tap) {
    for (int t = 0; t < tap; t++)
        if (stage->taps.items[t].value == stage->taps.items[tap].value) return false;
    return true;
}

int stage_exchange_bytes(const Trip *trip, const Stage *stage, const bool *used, Variant variant) {
    int bytes = 0;
    for (int t = 0; t < stage->taps.count; t++) {
        if (!is_first_tap_of_value(stage, t)) continue;
        int value = stage->taps.items[t].value;
        Reach reach = reach_of_taps(stage, used, value);
        bytes += published_bytes(variant, &reach, trip->values.items[value]);
    }
    return bytes;
}

int exchange_bytes(const Trip *trip, Variant variant) {
    int most = 0;
    EACH (stage, trip->stages) most = MAX(most, stage_exchange_bytes(trip, stage, NULL, variant));
    return most;
}

// --- Resources

static int shared_bytes(const Trip *trip, Variant variant) {
    return exchange_bytes(trip, variant) * (variant.alternates ? 2 : 1);
}

static int words_of_values(const Trip *trip, const bool *chosen) {
    int words = 0;
    for (int value = 0; value < trip->values.count; value++)
        words += chosen[value] * words_of(trip->values.items[value]);
    return words;
}

int held_words(const Trip *trip) {
    bool is_live[MAX_VALUES] = {0};
    EACH (sink, trip->sinks) is_live[sink->value] = true;
    EACH (source, trip->sources) is_live[source->next] |= trip->repeats;
    int most = words_of_values(trip, is_live);
    for (int s = trip->stages.count - 1; s >= 0; s--) {
        const Stage *stage = &trip->stages.items[s];
        for (int i = 0; i < stage->value_count; i++) is_live[stage->first_value + i] = false;
        EACH (tap, stage->taps) is_live[tap->value] = true;
        most = MAX(most, words_of_values(trip, is_live));
    }
    return most;
}

int resident_tiles(const Chip *chip, const Trip *trip, Variant variant) {
    int for_patch = patch_cells(variant) * held_words(trip);
    Resources resources = {.registers = for_patch + for_patch / 4 + SPARE_REGISTERS, .max_block = variant.block};
    return occupancy_of(chip, resources, variant.block, shared_bytes(trip, variant)).blocks;
}

static int dynamic_shared(const Specialized *kernel, Variant variant, UNUSED const Workload *work) {
    return shared_bytes(kernel->code.trip, variant);
}

static int least_resident(const Chip *chip, const Specialized *kernel, Variant variant) {
    return resident_tiles(chip, kernel->code.trip, variant);
}

static void estimate(const Specialized *kernel, Variant variant, Resources *resources) {
    resources->registers += patch_cells(variant) * held_words(kernel->code.trip);
}

const FormRules GPU_TRIP = {
    .on_gpu = true,
    .lay_out = lay_out_trip,
    .own_words = OWN_WORDS(TripArguments),
    .dynamic_shared = dynamic_shared,
    .least_resident = least_resident,
    .estimate = estimate,
};
