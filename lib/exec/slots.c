#include "exec/slots.h"

typedef struct {
    const Cooperation *loop;
    const Plan *plan;
    const Number *symbols;
    size_t bytes;
    uint64_t live; // a bit for each variable that moves
    int most;
} Census;

static void set_live(Census *c, int field, bool is_live) {
    int number = 0; // among those that move
    EACH (variable, c->loop->variables) {
        if (variable->field == field && variable->moves && field_bytes(c->plan, field, c->symbols) == c->bytes)
            c->live = is_live ? c->live | UINT64_C(1) << number : c->live & ~(UINT64_C(1) << number);
        number += variable->moves;
    }
}

static void count_action(Census *c, Action action) {
    const Graph *graph = &c->plan->graph;
    const Kernel *kernel = action.kind == ACTION_LAUNCH ? &c->plan->kernels.items[action.subject] : NULL;
    if (action.kind == ACTION_ALLOCATE && action.takes_over)
        set_live(c, graph->fields.items[action.subject].updates, false);
    if (action.kind == ACTION_ALLOCATE || action.kind == ACTION_RELEASE)
        set_live(c, action.subject, action.kind == ACTION_ALLOCATE);
    if (action.kind == ACTION_ALLOCATE) c->most = MAX(c->most, __builtin_popcountll(c->live));
    if (kernel && kernel->reused >= 0) {
        set_live(c, kernel->reused, false);
        set_live(c, kernel->reuser, true);
    }
    if (action.kind != ACTION_JOIN) return;
    EACH (source, c->plan->sections[action.subject].spent[action.side]) set_live(c, *source, false);
    EACH (join, graph->sections.items[action.subject].joins) set_live(c, join->field, true);
}

static void take_census(Census *c, int first, int end) {
    for (int i = first; i < end; i++) {
        Action action = c->plan->actions.items[i];
        count_action(c, action);
        if (action.kind != ACTION_ENTER || c->plan->graph.sections.items[action.subject].loops) continue;
        const SectionPlan *branch = &c->plan->sections[action.subject];
        uint64_t before = c->live;
        take_census(c, branch->enter + 1, branch->middle);
        uint64_t after_first_arm = c->live;
        c->live = before;
        take_census(c, branch->middle, branch->leave);
        c->live |= after_first_arm;
        i = branch->leave;
    }
}

int slots_needed(const Cooperation *loop, const Number *symbols, size_t bytes) {
    Script script = loop->lineup.script;
    Census census = {loop, script.plan, symbols, .bytes = bytes};
    EACH (join, script.plan->graph.sections.items[script.section].joins) set_live(&census, join->field, true);
    take_census(&census, script.first, script.end);
    return census.most;
}
