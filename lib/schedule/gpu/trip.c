#include "schedule/gpu/trip.h"

#include "schedule/gpu/policy.h"

enum { SPARE_REGISTERS = 40 }; // beside the patch, and a quarter as many for the values of a pass

// --- Tiles

TileAxis cut_trip_axis(const Trip *trip, Variant variant, const Workload *work, int axis) {
    int64_t size = trip_axis_size(work, axis);
    int64_t extent = tile_extent(variant, axis);
    int vector = axis == TILE_AXES - 1 ? variant.width : 1;
    int64_t halo = round_up(work->passes * trip->reach.cells[axis], vector);
    if (!trip->wraps[axis] && size <= extent) return (TileAxis){halo, extent, 1};
    int64_t stride = extent - 2 * halo;
    if (stride <= 0) return (TileAxis){.halo = halo};
    int64_t to_cover = trip->wraps[axis] ? size : size - 2 * halo;
    return (TileAxis){halo, stride, divide_up(to_cover, stride)};
}

int64_t count_trip_tiles(const Trip *trip, Variant variant, const Workload *work) {
    int64_t tiles = 1;
    for (int axis = 0; axis < TILE_AXES; axis++) tiles *= cut_trip_axis(trip, variant, work, axis).tiles;
    return tiles;
}

static void lay_out_tiles(Layout *l) {
    const Trip *trip = l->kernel->code.trip;
    TripArguments arguments = {.first_pass = l->work->first_pass, .passes = l->work->passes};
    for (int axis = 0; axis < TILE_AXES; axis++) {
        TileAxis cut = cut_trip_axis(trip, l->variant, l->work, axis);
        int64_t size = trip_axis_size(l->work, axis);
        arguments.halo[axis] = cut.halo;
        arguments.stride[axis] = cut.stride;
        arguments.tiles[axis] = cut.tiles;
        arguments.wrapped_origin[axis] = size - cut.halo % size;
    }
    give_arguments(l, &arguments);
    l->geometry->common.units = count_trip_tiles(trip, l->variant, l->work);
}

// --- Resources

bool row_is_shared(Variant variant, Reach reach, int plane, int row) {
    const int at[] = {plane, row};
    for (int axis = 0; axis < COUNT_OF(at); axis++) {
        bool is_near_edge = at[axis] < reach.cells[axis] || at[axis] >= variant.patch[axis] - reach.cells[axis];
        if (is_near_edge && variant.threads[axis] > 1) return true;
    }
    return false;
}

int shared_cells(Variant variant, Reach reach) {
    int private_cells = variant.patch[TILE_AXES - 1];
    for (int axis = 0; axis < TILE_AXES - 1; axis++) {
        int near_edges = variant.threads[axis] > 1 ? 2 * reach.cells[axis] : 0;
        private_cells *= MAX(variant.patch[axis] - near_edges, 0);
    }
    return patch_cells(variant) - private_cells;
}

int exchange_bytes(const Trip *trip, Variant variant) {
    int most = 0;
    EACH (exchange, trip->exchanges) {
        int bytes = 0;
        EACH (value, exchange->values)
            bytes += shared_cells(variant, value->reach) * scalar_bytes(value->type) * variant.block;
        most = MAX(most, bytes);
    }
    return most;
}

static int shared_bytes(const Trip *trip, Variant variant) {
    return exchange_bytes(trip, variant) * (variant.alternates ? 2 : 1);
}

int held_words(const Trip *trip) {
    int words = 0;
    EACH (held, trip->held) words += scalar_bytes(held_type(held->type)) / 4;
    return words;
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
    .lay_out = lay_out_tiles,
    .own_words = OWN_WORDS(TripArguments),
    .dynamic_shared = dynamic_shared,
    .least_resident = least_resident,
    .estimate = estimate,
};
