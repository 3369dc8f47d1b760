#include "exec/series.h"

#include "schedule/gpu/crew.h"

enum { FEWEST_PASSES = 8 };

static bool awaits_only_counters(const Graph *graph, int symbol) {
    EACH (awaited, graph->symbols.items[symbol].awaits)
        if (graph->symbols.items[*awaited].kind != SYMBOL_COUNTER) return false;
    return true;
}

static void go_to_middle(Bindings *b, const Plan *plan, int section) {
    const Section *loop = &plan->graph.sections.items[section];
    if (loop->loops) b->symbols[loop->counter].i = MAX(known_passes(plan, section, b->symbols), 0) / 2;
}

// A size that fails is an error only if the host does come to it.
static bool compute_middle_pass(Bindings *b, const Plan *plan, int section) {
    Error postponed;
    for (int i = plan->sections[section].enter; i < plan->sections[section].leave; i++) {
        Action action = plan->actions.items[i];
        if (action.kind == ACTION_ENTER) go_to_middle(b, plan, action.subject);
        bool is_foreseen = action.kind == ACTION_COMPUTE && awaits_only_counters(&plan->graph, action.subject);
        if (is_foreseen && !bindings_compute(b, action.subject, &postponed)) return false;
    }
    return true;
}

bool series_begin(Bindings *b, const Plan *plan, int section) {
    if (b->in_series || !plan->sections[section].sizes_change) return false;
    if (known_passes(plan, section, b->symbols) < FEWEST_PASSES) return false;
    Number *present = b->symbols;
    memcpy(b->middle_symbols, present, (size_t)b->graph->symbols.count * sizeof *present);
    b->symbols = b->middle_symbols;
    b->in_series = compute_middle_pass(b, plan, section);
    b->symbols = present;
    return b->in_series;
}

void series_end(Bindings *b) {
    b->in_series = false;
}

bool varies_in_series(const Bindings *b, const Plan *plan, const Shape *shape) {
    for (int axis = 0; b->in_series && axis < shape->rank; axis++) {
        int symbol = shape->dims[axis].symbol;
        if (symbol == NO_SYMBOL) continue;
        EACH (awaited, plan->graph.symbols.items[symbol].awaits)
            if (plan->graph.symbols.items[*awaited].kind == SYMBOL_JOINED) return true;
    }
    return follows_series(b, plan, shape);
}

bool follows_series(const Bindings *b, const Plan *plan, const Shape *shape) {
    bool varies = false;
    for (int axis = 0; b->in_series && axis < shape->rank; axis++) {
        int symbol = shape->dims[axis].symbol;
        if (symbol == NO_SYMBOL) continue;
        if (!awaits_only_counters(&plan->graph, symbol)) return false;
        varies |= plan->graph.symbols.items[symbol].awaits.count > 0;
    }
    return varies;
}
