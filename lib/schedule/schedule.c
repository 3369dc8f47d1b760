// What is the same for all forms, and the calls through their table.
#include "schedule/rules.h"

#include "plan/contraction.h"
#include "schedule/optimism.h"
#include "schedule/scratch_homes.h"

#define AS_ROW(form, rules, name) [form] = {&(rules), name},
static const struct {
    const FormRules *rules;
    const char *name;
} TABLE[FORM_COUNT] = {FORMS(AS_ROW)};
#undef AS_ROW

static const FormRules *rules_of(Variant variant) {
    return TABLE[variant.form].rules;
}

// --- Variants

static int64_t count_bins(const Plan *plan, const Kernel *kernel, const Number *symbols) {
    if (kernel->pattern == PATTERN_SCATTER) {
        const Shape *bins = &plan->graph.fields.items[kernel->code.sinks.items[0]].shape;
        return shape_count(bins, 0, bins->rank, symbols);
    }
    if (kernel->pattern == PATTERN_SEGMENTS) return dim_value(kernel->segments.count, symbols);
    if (kernel->pattern == PATTERN_SHORTLIST) return dim_value(kernel->shortlist.length, symbols);
    if (kernel->pattern != PATTERN_PARTITION) return 0;
    const Shape *starts = &plan->graph.fields.items[kernel->code.starts].shape;
    return dim_value(starts->dims[starts->rank - 1], symbols);
}

Workload measure_work(const Plan *plan, const Kernel *kernel, const Number *symbols) {
    const Shape *domain = &kernel->domain;
    Workload work = {.outer = shape_count(domain, 0, kernel->axes.first, symbols),
                     .along = shape_count(domain, kernel->axes.first, kernel->axes.end, symbols),
                     .inner = shape_count(domain, kernel->axes.end, domain->rank, symbols),
                     .bins = count_bins(plan, kernel, symbols)};
    if (kernel->pattern == PATTERN_SCATTER) work.bin_rows = shape_count(domain, 0, kernel->scatter.own_axes, symbols);
    int64_t *counts[] = {[BATCH_INDEX] = &work.batches, [ROW_INDEX] = &work.rows, [COLUMN_INDEX] = &work.columns};
    for (int i = 0; kernel->pattern == PATTERN_CONTRACTION && i < COUNT_OF(counts); i++)
        *counts[i] = shape_count(&kernel->contraction->axes[i], 0, kernel->contraction->axes[i].rank, symbols);
    const Shape *inner = kernel->code.inner ? &kernel->contraction->inner->axes[DEPTH_INDEX] : NULL;
    if (inner) work.inner_depth = shape_count(inner, 0, inner->rank, symbols);
    return work;
}

bool demand_has_inner_axes(const Demand *d) {
    return has_inner_axes(d->kernel);
}

static bool suits(const FormRules *rules, const Demand *d) {
    if (rules->on_gpu != target_is_gpu(d->target)) return false;
    if (!(rules->patterns & ONLY(d->kernel->kernel->pattern))) return false;
    return !rules->suits || rules->suits(d);
}

// The last form for each pattern suits all its kernels.
Variant choose_variant(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes) {
    Demand demand = {target, kernel, work, sizes};
    Form form = 0;
    while (form + 1 < FORM_COUNT && !suits(TABLE[form].rules, &demand)) form++;
    Variant variant = TABLE[form].rules->vary(&demand);
    variant.form = form;
    variant.moves_runs = target_is_gpu(target) && kernel->has_strides && variant.width > 1 && !variant.unaligned &&
                         variant.width <= work->aligned.runs[0];
    variant.has_scratch_on_chip = scratch_fits_on_chip(target, kernel, work, variant);
    variant.is_optimistic = target_is_gpu(target) && kernel->gains_by_optimism && has_work_for_optimism(kernel, work);
    return variant;
}

