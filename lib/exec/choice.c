#include "exec/choice.h"

#include "exec/series.h"
#include "plan/touches.h"
#include "schedule/scratch_homes.h"

bool assumptions_hold(const KernelVersion *version, const Bindings *bindings) {
    return bindings->values[version->specialized->prologue->results.items[0]->id].u;
}

KernelVersion *choose_version(Program *program, PlanCode *code, int kernel, Bindings *bindings, Error *error) {
    for (Mode mode = MODE_TYPICAL;; mode = MODE_GENERAL) {
        KernelVersion *version = program_version(program, code, kernel, mode, error);
        if (!version || !bindings_evaluate(bindings, version->specialized->prologue, error)) return NULL;
        if (mode == MODE_GENERAL || assumptions_hold(version, bindings)) return version;
    }
}

static bool take_entry(Choice *choice, const Context *context, SizeTable table) {
    const Workload *work = &choice->work;
    SizeEntry wanted = {.device = context->target.name,
                        .kernel = choice->wanted.version->specialized->kernel->name,
                        .code = choice->wanted.version->code.hex,
                        .elements = work_positions(work)};
    const SizeEntry *entry = size_table_find(table, &wanted, context->load);
    if (!entry) return false;
    double block = (double)entry->block[0] * MAX(entry->block[1], 1) * MAX(entry->block[2], 1);
    double grid = (double)entry->grid[0] * MAX(entry->grid[1], 1) * MAX(entry->grid[2], 1);
    choice->sizes = (Sizes){(int)MIN(block, MAX_BLOCK), entry->items, (int)MIN(grid, MAX_GRID)};
    return true;
}

Choice choose_sizes(const Program *program, const Plan *plan, KernelVersion *version, const Number *symbols,
                    Alignment aligned, const Sizes *trial) {
    const Context *context = program->context;
    const Kernel *kernel = version->specialized->kernel;
    Choice choice = {.wanted.version = version, .work = measure_work(plan, kernel, symbols), .origin = "the policy"};
    choice.work.aligned = aligned;
    if (trial)
        choice.sizes = *trial;
    else if (take_entry(&choice, context, context->sizes))
        choice.origin = "the file of sizes";
    else if (take_entry(&choice, context, context->tuned))
        choice.origin = "an earlier tune";
    if (kernel->hints.block) choice.sizes.block = kernel->hints.block;
    if (kernel->hints.grid) choice.sizes.grid = kernel->hints.grid;
    if (kernel->hints.block || kernel->hints.grid) choice.origin = "the step's hints";
    return choice;
}

void take_tiling(Choice *choice, const Tiling *tiling) {
    choice->wanted.variant = tiling->variant;
    choice->work.passes = tiling->passes;
    choice->work.parts = tiling->parts;
    choice->work.sector_cells = tiling->sector_cells;
    choice->sizes.grid = 0;
}

static Workload work_to_tile_for(const Plan *plan, const Kernel *kernel, const Bindings *bindings,
                                 const Workload *own) {
    if (!follows_series(bindings, plan, &kernel->domain)) return *own;
    Workload middle = measure_work(plan, kernel, bindings->middle_symbols);
    if (!middle.outer || !middle.along || !middle.inner) return *own;
    middle.aligned = own->aligned;
    middle.stands_for_others = true;
    return middle;
}

Choice choose_launch(Program *program, const Plan *plan, KernelVersion *version, const Bindings *bindings,
                     Alignment aligned, const Sizes *trial) {
    Inst *const *alignments = version->specialized->prologue->results.items + 1 + version->specialized->uniform_count;
    for (int group = 0; group < RUN_GROUPS; group++) {
        uint64_t multiple = bindings->values[alignments[group]->id].u | (uint64_t)aligned.runs[group];
        aligned.runs[group] = 1 << __builtin_ctzll(multiple);
    }
    Choice choice = choose_sizes(program, plan, version, bindings->symbols, aligned, trial);
    choice.work.scratch_bytes = scratch_bytes_a_thread(version->specialized, bindings->values);
    choice.sizes = sizes_for_scratch(&program->context->target, version->specialized, &choice.work, choice.sizes);
    if (version->specialized->code.trip) {
        choice.work.passes = 1;
        Tiling tiling = program_tiling(program, version, &choice.work, choice.sizes);
        take_tiling(&choice, &tiling);
    } else if (version->specialized->kernel->pattern == PATTERN_CONTRACTION) {
        Workload work = work_to_tile_for(plan, version->specialized->kernel, bindings, &choice.work);
        choice.wanted.variant = program_tiling(program, version, &work, choice.sizes).variant;
    } else {
        choice.wanted.variant =
            choose_variant(&program->context->target, version->specialized, &choice.work, choice.sizes);
    }
    return choice;
}

size_t field_bytes(const Plan *plan, int field, const Number *symbols) {
    const Field *info = &plan->graph.fields.items[field];
    return (size_t)shape_count(&info->shape, 0, info->shape.rank, symbols) * (size_t)scalar_bytes(info->type);
}

double bytes_moved(const Plan *plan, const Kernel *kernel, const Number *symbols) {
    double bytes = 0;
    if (kernel->touches)
        EACH (touch, *kernel->touches) {
            double elements = touched_elements(&plan->graph, touch, symbols);
            bytes += elements * scalar_bytes(plan->graph.fields.items[touch->field].type);
        }
    return bytes;
}
