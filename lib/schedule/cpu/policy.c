#include "schedule/cpu/policy.h"

enum {
    TASK_COST = 1 << 18,   // machine instructions, roughly
    LOOP_WEIGHT = 4,       // since a body's cost counts few passes of a loop
    LANE_BYTES = 32 << 10, // of stack
    TASK_ALIGNMENT = 64,   // positions, so that no two tasks write to one cache line
};

Variant cpu_variant(int width) {
    return (Variant){.block = 1, .width = width, .depth = 1};
}

Variant vary_nothing(UNUSED const Demand *d) {
    return cpu_variant(1);
}

int lanes_for(const Specialized *kernel, int most) {
    size_t lane_bytes = table_bytes(kernel->code.fold, 1);
    EACH (fold, kernel->code.collectives) lane_bytes += table_bytes(*fold, 1);
    while (most > 1 && (size_t)most * lane_bytes > LANE_BYTES) most /= 2;
    return most;
}

int64_t grain_of(const Specialized *kernel) {
    int cost = kernel->cost * (kernel->has_loops ? LOOP_WEIGHT : 1);
    return MAX(TASK_COST / (cost + 1), 1);
}

int64_t cut_into_units(Layout *l, int64_t count, int64_t each, int64_t most) {
    each = MAX(each, divide_up(count, most));
    l->geometry->common.units = MAX(divide_up(count, each), 1);
    return each;
}

void add_launch(Layout *l, int64_t tasks) {
    l->geometry->tasks[l->geometry->launches++] = tasks;
}

int64_t cut_into_runs(Layout *l) {
    int64_t grain = round_up(grain_of(l->kernel), MAX(l->variant.width, TASK_ALIGNMENT));
    int64_t positions_a_task = cut_into_units(l, work_positions(l->work), grain, INT64_MAX);
    add_launch(l, l->geometry->common.units);
    return positions_a_task;
}

Strips cut_into_strips(const Layout *l) {
    int64_t in_a_row = divide_up(l->work->inner, l->variant.width);
    return (Strips){.count = l->work->outer * in_a_row, .in_a_row = in_a_row};
}

int64_t strip_positions(const Layout *l) {
    return l->work->along * MIN(l->work->inner, l->variant.width);
}
