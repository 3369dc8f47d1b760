// The passes of the planner, in order, and the premises that they rest on.
//
// A plan is made for the sizes of one run, but serves every run whose sizes give the same answers to the questions that
// it asked. Each question is a premise: whether some count of elements lies in a range. For a softmax over [n, m],
// fusion asks whether m is from 1 to 16,384, and nothing else:
//
//     run 1    m = 1,000     no plan yet; the answer is yes, and plan A keeps rows on the chip
//     run 2    m = 4,096     A's premise answers yes again, so A serves, and nothing is planned
//     run 3    m = 50,000    it answers no, so plan B is made, with three kernels, and records the no
//     run 4    m = 8         A again
//
// So premises are checked again at the start of every run, by plan_suits, and in a split run for every slab; never in
// between. That is sound because `premise` refuses to go by a size that can change during a run or that only the device
// finds. A verdict is a premise too; see graph/sizes.c.
#include "plan/planner.h"

bool shape_is_single(const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (!dim_stretches(shape->dims[axis])) return false;
    return true;
}

bool field_is_single(const Graph *graph, int field) {
    Shape shape = graph_canonical_shape(graph, &graph->fields.items[field].shape);
    return shape_is_single(&shape);
}

static bool premise_holds(const Premise *premise, const Number *symbols) {
    int64_t count = shape_count(&premise->shape, 0, premise->shape.rank, symbols);
    return count >= premise->least && count <= premise->most;
}

// A pass often asks the same of neighbouring nodes.
static bool repeats_last_premise(const Plan *plan, const Premise *premise) {
    if (!plan->premises.count) return false;
    const Premise *last = &plan->premises.items[plan->premises.count - 1];
    return last->least == premise->least && last->most == premise->most && shape_equal(&last->shape, &premise->shape);
}

bool premise(Planner *p, const Shape *shape, int first, int end, int64_t least, int64_t most) {
    Premise question = {shape_slice(shape, first, end), least, most, true};
    bool constant = true;
    for (int axis = first; axis < end; axis++) {
        int symbol = shape->dims[axis].symbol;
        if (symbol != NO_SYMBOL && p->graph->symbols.items[symbol].awaits.count) return false;
        constant &= symbol == NO_SYMBOL;
    }
    if (constant || p->symbols) question.holds = premise_holds(&question, p->symbols);
    if (!constant && !repeats_last_premise(p->plan, &question)) PUSH(p->arena, p->plan->premises, question);
    return question.holds;
}

bool plan_suits(const Plan *plan, const Number *symbols) {
    EACH (premise, plan->premises)
        if (premise_holds(premise, symbols) != premise->holds) return false;
    return true;
}

// A guarded check that is known to pass is like any other: nothing is left of it but the sizes that it shows equal.
static void take_verdicts(Planner *p) {
    Graph *graph = p->graph;

    EACH (symbol, graph->symbols) {
        if (symbol->verdict == NO_SYMBOL || !premise(p, &(Shape){1, {dim_symbol(symbol->verdict)}}, 0, 1, 0, 0))
            continue;
        symbol->guard = NO_SECTION;
        symbol->verdict = NO_SYMBOL;
    }
    EACH (equality, graph->equalities)
        if (graph->symbols.items[equality->check].verdict == NO_SYMBOL)
            graph_equate(graph, equality->later, equality->earlier);
}

Planner planner_begin(Arena *arena, const Graph *graph, PlanOptions options, const Number *symbols) {
    Plan *plan = NEW(arena, Plan);
    Graph *own = &plan->graph;
    *own = *graph;
    own->symbols.items = CLONE(arena, Symbol, graph->symbols.items, own->symbols.capacity = graph->symbols.count);
    own->fields.items = CLONE(arena, Field, graph->fields.items, own->fields.capacity = graph->fields.count);
    own->nodes.items = CLONE(arena, Node, graph->nodes.items, own->nodes.capacity = graph->nodes.count);
    Planner planner = {.arena = arena, .plan = plan, .graph = own, .options = options, .symbols = symbols};
    take_verdicts(&planner);
    return planner;
}

static void settle_and_survey(Planner *p) {
    if (settle_updates(p)) find_live_nodes(p);
}

static void collapse_and_survey(Planner *p) {
    if (p->options.fuse && !p->options.short_kernels && collapse_loops(p)) find_live_nodes(p);
}

static void cut_and_survey(Planner *p) {
    if (cut_wide_nodes(p)) find_live_nodes(p);
}

static void pair_and_survey(Planner *p) {
    if (pair_in_reduces(p)) find_live_nodes(p);
}

static void rewrite_reduces(Planner *p) {
    if (turn_short_folds_into_maps(p)) find_live_nodes(p);
    if (turn_short_axes_into_fields(p)) find_live_nodes(p);
    if (move_masks_into_operands(p)) find_live_nodes(p);
    if (orient_reduces(p)) find_live_nodes(p);
}

static void tabulate_and_survey(Planner *p) {
    if (combine_gathers(p)) find_live_nodes(p);
    if (make_tables(p)) find_live_nodes(p);
}

static void guard_and_survey(Planner *p) {
    if (guard_sparse_maps(p)) find_live_nodes(p);
}

Plan *plan_make(Arena *arena, const Graph *graph, PlanOptions options, const Number *symbols) {
    static void (*const passes[])(Planner *p) = {
        write_out_short_loops, expand_scatters,   unstack_nodes,       expand_sorts,      expand_ffts,
        find_live_nodes,       settle_and_survey, collapse_and_survey, cut_and_survey,    pair_and_survey,
        tabulate_and_survey,   rewrite_reduces,   guard_and_survey,    fuse_nodes,        compose_kernels,
        ration_selects,        find_kept_fields,  order_actions,       find_inheritances, plan_loops,
    };
    Planner planner = planner_begin(arena, graph, options, symbols);
    for (int i = 0; i < COUNT_OF(passes); i++) {
        passes[i](&planner);
        if (options.verifies) plan_verify(arena, planner.plan);
    }
    return planner.plan;
}
