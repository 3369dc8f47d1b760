#include "plan/split/splitter.h"

// To a routine every symbol is given from the start, but for the counter of its own loop.
static void add_symbols(Splitter *s) {
    const Graph *graph = s->p->graph;
    SplitPlan *split = s->split;
    split->first_slab_symbol = graph->symbols.count;
    for (int i = 0; i < graph->symbols.count + SLAB_SYMBOLS; i++) {
        Symbol given = {SYMBOL_SIZE, .type = I64, .same_as = dim_symbol(i), .guard = NO_SECTION, .verdict = NO_SYMBOL};
        if (i < graph->symbols.count) {
            given.type = graph->symbols.items[i].type;
            given.same_as = graph->symbols.items[i].same_as;
        }
        if (i == slab_size(s, SLAB_COUNTER).symbol) {
            given.kind = SYMBOL_COUNTER;
            PUSH(s->p->arena, given.awaits, i);
        }
        PUSH(s->p->arena, split->symbols, given);
    }
}

static void add_kernels(Splitter *s) {
    Planner *p = s->p;
    EACH (forming, s->phases) {
        PhaseKind kind = forming->phase->kind;
        PUSH(p->arena, p->plan->kernels,
             (Kernel){arena_format(p->arena, "phase_%d", p->plan->kernels.count), PATTERN_PHASE, .reused = -1,
                      .reuser = -1, .on_host = kind == PHASE_HOST || kind == PHASE_EFFECT,
                      .effect = kind == PHASE_EFFECT ? forming->phase->last : NULL, .epoch = forming->epoch,
                      .phase = forming->phase});
    }
    for (int k = s->phases.count - 1; k >= 0; k--) make_routines(s, &s->phases.items[k], &p->plan->kernels.items[k]);
}

// A slab of the result then needs only the same slab of the old array. One of a few rows is still an update, so that
// the other rows can stay where they are.
static void make_updates_whole(Splitter *s) {
    EACH (node, s->p->graph->nodes) {
        if (node->kind != NODE_MAP || !node->map.as_whole) continue;
        Field *fields = &s->p->graph->fields.items[node->first_field];
        const Field *before = CLONE(s->p->arena, Field, fields, node->field_count);
        const Band *rows = placement_of(s, node)->updated = find_updated_rows(s, node);
        make_update_whole(s->p, node);
        for (int i = 0; rows && i < node->field_count; i++) fields[i].updates = before[i].updates;
    }
}

const SplitPlan *split_plan_make(Arena *arena, const Graph *graph, const Number *symbols) {
    Planner p = planner_begin(arena, graph, (PlanOptions){0}, symbols);
    Splitter s = {&p, NEW(arena, SplitPlan), NEW_ARRAY(arena, Placement, graph->nodes.count),
                  .clones = arena_alloc(arena, (size_t)graph->fields.count, sizeof *s.clones)};
    s.split->plan = p.plan;
    add_symbols(&s);
    make_updates_whole(&s);
    read_through_splits(&p);
    find_live_nodes(&p);
    place_nodes(&s);
    add_kernels(&s);
    find_kept_fields(&p);
    order_actions(&p);
    find_inheritances(&p);
    for (int i = 0; i < graph->sections.count; i++)
        if (p.plan->sections[i].leave && graph->sections.items[i].loops)
            p.plan->sections[i].no_trip = add_round_phase(&s, i);
    EACH (routine, s.split->routines) (*routine)->graph.symbols = s.split->symbols;
    return s.split;
}
