// Temporal blocking: makes a trip of a loop, so that one launch does several of its passes.
//
// A trip carries only what a pass hands to the next. Names that are merely left bound, such as the last value of a
// fold, come from the loop's last pass, which its own kernels then make. So they have the bits that they always have.
#include "plan/trips/maker.h"

static bool is_carried(const TripMaker *t, int field) {
    EACH (join, t->loop->joins)
        if (join->sources[1] == field) return true;
    return t->fields[field].readers > 0;
}

// A step has to run in every pass if it may fault, although only its last result is kept.
static void stage_if_it_may_fault(TripMaker *t, int n) {
    const Node *node = node_at(t, n);
    bool is_taken = t->is_staged[n] || t->bodies[n] || t->roles[n] == ROLE_EARLY || t->roles[n] == ROLE_LATE;
    if (is_taken || !node_computes(node) || n < t->first) return;
    if (scatter_making(t, node->first_field) || ir_count(body_of(t, n), IR_CHECK)) {
        stage_node(t, n);
        return;
    }
    EACH (read, t->p->info[n].reads) stage_if_it_may_fault(t, field_at(t, read->field)->node);
}

static void stage_effects(TripMaker *t) {
    for (int n = t->first; n < t->end; n++) {
        const Node *node = node_at(t, n);
        if (!t->p->info[n].live || !node_computes(node)) continue;
        bool is_scalar = t->roles[n] == ROLE_EARLY || t->roles[n] == ROLE_LATE;
        bool collects = node->field_count && field_at(t, node->first_field)->is_history;
        if (node->kind == NODE_REDUCE || (!is_scalar && (collects || node->always_runs))) stage_node(t, n);
    }
    EACH (join, t->loop->joins)
        if (!is_carried(t, join->field)) stage_if_it_may_fault(t, field_at(t, join->sources[1])->node);
}

static void carry_array(TripMaker *t, const Join *join) {
    if (role_of(t, join->sources[1]) == ROLE_INLINED) t->roles[field_at(t, join->sources[1])->node] = ROLE_STAGE;
    int source = value_of_field(t, join->field);
    add_sink(t, join->sources[1], join->field);
    t->trip->sinks.items[t->trip->sinks.count - 1].next = source;
    if (!placements_equal(t, &t->fields[join->field].placement, &t->fields[join->sources[1]].placement))
        refuse(t, "its steps have different domains");
}

static void make_passes(TripMaker *t, UNUSED void *context) {
    Trip *trip = t->trip;
    trip->repeats = true;
    trip->leaves_last_pass = trip->can_stop = t->loop->stop != NO_SYMBOL;
    EACH (join, t->loop->joins) {
        if (!is_carried(t, join->field))
            trip->leaves_last_pass = true;
        else if (!field_at(t, join->field)->shape.rank)
            PUSH(t->scratch, t->scalars, join->field);
    }
    begin_pass(t);
    EACH (join, t->loop->joins)
        if (is_carried(t, join->field) && field_at(t, join->field)->shape.rank) carry_array(t, join);
    if (!trip->sinks.count) refuse(t, "no pass hands an array to the next");
    stage_effects(t);
    finish_trip(t, (IntVec){0});
    EACH (field, t->scalars) PUSH(t->p->arena, t->kernel->code.sinks, *field);
}

static bool holds_sections(const Planner *p, int section) {
    for (int n = p->enters[section] + 1; n < p->leaves[section]; n++) {
        const Node *node = &p->graph->nodes.items[n];
        if (p->info[n].live && is_mark(node) && node->mark.section != section) return true;
    }
    return false;
}

const char *make_trip_of_loop(Planner *p, int section, Kernel *kernel, IntVec *nodes) {
    const Section *loop = &p->graph->sections.items[section];
    TripMaker t = {.p = p,
                   .kernel = kernel,
                   .first = p->enters[section] + 1,
                   .end = p->leaves[section],
                   .loop = loop,
                   .section = section};
    if (holds_sections(p, section)) return "it holds another loop or a branch";
    if (loop->sizes.count) return "its sizes change";
    *kernel = trip_kernel(choose_grid(p, t.first, t.end));
    if (!kernel->domain.rank) return "it has no stencil";
    const char *obstacle = try_trip(&t, make_passes, NULL);
    *nodes = t.nodes;
    return obstacle;
}

// The loop's actions keep only what its own kernels read.
static bool is_there_in_loop(const Planner *p, int section, int field) {
    const SectionPlan *range = &p->plan->sections[section];
    EACH (join, p->graph->sections.items[section].joins)
        if (join->field == field || join->sources[1] == field) return true;
    for (int i = range->middle; i < range->leave; i++) {
        Action action = p->plan->actions.items[i];
        if (action.kind == ACTION_LAUNCH && ints_contain(p->plan->kernels.items[action.subject].reads, field))
            return true;
    }
    return false;
}

// Each joined field is written to a new one, which it then comes to stand for.
const char *add_trip_kernel(Planner *p, int section) {
    Kernel kernel;
    IntVec nodes;
    const char *obstacle = make_trip_of_loop(p, section, &kernel, &nodes);
    if (obstacle) return obstacle;
    if (!nodes.count) return "it has no stencil";
    EACH (sink, kernel.code.sinks) {
        Field field = p->graph->fields.items[*sink];
        field.role = "after the trip";
        PUSH(p->arena, kernel.trip.joined, *sink);
        *sink = p->graph->fields.count;
        PUSH(p->arena, p->graph->fields, field);
    }
    describe_kernel(p, &kernel, p->plan->kernels.count, nodes);
    EACH (field, kernel.reads)
        if (!is_there_in_loop(p, section, *field)) return "a step reads an array to no purpose";
    p->plan->sections[section].trip = p->plan->kernels.count;
    PUSH(p->arena, p->plan->kernels, kernel);
    return NULL;
}
