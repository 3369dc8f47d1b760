#include "schedule/cpu/scan.h"

#include "schedule/cpu/policy.h"

enum {
    COLUMN_LANES = 1024, // fewer than a reduce has, since only strips can share out a scan
    MOST_COLUMN_UNITS = 1024,
};

static bool is_exact(const Code *code) {
    bool exact = !code->fold || code->fold->exact;
    EACH (fold, code->collectives) exact &= (*fold)->exact;
    return exact;
}

// Totalling costs a second pass, which one thread need not make unless the bits would differ.
static void lay_out_sequence(Layout *l) {
    const Code *code = &l->kernel->code;
    int64_t most = is_exact(code) && l->target->threads == 1 ? 1 : MAX_SPLITS;
    CpuScanArguments arguments = {.positions_a_task =
                                      cut_into_units(l, work_positions(l->work), COARSE * grain_of(l->kernel), most)};
    int64_t units = l->geometry->common.units;
    size_t bytes = table_bytes(code->fold, units);
    for (int i = 0; i < code->collectives.count; i++) {
        arguments.totals[i] = (int64_t)(bytes / sizeof(uint64_t));
        bytes += table_bytes(code->collectives.items[i], units);
        add_launch(l, units - 1);
    }
    add_launch(l, units);
    add_launch(l, code->fold ? 1 : 0);
    give_arguments(l, &arguments);
    l->geometry->scratch_bytes = bytes;
}

const FormRules CPU_SCAN = {
    .patterns = ONLY(PATTERN_SCAN),
    .vary = vary_nothing,
    .lay_out = lay_out_sequence,
    .own_words = OWN_WORDS(CpuScanArguments),
};

static Variant vary_columns(const Demand *d) {
    return cpu_variant(lanes_for(d->kernel, COLUMN_LANES));
}

static void lay_out_columns(Layout *l) {
    const Fold *fold = l->kernel->code.fold;
    Strips strips = cut_into_strips(l);
    int64_t worth_a_task = divide_up(grain_of(l->kernel), MAX(strip_positions(l), 1));
    strips.for_a_unit = cut_into_units(l, strips.count, worth_a_task, MOST_COLUMN_UNITS);
    add_launch(l, l->geometry->common.units);
    add_launch(l, fold ? 1 : 0);
    give_arguments(l, &(CpuColumnScanArguments){strips});
    l->geometry->scratch_bytes = table_bytes(fold, l->geometry->common.units);
}

const FormRules CPU_COLUMN_SCAN = {
    .patterns = ONLY(PATTERN_SCAN),
    .suits = demand_has_inner_axes,
    .vary = vary_columns,
    .lay_out = lay_out_columns,
    .own_words = OWN_WORDS(CpuColumnScanArguments),
};