bool variant_equal(Variant a, Variant b) {
    bool same_tile =
        a.block == b.block && a.width == b.width && a.depth == b.depth && a.lines == b.lines && a.kept == b.kept;
    bool same_stream = a.passes == b.passes && a.unrolled == b.unrolled && a.loads_rings == b.loads_rings;
    bool same_trip = same_stream && a.alternates == b.alternates && a.snug == b.snug &&
                     !memcmp(a.patch, b.patch, sizeof a.patch) && !memcmp(a.threads, b.threads, sizeof a.threads);
    bool same_fft = !memcmp(&a.fft, &b.fft, sizeof a.fft);
    bool same_load =
        a.is_optimistic == b.is_optimistic && a.has_long_shares == b.has_long_shares && a.is_sparse == b.is_sparse;
    bool same_blocking = !memcmp(&a.blocking, &b.blocking, sizeof a.blocking) &&
                         !memcmp(&a.inner_blocking, &b.inner_blocking, sizeof a.blocking);
    return a.form == b.form && same_load && same_fft && same_blocking && a.has_unit_loop == b.has_unit_loop &&
           a.unaligned == b.unaligned && a.moves_runs == b.moves_runs && a.by_owner == b.by_owner &&
           a.lies_across == b.lies_across && a.has_scratch_on_chip == b.has_scratch_on_chip && same_tile && same_trip;
}

static void blocking_print(Text *text, Blocking blocking) {
    int words[sizeof blocking / sizeof(int)];
    memcpy(words, &blocking, sizeof words);
    for (int i = 0; blocking.step && i < COUNT_OF(words); i++) text_add(text, " %d", words[i]);
}

void variant_print(Text *text, Variant variant) {
    text_add(text, " %d %d %d %d %d %d %d %d %u", variant.form, variant.block, variant.width, variant.depth,
             variant.lines, variant.has_unit_loop, variant.unaligned, variant.alternates, variant.snug);
    text_add(text, " %d %d %d %d", variant.moves_runs, variant.kept, variant.by_owner, variant.has_scratch_on_chip);
    text_add(text, " %d %d %d %d", variant.is_optimistic, variant.has_long_shares, variant.is_sparse,
             variant.lies_across);
    if (variant.passes) text_add(text, " %d %d %d", variant.passes, variant.unrolled, variant.loads_rings);
    if (variant.fft.length) text_add(text, " %d %d %d", variant.fft.length, variant.fft.team, variant.fft.is_across);
    blocking_print(text, variant.blocking);
    blocking_print(text, variant.inner_blocking);
    for (int axis = 0; axis < TILE_AXES; axis++) text_add(text, " %dx%d", variant.threads[axis], variant.patch[axis]);
    text_add(text, "\n");
}

const char *variant_form_name(Variant variant) {
    return TABLE[variant.form].name;
}

bool forms_supply_indices(const Target *target, Pattern pattern) {
    unsigned by_rows = ONLY(PATTERN_REDUCE) | ONLY(PATTERN_CONTRACTION) | ONLY(PATTERN_SEGMENTS) |
                       ONLY(PATTERN_RESIDENT) | ONLY(PATTERN_SHORTLIST) | ONLY(PATTERN_FFT);
    return !target_is_gpu(target) || (by_rows & ONLY(pattern));
}

// --- Resources

int variant_dynamic_shared(const Specialized *kernel, Variant variant, const Workload *work) {
    int own = rules_of(variant)->dynamic_shared ? rules_of(variant)->dynamic_shared(kernel, variant, work) : 0;
    return variant.has_scratch_on_chip ? (int)(round_up(own, RACK_ALIGNMENT) + variant.block * work->scratch_bytes)
                                       : own;
}

bool variant_zeroes_scratch(Variant variant) {
    return rules_of(variant)->zeroes_scratch;
}

int least_resident_blocks(const Chip *chip, const Specialized *kernel, Variant variant) {
    return rules_of(variant)->least_resident ? rules_of(variant)->least_resident(chip, kernel, variant) : 0;
}

