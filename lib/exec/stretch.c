#include "exec/stretch.h"

#include "scalar/passes.h"

enum {
    // A step here is a kernel or a loop. Outside loops, a few launches are over too soon to matter.
    FEWEST_STEPS_IN_A_LOOP = 4,
    FEWEST_STEPS = 8,
    MOST_STEPS = 64,
    MOST_POSITIONS = 1 << 17,      // past which no model need be asked
    MOST_LAUNCHES = 64,            // that one step would take from the host
    MOST_LAUNCHES_IN_A_LOOP = 256, // where the host would otherwise wait for that step in every pass
    PASSES_A_TRIP = 4,             // about, in a short loop
};

// --- What a step would take from the host

// Sizes that only running tells would each call for a kernel of their own.
static bool is_known_from_start(const Graph *graph, const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) {
        int symbol = shape->dims[axis].symbol;
        if (symbol != NO_SYMBOL && graph->symbols.items[symbol].awaits.count) return false;
    }
    return true;
}

static bool can_be_in_stretch(const LoopSetting *c, const Kernel *kernel) {
    const Plan *plan = c->code->plan;
    const Number *symbols = c->bindings->symbols;
    if (kernel->effect || kernel->has_long_loops || kernel->hints.block || kernel->hints.grid) return false;
    if (kernel->reads.count + kernel->writes.count > WIDEST_USUAL_MEMBER) return false;
    if (!is_known_from_start(&plan->graph, &kernel->domain) || ir_count(kernel->code.body, IR_SCRATCH)) return false;
    if (shape_count(&kernel->domain, 0, kernel->domain.rank, symbols) > MOST_POSITIONS) return false;
    EACH (field, kernel->writes)
        if (!is_known_from_start(&plan->graph, &plan->graph.fields.items[*field].shape)) return false;
    return runs_in_shares(plan, kernel, symbols, largest_crew_on_chip(c->program));
}

static bool compute(const LoopSetting *c, int symbol) {
    Error postponed; // until the host comes to it
    return bindings_compute(c->bindings, symbol, &postponed);
}

static int64_t count_launches(const LoopSetting *c, int at, int outermost);

static bool may_leave_unbound(const Section *section) {
    EACH (join, section->joins)
        if (join->sources[0] == UNBOUND_FIELD) return true;
    return false;
}

static int64_t count_launches_of_loop(const LoopSetting *c, int number, int outermost) {
    const Plan *plan = c->code->plan;
    const Section *section = &plan->graph.sections.items[number];
    const SectionPlan *range = &plan->sections[number];
    if (!section->loops || range->cooperative < 0 || range->sizes_change || range->symbols_escape) return -1;
    if (section->histories.count || may_leave_unbound(section)) return -1;
    if (range->trip >= 0 && c->program->options.passes_per_trip > 1) return -1;
    int64_t passes = known_passes(plan, number, c->bindings->symbols);
    int64_t most = lies_in_loop(plan, plan->sections[outermost].enter) ? MOST_LAUNCHES_IN_A_LOOP : MOST_LAUNCHES;
    if (passes < 1 || passes > most) return -1;
    int64_t in_pass = 0;
    for (int i = range->middle + 1; i < range->leave; i++) {
        Action action = plan->actions.items[i];
        int64_t launches = action.kind == ACTION_JOIN ? 0 : count_launches(c, i, outermost);
        if (launches < 0) return -1;
        in_pass += launches;
        if (action.kind == ACTION_ENTER) i = plan->sections[action.subject].leave;
    }
    if (passes * in_pass > most) return -1;
    return range->trip >= 0 ? divide_up(passes, PASSES_A_TRIP) : MAX(passes * in_pass, 1);
}

// Of an action, or of the section that it enters; -1 if that cannot be in a stretch. `outermost` is the loop of the
// stretch that it lies in, if any.
static int64_t count_launches(const LoopSetting *c, int at, int outermost) {
    const Plan *plan = c->code->plan;
    Action action = plan->actions.items[at];
    switch (action.kind) {
    case ACTION_UPLOAD:
    case ACTION_ALLOCATE:
    case ACTION_RELEASE: return 0;
    case ACTION_COMPUTE: {
        bool varies = outermost != NO_SECTION && graph_varies_in(&plan->graph, action.subject, outermost);
        return !varies && compute(c, action.subject) ? 0 : -1;
    }
    case ACTION_LAUNCH: {
        const Kernel *kernel = &plan->kernels.items[action.subject];
        return can_be_in_stretch(c, kernel) ? !kernel->on_host : -1;
    }
    case ACTION_ENTER:
        return count_launches_of_loop(c, action.subject, outermost == NO_SECTION ? action.subject : outermost);
    default: return -1;
    }
}

// --- Finding one

typedef struct {
    int steps, end;
    bool has_loop;
} Found;

