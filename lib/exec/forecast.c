#include "exec/forecast.h"

#include "exec/series.h"
#include "exec/stretch.h"

static void destroy_bindings(void *bindings) {
    bindings_destroy(bindings);
}

// A count that the device finds is taken to be as large as the domain that it comes from, a loop with a condition to
// run one pass, and a size that a section changes to stay as it starts.
static int64_t assumed_value(const Bindings *b, int number) {
    const Graph *graph = b->graph;
    const Symbol *symbol = &graph->symbols.items[number];
    if (symbol->kind == SYMBOL_FETCHED) {
        const Shape *domain = &graph_producer(graph, symbol->field)->domain;
        return shape_count(domain, 0, domain->rank, b->symbols);
    }
    const Section *section = &graph->sections.items[symbol->section];
    EACH (join, section->sizes)
        if (join->symbol == number)
            return dim_value(join->sources[section->loops && dim_equal(join->sources[0], dim_constant(0))], b->symbols);
    return MIN(b->symbols[section->control].i, section->stop == NO_SYMBOL ? INT32_MAX / 2 : 1);
}

static bool is_control(const Graph *graph, int symbol) {
    EACH (section, graph->sections)
        if (section->control == symbol || section->stop == symbol) return true;
    return false;
}

static bool assume_late_symbols(Bindings *b, Error *error) {
    bool assumed = b->assumed;
    b->assumed = true; // what may never be reached is no fault yet
    for (int i = 0; i < b->graph->symbols.count; i++) {
        const Symbol *symbol = &b->graph->symbols.items[i];
        if (!symbol->awaits.count) continue;
        if (symbol->function && !bindings_compute(b, i, error)) return false;
        if (!symbol->function) b->symbols[i].i = assumed_value(b, i);
        assumed |= !symbol->function && symbol->kind != SYMBOL_COUNTER && !is_control(b->graph, i);
    }
    b->assumed = assumed;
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

static void add_launch(Arena *arena, Forecast *f, Choice choice) {
    PUSH(arena, f->choices, choice);
    PUSH(arena, f->wanted, choice.wanted);
}

static void add_cooperative(Arena *arena, Forecast *f, const Cooperative *chosen) {
    PUSH(arena, f->wanted, chosen->choice.wanted);
    EACH (choice, chosen->choices)
        if (!choice->wanted.version->specialized->kernel->on_host) PUSH(arena, f->choices, *choice);
}

// Returns the action after the stretch that starts with `first`, or `first` if none does.
static int choose_stretch(Arena *arena, Program *program, Forecast *f, int first) {
    Cooperative stretch = {0};
    LoopSetting setting = {arena, program, f->code, &f->bindings, .aligned_width = 1};
    if (!find_stretch(&setting, first, f->code->plan->actions.count, &stretch)) return first;
    PUSH(arena, f->stretches, stretch);
    add_cooperative(arena, f, &stretch);
    return stretch.lineup.script.end;
}

static void choose_for_actions(Arena *arena, Program *program, Forecast *f, int first, int end);

// A series is told by its middle pass, whose sizes are left in the bindings.
static void choose_for_passes(Arena *arena, Program *program, Forecast *f, int section) {
    const Plan *plan = f->code->plan;
    Bindings *b = &f->bindings;
    int counter = plan->graph.sections.items[section].counter;
    Number passes = b->symbols[counter];
    bool is_series = series_begin(b, plan, section);
    if (is_series) memcpy(b->symbols, b->middle_symbols, (size_t)b->graph->symbols.count * sizeof *b->symbols);
    choose_for_actions(arena, program, f, plan->sections[section].middle + 1, plan->sections[section].leave);
    if (is_series) series_end(b);
    b->symbols[counter] = passes;
}

static void choose_for_loop(Arena *arena, Program *program, Forecast *f, int section) {
    Strategy *strategy = &f->strategies[section];
    bool assumed = f->bindings.assumed;
    f->bindings.assumed = true;
    choose_strategy(&(LoopSetting){arena, program, f->code, &f->bindings, WIDEST_VECTOR, NULL}, section, strategy);
    f->bindings.assumed = assumed;
    if (strategy->kind == LOOP_IN_TRIPS) add_launch(arena, f, strategy->choice);
    if (strategy->kind == LOOP_COOPERATIVE) add_cooperative(arena, f, &strategy->cooperative);
    if (strategy->kind == LOOP_FROM_HOST) choose_for_passes(arena, program, f, section);
}

// Whether the condition of a branch follows from the params and from the sizes of the inputs.
static bool is_decided(const Forecast *f, int section) {
    const Graph *graph = &f->code->plan->graph;
    const Symbol *condition = &graph->symbols.items[graph->sections.items[section].control];
    return condition->function && condition->awaits.count == 1 && !f->bindings.assumed;
}

static void choose_for_branch(Arena *arena, Program *program, Forecast *f, int section) {
    const SectionPlan *marks = &f->code->plan->sections[section];
    bool holds = f->bindings.symbols[f->code->plan->graph.sections.items[section].control].i;
    for (int arm = 0; arm < 2; arm++) {
        bool is_idle = is_decided(f, section) && holds != (arm == 0);
        int first = (arm ? marks->middle : marks->enter) + 1;
        int end = arm ? marks->leave : marks->middle;
        if (is_idle)
            PUSH(arena, f->idle_arms, (IdleArm){section, first, end});
        else
            choose_for_actions(arena, program, f, first, end);
    }
}

static void choose_for_kernel(Arena *arena, Program *program, Forecast *f, int kernel) {
    const Plan *plan = f->code->plan;
    if (plan->kernels.items[kernel].on_host) return;
    KernelVersion *version = choose_version(program, f->code, kernel, &f->bindings, arena->error);
    if (!version) arena_unwind(arena);
    add_launch(arena, f, choose_launch(program, plan, version, &f->bindings, aligned_for(WIDEST_VECTOR), NULL));
}

static void choose_for_actions(Arena *arena, Program *program, Forecast *f, int first, int end) {
    const Plan *plan = f->code->plan;
    for (int i = first; i < end; i++) {
        int after_stretch = choose_stretch(arena, program, f, i);
        if (after_stretch > i) {
            i = after_stretch - 1;
            continue;
        }
        Action action = plan->actions.items[i];
        if (action.kind == ACTION_LAUNCH) choose_for_kernel(arena, program, f, action.subject);
        if (action.kind != ACTION_ENTER) continue;
        const Section *section = &plan->graph.sections.items[action.subject];
        if (!section->only_counts)
            (section->loops ? choose_for_loop : choose_for_branch)(arena, program, f, action.subject);
        i = plan->sections[action.subject].leave;
    }
}

static void choose_launches(Arena *arena, Program *program, Forecast *f) {
    f->code = program_plan(program, f->bindings.symbols, arena->error);
    if (!f->code) arena_unwind(arena);
    const Plan *plan = f->code->plan;
    f->strategies = NEW_ARRAY(arena, Strategy, plan->graph.sections.count);
    choose_for_actions(arena, program, f, 0, plan->actions.count);
}

Forecast *forecast_sizes(Arena *arena, const Program *program) {
    Forecast *f = NEW(arena, Forecast);
    if (!resolve_defaults(arena, program, f, arena->error)) arena_unwind(arena);
    return f;
}

const Forecast *forecast(Arena *arena, Program *program) {
    Forecast *f = forecast_sizes(arena, program);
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
    if (!program_load(p->program, f->wanted.items, f->wanted.count, p->arena.error)) arena_unwind(&p->arena);
}

bool program_prepare(Program *program, Error *error) {
    Preparation preparation = {.program = program};
    bool ok = arena_try(&preparation.arena, error, prepare, &preparation);
    arena_free(&preparation.arena);
    return ok;
}