Resources estimate_resources(const Specialized *kernel, Variant variant) {
    enum { FOR_ADDRESSES = 14, COST_A_REGISTER = 16, MOST_FOR_BODY = 32, MOST = 255, BLOCK_REGISTERS = 64 << 10 };
    int folded_words = kernel->code.fold ? fold_words(kernel->code.fold) : 0;
    EACH (fold, kernel->code.collectives) folded_words += fold_words(*fold);
    int loaded_words = 0;
    EACH (buffer, kernel->buffers)
        if (buffer->tiled && !buffer->written) loaded_words += (int)divide_up(scalar_bytes(buffer->type), 4);

    int for_tile = variant.depth * (variant.width * loaded_words + folded_words);
    int for_body = MIN(kernel->cost / COST_A_REGISTER, MOST_FOR_BODY);
    Resources resources = {.registers = FOR_ADDRESSES + for_tile + for_body,
                           .static_shared = folded_words * variant.block / 4,
                           .max_block = variant.block};
    if (rules_of(variant)->estimate) rules_of(variant)->estimate(kernel, variant, &resources);
    resources.registers = MIN(resources.registers, MIN(MOST, BLOCK_REGISTERS / variant.block));
    return resources;
}

// --- Layouts

int first_buffer_argument(Variant variant) {
    return COMMON_WORDS + rules_of(variant)->own_words;
}

int argument_count(const Specialized *kernel, Variant variant) {
    int last = kernel->racks.count ? WORDS_IN(RackArguments) : kernel->counters.count;
    return first_buffer_argument(variant) + kernel->buffers.count + kernel->uniform_count + last;
}

void give_arguments(Layout *l, const void *arguments) {
    memcpy(l->geometry->own, arguments, (size_t)rules_of(l->variant)->own_words * sizeof(uint64_t));
}

// A fold of nothing still has a result to store.
static bool has_work(const Specialized *kernel, const Workload *work) {
    if (kernel->kernel->pattern == PATTERN_CONTRACTION) return work->outer && work->inner;
    if (kernel->kernel->pattern == PATTERN_REDUCE) return work->outer && work->inner;
    if (kernel->kernel->pattern == PATTERN_SEGMENTS) return work->bins && work->inner;
    if (kernel->kernel->pattern == PATTERN_SHORTLIST) return work->bins && work->outer;
    return work_positions(work) || (kernel->kernel->pattern == PATTERN_SCAN && kernel->code.fold);
}

static void lay_out_on_gpu(Layout *l, int given_grid, int resident) {
    const Chip *chip = &l->target->chip;
    Geometry *geometry = l->geometry;
    l->wave = given_grid ? MIN(given_grid, MOST_GIVEN_BLOCKS) : (int64_t)MAX(resident, 1) * chip->multiprocessors;
    l->most_waves = MAX_GRID;
    geometry->launches = 1;
    rules_of(l->variant)->lay_out(l);
    int64_t units = geometry->common.units;
    geometry->grid = given_grid ? (int)MIN(given_grid, units) : grid_for(chip, resident, units, l->most_waves);
    geometry->dynamic_shared = variant_dynamic_shared(l->kernel, l->variant, l->work);
}

Geometry lay_out(const Target *target, const Specialized *kernel, Variant variant, const Workload *work, Sizes sizes,
                 int resident) {
    const FormRules *rules = rules_of(variant);
    Geometry geometry = {
        .common = {.outer = work->outer, .along = work->along, .inner = work->inner, .positions = work_positions(work)},
        .zero_scratch = rules->zeroes_scratch};
    if (!rules->launches_when_empty && !has_work(kernel, work)) return geometry;
    Layout layout = {target, kernel, work, variant, .geometry = &geometry};
    if (rules->on_gpu)
        lay_out_on_gpu(&layout, sizes.grid, resident);
    else
        rules->lay_out(&layout);
    if (kernel->racks.count) lay_out_scratch(target, variant, work, &geometry);
    return geometry;
}
