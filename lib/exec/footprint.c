#include "exec/footprint.h"

#include <math.h>

static bool is_released_in_pass(const Plan *plan, int section, int field) {
    for (int i = plan->sections[section].middle; i < plan->sections[section].leave; i++)
        if (plan->actions.items[i].kind == ACTION_RELEASE && plan->actions.items[i].subject == field) return true;
    return false;
}

// What an action takes, or gives back.
static double change_of(const Plan *plan, const Action *action, const Number *symbols, bool with_inputs) {
    if (action->kind != ACTION_UPLOAD && action->kind != ACTION_ALLOCATE && action->kind != ACTION_RELEASE) return 0;
    if (plan_rations(plan, action->subject)) return 0; // only running can tell

    if (!with_inputs && graph_producer(&plan->graph, action->subject)->kind == NODE_INPUT) return 0;
    double bytes = (double)field_bytes(plan, action->subject, symbols);
    return action->kind == ACTION_RELEASE ? -bytes : bytes;
}

// A loop's joined fields count from its first pass on, though they start out as other names for what is there.
double footprint_peak(const Plan *plan, const Number *symbols, const Strategy *strategies, bool with_inputs) {
    double held = 0;
    double peak = 0;
    double taken_over = 0; // and counted twice, until the old field is released
    EACH (action, plan->actions) {
        const Section *section = action->kind == ACTION_JOIN ? &plan->graph.sections.items[action->subject] : NULL;
        double change = change_of(plan, action, symbols, with_inputs);
        held += change;
        if (action->takes_over) taken_over = action->kind == ACTION_ALLOCATE ? taken_over + change : 0;
        if (action->kind != ACTION_RELEASE) peak = fmax(peak, held - taken_over);
        if (action->kind == ACTION_MIDDLE && strategies && strategies[action->subject].kind == LOOP_IN_TRIPS) {
            double sinks = 0;
            EACH (field, plan->kernels.items[plan->sections[action->subject].trip].writes)
                sinks += (double)field_bytes(plan, *field, symbols);
            peak = fmax(peak, held + sinks);
            action = &plan->actions.items[plan->sections[action->subject].leave];
        }
        if (!section || (!section->loops && !action->side)) continue;
        EACH (join, section->joins)
            if (!section->loops || !action->side || is_released_in_pass(plan, action->subject, join->field))
                held += (double)field_bytes(plan, join->field, symbols);
    }
    return peak;
}

// --- A lower bound

static bool is_known(const Graph *graph, Dim size) {
    return size.symbol == NO_SYMBOL || !graph->symbols.items[size.symbol].awaits.count;
}

bool section_is_certain(const Plan *plan, int section, const Number *symbols) {
    const Section *loop = &plan->graph.sections.items[section];
    return loop->loops && is_known(&plan->graph, loop->passes) && dim_value(loop->passes, symbols) > 0;
}

typedef struct {
    const Plan *plan;
    const Number *symbols;
    bool (*is_free)(const void *context, int field);
    const void *context;
} Bound;

double footprint_of_field(const Plan *plan, int field, const Number *symbols) {
    const Field *info = &plan->graph.fields.items[field];
    for (int axis = 0; axis < info->shape.rank; axis++)
        if (!is_known(&plan->graph, info->shape.dims[axis])) return 0;
    return plan_rations(plan, field) ? 0 : (double)field_bytes(plan, field, symbols);
}

static double known_bytes(const Bound *b, int field) {
    return b->is_free(b->context, field) ? 0 : footprint_of_field(b->plan, field, b->symbols);
}

// A joined field counts for nothing, as it may be another name for one that is counted.
double footprint_least(const Plan *plan, const Number *symbols, bool (*is_free)(const void *context, int field),
                       const void *context) {
    Bound b = {plan, symbols, is_free, context};
    double held = 0;
    double peak = 0;
    EACH (action, plan->actions) {
        if (action->kind == ACTION_UPLOAD || (action->kind == ACTION_ALLOCATE && !action->takes_over))
            held += known_bytes(&b, action->subject);
        if (action->kind == ACTION_RELEASE && graph_producer(&plan->graph, action->subject)->kind != NODE_JOIN)
            held -= known_bytes(&b, action->subject);
        peak = fmax(peak, held);
        if (action->kind != ACTION_ENTER) continue;
        const SectionPlan *section = &plan->sections[action->subject];
        if (!section_is_certain(plan, action->subject, symbols) || section->trip >= 0)
            action = &plan->actions.items[section->leave];
    }
    return peak;
}
