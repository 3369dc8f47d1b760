#include "exec/choice.h"

KernelForm *choose_form(Program *program, PlanCode *code, int kernel, Bindings *bindings, Error *error) {
    for (bool general = false;; general = true) {
        KernelForm *form = program_form(program, code, kernel, general, error);
        if (!form || !bindings_evaluate(bindings, form->specialized->prologue, error)) return NULL;
        if (general || bindings->values[form->specialized->prologue->results.items[0]->id].u) return form;
    }
}

static Workload measure_work(const Plan *plan, const Kernel *kernel, const Number *symbols) {
    const Shape *domain = &kernel->domain;
    Workload work = {.outer = shape_count(domain, 0, kernel->first_axis, symbols),
                     .along = shape_count(domain, kernel->first_axis, kernel->end_axis, symbols),
                     .inner = shape_count(domain, kernel->end_axis, domain->rank, symbols)};
    if (kernel->pattern != PATTERN_SCATTER && kernel->pattern != PATTERN_PARTITION) return work;
    const Shape *bins =
        &plan->graph.fields
             .items[kernel->pattern == PATTERN_SCATTER ? kernel->code.sinks.items[0] : kernel->code.starts]
             .shape;
    work.bins = shape_count(bins, kernel->pattern == PATTERN_SCATTER ? 0 : bins->rank - 1, bins->rank, symbols);
    return work;
}

static bool take_entry(Choice *choice, const Context *context, SizeTable table) {
    const Workload *work = &choice->work;
    SizeEntry wanted = {.device = context->target.name,
                        .kernel = choice->wanted.form->specialized->kernel->name,
                        .code = choice->wanted.form->code.hex,
                        .elements = work->outer * work->along * work->inner};
    const SizeEntry *entry = size_table_find(table, &wanted, context->load);
    if (!entry) return false;
    double block = (double)entry->block[0] * MAX(entry->block[1], 1) * MAX(entry->block[2], 1);
    double grid = (double)entry->grid[0] * MAX(entry->grid[1], 1) * MAX(entry->grid[2], 1);
    choice->sizes = (Sizes){(int)MIN(block, MAX_BLOCK), entry->items, (int)MIN(grid, MAX_GRID)};
    return true;
}

Choice choose_launch(const Program *program, const Plan *plan, KernelForm *form, const Number *symbols,
                     int aligned_width, const Sizes *trial) {
    const Context *context = program->context;
    const Kernel *kernel = form->specialized->kernel;
    Choice choice = {.wanted.form = form, .work = measure_work(plan, kernel, symbols), .origin = "the policy"};
    choice.work.aligned_width = aligned_width;
    if (trial)
        choice.sizes = *trial;
    else if (take_entry(&choice, context, context->sizes))
        choice.origin = "the file of sizes";
    else if (take_entry(&choice, context, context->tuned))
        choice.origin = "an earlier tune";
    if (kernel->hints.block) choice.sizes.block = kernel->hints.block;
    if (kernel->hints.grid) choice.sizes.grid = kernel->hints.grid;
    if (kernel->hints.block || kernel->hints.grid) choice.origin = "the step's hints";
    choice.wanted.variant = choose_variant(&context->target, form->specialized, &choice.work, choice.sizes);
    return choice;
}

size_t field_bytes(const Plan *plan, int field, const Number *symbols) {
    const Field *info = &plan->graph.fields.items[field];
    return (size_t)shape_count(&info->shape, 0, info->shape.rank, symbols) * (size_t)scalar_bytes(info->type);
}

double bytes_moved(const Plan *plan, const Kernel *kernel, const Number *symbols) {
    double bytes = 0;
    EACH (field, kernel->reads) bytes += (double)field_bytes(plan, *field, symbols);
    EACH (field, kernel->writes) bytes += (double)field_bytes(plan, *field, symbols);
    return bytes;
}

// --- Forecasts

static void destroy_bindings(void *bindings) {
    bindings_destroy(bindings);
}

// A count that the device finds is taken to be as large as the domain that it comes from.
static bool assume_late_symbols(Bindings *b, Error *error) {
    const Graph *graph = b->graph;
    for (int i = 0; i < graph->symbols.count; i++) {
        const Symbol *symbol = &graph->symbols.items[i];
        if (!symbol->fetches.count) continue;
        b->assumed = true;
        if (symbol->function && !bindings_compute(b, i, error)) return false;
        const Shape *domain =
            symbol->function ? NULL : &graph->nodes.items[graph->fields.items[symbol->field].node].domain;
        if (domain) b->symbols[i].i = shape_count(domain, 0, domain->rank, b->symbols);
    }
    return true;
}

static bool resolve_defaults(Arena *arena, const Program *program, Forecast *f, Error *error) {
    bindings_init(arena, &f->bindings, program->graph);
    arena_defer(arena, destroy_bindings, &f->bindings);
    if (!bindings_bind_defaults(&f->bindings, error) || !bindings_resolve(&f->bindings, ASSUME_SIZES, error) ||
        !assume_late_symbols(&f->bindings, error))
        return false;
    EACH (node, program->graph->nodes) {
        Extent extent = shape_extent(&node->domain, f->bindings.symbols);
        if (extent_count(&extent) < 0)
            return error_at(error, STATUS_INVALID, node->place, "no array can have the shape %s",
                            extent_text(&extent).text);
    }
    return true;
}

static void choose_launches(Arena *arena, Program *program, Forecast *f) {
    f->code = program_plan(program, f->bindings.symbols, arena->error);
    if (!f->code) arena_unwind(arena);
    int count = f->code->plan->kernels.count;
    f->choices = NEW_ARRAY(arena, Choice, count);
    f->wanted = NEW_ARRAY(arena, Wanted, count);
    for (int k = 0; k < count; k++) {
        KernelForm *form = choose_form(program, f->code, k, &f->bindings, arena->error);
        if (!form) arena_unwind(arena);
        f->choices[k] = choose_launch(program, f->code->plan, form, f->bindings.symbols, WIDEST_VECTOR, NULL);
        f->wanted[k] = f->choices[k].wanted;
    }
}

const Forecast *forecast(Arena *arena, Program *program) {
    Forecast *f = NEW(arena, Forecast);
    if (!resolve_defaults(arena, program, f, arena->error)) arena_unwind(arena);
    choose_launches(arena, program, f);
    return f;
}

typedef struct {
    Arena arena;
    Program *program;
} Preparation;

// Defaults that do not fit together are no error yet, since a run may replace them.
static void prepare(void *argument) {
    Preparation *p = argument;
    Forecast *f = NEW(&p->arena, Forecast);
    Error ignored;
    if (!resolve_defaults(&p->arena, p->program, f, &ignored)) return;
    choose_launches(&p->arena, p->program, f);
    if (!program_load(p->program, f->wanted, f->code->plan->kernels.count, p->arena.error)) arena_unwind(&p->arena);
}

bool program_prepare(Program *program, Error *error) {
    Preparation preparation = {.program = program};
    bool ok = arena_try(&preparation.arena, error, prepare, &preparation);
    arena_free(&preparation.arena);
    return ok;
}
