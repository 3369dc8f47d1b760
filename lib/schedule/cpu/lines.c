#include "schedule/cpu/lines.h"

#include "schedule/cpu/policy.h"

enum {
    WIDEST_BAND = 16,
    FEWEST_BANDS = 4,         // for threads to share
    SHUTTLE_BYTES = 96 << 10, // of stack
    FEWEST_STEPS = 8,
    MOST_STEPS = 1024,
    MOST_UNITS = 1024,
};

static bool suits(const Demand *d) {
    return code_is_sequential(&d->kernel->code) && !has_inner_axes(d->kernel);
}

// A long stretch of each row lets the processor fetch ahead, which is worth more than staying in the first cache.
static Variant vary(const Demand *d) {
    int slot_bytes = 0;
    EACH (fold, d->kernel->code.collectives) slot_bytes += fold_bytes(*fold);
    int64_t slots = power_of_two_down(SHUTTLE_BYTES / MAX(slot_bytes, 1));
    int64_t rows = MIN(power_of_two_down(d->work->outer / FEWEST_BANDS), slots / FEWEST_STEPS);
    Variant variant = cpu_variant((int)clamp(rows, 1, WIDEST_BAND));
    variant.depth = (int)clamp(slots / variant.width, FEWEST_STEPS, MOST_STEPS);
    return variant;
}

static void lay_out_bands(Layout *l) {
    const Fold *fold = l->kernel->code.fold;
    int64_t band = l->variant.width;
    int64_t worth_a_task = divide_up(grain_of(l->kernel), MAX(band * l->work->along, 1));
    int64_t bands_a_unit = cut_into_units(l, divide_up(l->work->outer, band), worth_a_task, MOST_UNITS);
    add_launch(l, l->geometry->common.units);
    add_launch(l, fold ? 1 : 0);
    give_arguments(l, &(CpuLineArguments){bands_a_unit * band});
    l->geometry->scratch_bytes = table_bytes(fold, l->geometry->common.units);
}

const FormRules CPU_LINES = {
    .patterns = ONLY(PATTERN_SCAN),
    .suits = suits,
    .vary = vary,
    .lay_out = lay_out_bands,
    .own_words = OWN_WORDS(CpuLineArguments),
};
