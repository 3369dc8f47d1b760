// The ways in which each loop could run, besides pass by pass from the host: in trips, and as one cooperative kernel.
// For each it adds a kernel to the plan, or the reason why there can be none. The loop's actions stay, because which
// way is fastest depends on the sizes; exec/strategy.c chooses each time that the loop is entered.
#include "plan/planner.h"

static bool shape_varies(const Planner *p, const Shape *shape, int first_axis, int section) {
    for (int axis = first_axis; axis < shape->rank; axis++)
        if (graph_varies_in(p->graph, shape->dims[axis].symbol, section)) return true;
    return false;
}

typedef struct {
    const Planner *p;
    int section;
    bool varies;
} SizeSearch;

static void find_varying_size(void *context, Inst *inst) {
    SizeSearch *search = context;
    if (inst->op == IR_SIZE) search->varies |= graph_varies_in(search->p->graph, inst->index, search->section);
}

static const char *kernel_obstacle(const Planner *p, const Kernel *kernel, int section) {
    if (kernel->hints.block || kernel->hints.grid) return "a step has launch hints";
    SizeSearch search = {p, section, shape_varies(p, &kernel->domain, 0, section)};
    code_walk(&kernel->code, find_varying_size, &search);
    EACH (field, kernel->writes) {
        const Field *info = &p->graph->fields.items[*field];
        search.varies |= shape_varies(p, &info->shape, info->is_history, section);
    }
    return search.varies ? "its sizes change" : NULL;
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

static const char *action_obstacle(const Planner *p, Action action, int section) {
    if (action.kind == ACTION_LAUNCH) return kernel_obstacle(p, &p->plan->kernels.items[action.subject], section);
    if (action.kind == ACTION_ENTER)
        return section_obstacle(p, &p->graph->sections.items[action.subject], action.subject == section);
    bool is_size = action.kind == ACTION_COMPUTE && p->graph->symbols.items[action.subject].kind == SYMBOL_COMPUTED;
    return is_size && graph_varies_in(p->graph, action.subject, section) ? "its sizes change" : NULL;
}

static const char *add_cooperative_kernel(Planner *p, int section) {
    SectionPlan *loop = &p->plan->sections[section];
    Kernel kernel = {
        .pattern = PATTERN_LOOP, .name = arena_format(p->arena, "loop_%d", section), .reused = -1, .reuser = -1};
    for (int i = loop->enter; i < loop->leave; i++) {
        const char *obstacle = action_obstacle(p, p->plan->actions.items[i], section);
        if (obstacle) return obstacle;
    }
    loop->cooperative = p->plan->kernels.count;
    PUSH(p->arena, p->plan->kernels, kernel);
    return NULL;
}

void plan_loops(Planner *p) {
    for (int s = 0; s < p->graph->sections.count; s++) {
        SectionPlan *loop = &p->plan->sections[s];
        if (!loop->leave || !p->graph->sections.items[s].loops) continue;
        const char *never = !p->options.on_gpu ? "it runs on a CPU" : !p->options.fuse ? "fusion is off" : NULL;
        loop->no_trip = never ? never : add_trip_kernel(p, s);
        loop->no_cooperation = never ? never : add_cooperative_kernel(p, s);
    }
}
