// The ways in which each loop could run, besides pass by pass from the host: in trips, and as one cooperative kernel.
// For each it adds a kernel to the plan, or the reason why there can be none. The loop's actions stay, because which
// way is fastest depends on the sizes; exec/strategy.c chooses each time that the loop is entered.
#include "plan/crossings.h"

static const char HAS_EFFECTS[] = "a step writes, prints or makes a checkpoint";

static bool holds_effects(const Planner *p, int section) {
    for (int n = p->enters[section]; n < p->leaves[section]; n++)
        if (p->graph->nodes.items[n].kind == NODE_EFFECT) return true;
    return false;
}

typedef struct {
    const Graph *graph;
    int section;
    bool varies, is_unbounded;
} SizeSearch;

static void note_shape(SizeSearch *search, const Shape *shape, int first_axis) {
    for (int axis = first_axis; axis < shape->rank; axis++) {
        search->varies |= graph_varies_in(search->graph, shape->dims[axis].symbol, search->section);
        search->is_unbounded |= !has_fixed_bound(search->graph, shape->dims[axis], search->section);
    }
}

static void note_size(void *context, Inst *inst) {
    SizeSearch *search = context;
    int symbol = inst->op == IR_SIZE ? inst->index : inst->op == IR_CHECK ? inst->site->limit.symbol : NO_SYMBOL;
    search->varies |= graph_varies_in(search->graph, symbol, search->section);
}

// Gives the code for a kernel whose sizes change, in `padded`.
static const char *kernel_obstacle(Planner *p, const Kernel *kernel, int section, const Code **padded) {
    if (kernel->hints.block || kernel->hints.grid) return HAS_HINTS;
    if (kernel->pattern == PATTERN_CONTRACTION) return "a step is a large contraction";
    if (kernel->pattern == PATTERN_TRIP) return "some steps are a chain of stencils";
    if (ir_count(kernel->code.body, IR_SCRATCH)) return "a step has a scratch array";
    SizeSearch search = {p->graph, section, false, false};
    note_shape(&search, &kernel->domain, 0);
    code_walk(&kernel->code, note_size, &search);
    EACH (field, kernel->writes) {
        const Field *info = &p->graph->fields.items[*field];
        note_shape(&search, &info->shape, info->is_history);
    }
    if (search.varies && !search.is_unbounded) *padded = pad_kernel(p, kernel, section);
    return search.varies && !*padded ? "its sizes change" : NULL;
}

static const char *section_obstacle(const Planner *p, const Section *section, bool outermost) {
    if (section->sizes.count) return "its sizes change";
    if (section->histories.count && !outermost) return "a loop inside it collects";
    EACH (join, section->joins) {
        if (join->sources[0] == UNBOUND_FIELD && !outermost) return "a loop inside it may leave a name unbound";
        for (int side = 0; side < 2; side++)
            if (join->sources[side] != UNBOUND_FIELD &&
                field_is_single(p->graph, join->sources[side]) != field_is_single(p->graph, join->field))
                return "its sizes change";
    }
    return NULL;
}

static bool finds_changing_size(const Planner *p, Action action, int section) {
    const Symbol *symbol = subject_is_symbol(action) ? &p->graph->symbols.items[action.subject] : NULL;
    return symbol && (symbol->kind == SYMBOL_COMPUTED || symbol->is_part) &&
           graph_varies_in(p->graph, action.subject, section);
}

// Only the host checks sizes.
static const char *action_obstacle(const Planner *p, Action action, int section) {
    if (action.kind == ACTION_ENTER)
        return section_obstacle(p, &p->graph->sections.items[action.subject], action.subject == section);
    if (action.kind != ACTION_COMPUTE || !finds_changing_size(p, action, section)) return NULL;
    const Function *size = p->graph->symbols.items[action.subject].function;
    return ir_count(size, IR_CHECK) || ir_count(size, IR_LOOP) ? "its sizes change" : NULL;
}

// Outer loops come first, and what is padded for one of those serves for the loops inside it too.
static const char *add_cooperative_kernel(Planner *p, int section) {
    SectionPlan *loop = &p->plan->sections[section];
    Kernel kernel = {
        .pattern = PATTERN_LOOP, .name = arena_format(p->arena, "loop_%d", section), .reused = -1, .reuser = -1};
    const Action *actions = p->plan->actions.items + loop->enter;
    int count = loop->leave - loop->enter;
    const Code **padded = NEW_ARRAY(p->arena, const Code *, count);
    const char *obstacle = NULL;
    for (int i = 0; i < count && !obstacle; i++) obstacle = action_obstacle(p, actions[i], section);
    for (int i = 0; i < count && !obstacle; i++)
        if (actions[i].kind == ACTION_LAUNCH)
            obstacle = kernel_obstacle(p, &p->plan->kernels.items[actions[i].subject], section, &padded[i]);
    if (obstacle) return obstacle;
    for (int i = 0; i < count; i++) {
        Kernel *member = padded[i] ? &p->plan->kernels.items[actions[i].subject] : NULL;
        if (member && !member->padded) member->padded = padded[i];
    }
    loop->cooperative = p->plan->kernels.count;
    PUSH(p->arena, p->plan->kernels, kernel);
    return NULL;
}

void plan_loops(Planner *p) {
    for (int s = 0; s < p->graph->sections.count; s++) {
        SectionPlan *loop = &p->plan->sections[s];
        const Section *section = &p->graph->sections.items[s];
        if (!loop->leave || !section->loops || section->only_counts) continue;
        for (int i = loop->middle; i < loop->leave; i++)
            loop->sizes_change |= finds_changing_size(p, p->plan->actions.items[i], s);
        const char *never = !p->options.fuse ? "fusion is off" : holds_effects(p, s) ? HAS_EFFECTS : NULL;
        loop->for_trips = (Advice){0}; // chains may have tried already
        bool crosses = !never && add_crossing_kernel(p, s);
        loop->no_trip = crosses ? NULL : never ? never : add_trip_kernel(p, s);
        loop->no_cooperation = !p->options.on_gpu ? "it runs on a CPU" : never ? never : add_cooperative_kernel(p, s);
    }
}
