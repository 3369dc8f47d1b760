#include "plan/planner.h"

const char *const PATTERN_NAMES[] = {"map", "reduce", "resident", "scan", "scatter", "partition"};

Pattern pattern_of(const Node *node) {
    static const Pattern patterns[] = {[NODE_MAP] = PATTERN_MAP,        [NODE_REDUCE] = PATTERN_REDUCE,
                                       [NODE_SCAN] = PATTERN_SCAN,      [NODE_SCATTER] = PATTERN_SCATTER,
                                       [NODE_SORT] = PATTERN_PARTITION, [NODE_PARTITION] = PATTERN_PARTITION};
    return patterns[node->kind];
}

static bool premise_holds(const Premise *premise, const Number *symbols) {
    int64_t count = shape_count(&premise->shape, 0, premise->shape.rank, symbols);
    return count >= premise->least && count <= premise->most;
}

bool premise(Planner *p, const Shape *shape, int first, int end, int64_t least, int64_t most) {
    Premise question = {shape_slice(shape, first, end), least, most, true};
    bool constant = true;
    for (int axis = first; axis < end; axis++) {
        int symbol = shape->dims[axis].symbol;
        if (symbol != NO_SYMBOL && p->graph->symbols.items[symbol].fetches.count) return false;
        constant &= symbol == NO_SYMBOL;
    }
    if (constant || p->symbols) question.holds = premise_holds(&question, p->symbols);
    if (!constant) PUSH(p->arena, p->plan->premises, question);
    return question.holds;
}

bool plan_suits(const Plan *plan, const Number *symbols) {
    EACH (premise, plan->premises)
        if (premise_holds(premise, symbols) != premise->holds) return false;
    return true;
}

Plan *plan_make(Arena *arena, const Graph *graph, bool fuse, const Number *symbols) {
    Plan *plan = NEW(arena, Plan);
    plan->graph = *graph;
    Planner planner = {.arena = arena, .plan = plan, .graph = &plan->graph, .fuse = fuse, .symbols = symbols};
    expand_sorts(&planner);
    find_live_nodes(&planner);
    fuse_nodes(&planner);
    compose_kernels(&planner);
    order_actions(&planner);
    return plan;
}