// Without `weighs`, which is far quicker, it does not ask whether steps gain, or fit.
static Found scan(const LoopSetting *c, int first, int end, bool weighs) {
    const Plan *plan = c->code->plan;
    const Target *target = &c->program->context->target;
    Crew crew = largest_crew_on_chip(c->program);
    int64_t room = room_on_chip(&target->chip, crew);
    Found found = {.end = first};
    for (int i = first, next; i < end; i = next) {
        Action action = plan->actions.items[i];
        next = 1 + (action.kind == ACTION_ENTER ? plan->sections[action.subject].leave : i);
        int64_t launches = count_launches(c, i, NO_SECTION);
        if (launches < 0 || (launches && found.steps == MOST_STEPS)) break;
        if (found.end == i && (action.kind == ACTION_RELEASE || action.kind == ACTION_COMPUTE)) found.end = next;
        if (!launches) continue;
        Script step = {plan, NO_SECTION, i, next};
        double from_host_us = (double)launches * kernel_us(target, 0, 0);
        if (weighs) room -= results_bytes(step, c->bindings->symbols, crew);
        if (weighs && (room < 0 || crew_us(target, step, c->bindings->symbols, crew) > from_host_us)) break;
        found = (Found){found.steps + 1, next, found.has_loop || action.kind == ACTION_ENTER};
    }
    return found;
}

// A loop inside another is worth it by itself, as the host would otherwise wait for its end.
static bool is_worth_it(Found found, bool in_loop) {
    return in_loop ? found.steps >= FEWEST_STEPS_IN_A_LOOP || found.has_loop : found.steps >= FEWEST_STEPS;
}

// A launch's allocations stay with it.
static bool can_start_stretch(const Plan *plan, int action) {
    ActionKind kind = plan->actions.items[action].kind;
    bool follows_allocation = action && plan->actions.items[action - 1].kind == ACTION_ALLOCATE;
    return (kind == ACTION_ALLOCATE || kind == ACTION_LAUNCH) && !follows_allocation;
}

// The tuner times kernels one by one.
static bool may_have_stretches(const LoopSetting *c) {
    const Program *program = c->program;
    if (c->code->plan->kernels.count < FEWEST_STEPS_IN_A_LOOP || program->is_routine || c->trial) return false;
    return target_is_gpu(&program->context->target) && program->options.fuse && !program->options.host_loops;
}

// Outside loops, kept results let a run leave out any kernel.
bool find_stretch(const LoopSetting *c, int first, int end, Cooperative *chosen) {
    const Plan *plan = c->code->plan;
    if (!may_have_stretches(c) || !can_start_stretch(plan, first)) return false;
    bool in_loop = lies_in_loop(plan, first);
    if (plan->kept.count && !in_loop) return false;
    if (!is_worth_it(scan(c, first, end, false), in_loop)) return false;
    Found found = scan(c, first, end, true);
    return is_worth_it(found, in_loop) && choose_for_stretch(c, (Script){plan, NO_SECTION, first, found.end}, chosen);
}

// --- Remembering

enum { NOT_KNOWN = -2, NONE = -1 };

void forget_stretches(Stretches *stretches) {
    EACH (answer, stretches->answers) *answer = NOT_KNOWN;
    stretches->count = 0;
}

// Returns whether any has changed.
static bool note_given_symbols(const LoopSetting *c, Stretches *stretches) {
    const Graph *graph = c->program->graph;
    bool changed = false;
    while (stretches->given.count < graph->symbols.count) PUSH(c->arena, stretches->given, 0);
    for (int i = 0; i < graph->symbols.count; i++) {
        if (!symbol_is_given(&graph->symbols.items[i])) continue;
        changed |= stretches->given.items[i] != c->bindings->symbols[i].i;
        stretches->given.items[i] = c->bindings->symbols[i].i;
    }
    return changed;
}

void review_stretches(const LoopSetting *c, Stretches *stretches) {
    if (!may_have_stretches(c)) return;
    if (!note_given_symbols(c, stretches) && stretches->code == c->code) return;
    stretches->code = NULL; // in case memory runs out
    while (stretches->answers.count < c->code->plan->actions.count) PUSH(c->arena, stretches->answers, NOT_KNOWN);
    forget_stretches(stretches);
    stretches->code = c->code;
}

static bool compute_symbols(const LoopSetting *c, Script script) {
    for (int i = script.first; i < script.end; i++) {
        Action action = script.plan->actions.items[i];
        if (action.kind == ACTION_COMPUTE && !compute(c, action.subject)) return false;
    }
    return true;
}

const Cooperative *recall_stretch(const LoopSetting *c, Stretches *stretches, int first, int end) {
    if (!may_have_stretches(c)) return NULL;
    int *answer = &stretches->answers.items[first];
    if (*answer == NOT_KNOWN) {
        if (stretches->count == stretches->found.count) PUSH(c->arena, stretches->found, (Cooperative){0});
        *answer = find_stretch(c, first, end, &stretches->found.items[stretches->count]) ? stretches->count++ : NONE;
    }
    const Cooperative *known = *answer == NONE ? NULL : &stretches->found.items[*answer];
    return known && compute_symbols(c, known->lineup.script) ? known : NULL;
}
