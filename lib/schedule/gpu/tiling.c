#include "schedule/gpu/tiling.h"

#include "schedule/gpu/tiling_search.h"

#include <math.h>

double kernel_us(const Target *target, double bytes, double operations) {
    double computing = operations / SLOTS_A_CYCLE / target->chip.multiprocessors;
    double moving = bytes / bytes_a_cycle(target);
    return (fmax(moving, computing) + TRIP_COSTS.launch_cycles) / target->chip.megahertz;
}

double plain_pass_us(const Target *target, const Specialized *kernel, const Workload *work, double moving_us) {
    return unblocked_pass_us(target, kernel->code.trip, work, survey_cell(&target->chip, kernel), moving_us);
}

int chained_bytes(const Target *target) {
    enum { SMALLEST_TILE = 1024 }; // cells across a stream, with the widest halo that a chain has
    return target_is_gpu(target) ? target->chip.block_shared / SMALLEST_TILE : 0;
}

bool tiling_streams(const Tiling *tiling) {
    return tiling->variant.form == FORM_GPU_STREAM;
}

Tiling choose_tiling(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes, int passes) {
    TilingSearch s = {
        target, kernel, kernel->code.trip, work, sizes, passes, .cell = survey_cell(&target->chip, kernel)};
    for (int axis = 0; axis < TILE_AXES; axis++)
        if (trip_axis_size(work, axis) <= s.trip->margin[axis]) return s.best;
    try_tiles(&s);
    try_streams(&s);
    if (s.best.passes || s.trip->repeats) return s.best;
    // A chain has no other way to run.
    if (sizes.block || sizes.items) return choose_tiling(target, kernel, work, (Sizes){0}, passes);
    s.may_spill = true;
    try_streams(&s);
    return s.best;
}
