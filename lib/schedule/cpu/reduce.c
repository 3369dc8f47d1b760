#include "schedule/cpu/reduce.h"

#include "schedule/cpu/policy.h"

enum {
    ROW_LANES = 256,
    SHORTEST_LANED_ROW = 32,
    STEPS_A_LANE = 8, // at least
    COLUMN_LANES = 4096,
    // Each split of columns leaves a row of totals, which should be little beside the rows that it reads.
    ROWS_A_SPLIT = 256,
    FEW_SPLITS = 16,
};

typedef struct {
    int64_t count, size; // in positions
    int64_t grain;
} Groups;

// A power of two divides evenly among the usual numbers of threads.
static int64_t count_splits(const Workload *work, Groups groups) {
    int64_t most = power_of_two_down(MAX(MIN(groups.size / groups.grain, work->along), 1));
    if (work->inner > 1) most = MIN(most, power_of_two_down(MAX(work->along / ROWS_A_SPLIT, FEW_SPLITS)));
    return MIN(most, divide_up(MAX_SPLITS, groups.count));
}

// Returns how many groups a unit gets.
static int64_t share_groups(Layout *l, Groups groups, int64_t splits, CpuSplitting *splitting) {
    int64_t results = l->work->outer * l->work->inner;
    *splitting = (CpuSplitting){.splits = splits,
                                .split_length = divide_up(l->work->along, splits),
                                .results = results,
                                .parts = splits > 1 ? splits * results : 0};
    int64_t worth_a_task = splits > 1 ? 1 : divide_up(groups.grain, MAX(groups.size, 1));
    int64_t groups_a_unit = cut_into_units(l, groups.count, worth_a_task, INT64_MAX);
    add_launch(l, l->geometry->common.units * splits);
    if (splits > 1) add_launch(l, divide_up(results, FINISHED_TOGETHER));
    l->geometry->scratch_bytes = table_bytes(l->kernel->code.fold, splitting->parts);
    return groups_a_unit;
}

// --- Rows

static Variant vary_rows(const Demand *d) {
    const Fold *fold = d->kernel->code.fold;
    bool is_ordered = fold && !fold->commutative;
    return cpu_variant(d->work->along < SHORTEST_LANED_ROW || is_ordered ? 1 : lanes_for(d->kernel, ROW_LANES));
}

static int64_t count_row_lanes(const Layout *l) {
    return power_of_two_up(clamp(l->work->along / STEPS_A_LANE, 1, l->variant.width));
}

static void lay_out_rows(Layout *l) {
    Groups rows = {l->work->outer, l->work->along, grain_of(l->kernel)};
    int64_t splits = l->kernel->kernel->pattern == PATTERN_RESIDENT ? 1 : count_splits(l->work, rows);
    CpuRowArguments arguments = {.lanes = count_row_lanes(l)};
    arguments.rows_a_unit = share_groups(l, rows, splits, &arguments.splitting);
    give_arguments(l, &arguments);
}

const FormRules CPU_ROWS = {
    .patterns = ONLY(PATTERN_REDUCE),
    .vary = vary_rows,
    .lay_out = lay_out_rows,
    .own_words = OWN_WORDS(CpuRowArguments),
};

const FormRules CPU_RESIDENT = {
    .patterns = ONLY(PATTERN_RESIDENT),
    .vary = vary_rows,
    .lay_out = lay_out_rows,
    .own_words = OWN_WORDS(CpuRowArguments),
};

// --- Rows and columns

static bool folds_columns(const Demand *d) {
    return d->kernel->code.fold != NULL;
}

// Each unit is a split of all the columns.
static void lay_out_crosswise(Layout *l) {
    int64_t along = l->work->along;
    int64_t worth_a_task = MAX(divide_up(COARSE * grain_of(l->kernel), along), FEW_SPLITS);
    CpuRowArguments arguments = {.rows_a_unit = cut_into_units(l, l->work->outer, worth_a_task, MAX_SPLITS),
                                 .lanes = count_row_lanes(l)};
    int64_t units = l->geometry->common.units;
    arguments.splitting = (CpuSplitting){.splits = units, .results = along, .parts = units * along};
    give_arguments(l, &arguments);
    add_launch(l, units);
    add_launch(l, divide_up(along, FINISHED_TOGETHER));
    l->geometry->scratch_bytes = table_bytes(l->kernel->code.fold, arguments.splitting.parts);
}

const FormRules CPU_CROSSWISE = {
    .patterns = ONLY(PATTERN_RESIDENT),
    .suits = folds_columns,
    .vary = vary_rows,
    .lay_out = lay_out_crosswise,
    .own_words = OWN_WORDS(CpuRowArguments),
};

// --- Columns

static Variant vary_columns(const Demand *d) {
    return cpu_variant(lanes_for(d->kernel, COLUMN_LANES));
}

static void lay_out_columns(Layout *l) {
    CpuColumnArguments arguments = {.strips = cut_into_strips(l)};
    Groups groups = {arguments.strips.count, strip_positions(l), COARSE * grain_of(l->kernel)};
    arguments.strips.for_a_unit = share_groups(l, groups, count_splits(l->work, groups), &arguments.splitting);
    give_arguments(l, &arguments);
}

const FormRules CPU_COLUMNS = {
    .patterns = ONLY(PATTERN_REDUCE),
    .suits = demand_has_inner_axes,
    .vary = vary_columns,
    .lay_out = lay_out_columns,
    .own_words = OWN_WORDS(CpuColumnArguments),
};
