// A counted loop whose pass is one phase of maps and stencils runs in rounds: many passes on one slab, whose halo is as
// deep as all of them reach. The routine holds a loop of its own, which may then become trips or a single map.
#include "plan/split/splitter.h"

// The one phase of a pass, or NULL.
static const Forming *find_pass(const Splitter *s, int section) {
    const Plan *plan = s->p->plan;
    const Forming *pass = NULL;
    for (int i = plan->sections[section].middle; i < plan->sections[section].leave; i++) {
        Action action = plan->actions.items[i];
        if (action.kind == ACTION_ENTER || action.kind == ACTION_FETCH) return NULL;
        if (action.kind == ACTION_COMPUTE && graph_varies_in(&plan->graph, action.subject, section)) return NULL;
        if (action.kind != ACTION_LAUNCH) continue;
        if (pass) return NULL;
        pass = &s->phases.items[action.subject];
    }
    return pass && pass->phase->kind == PHASE_SPLIT && !pass->shuns_halo && !pass->phase->partials.count ? pass : NULL;
}

typedef struct {
    int counter;
    bool found;
} CounterSearch;

static void find_counter(void *context, Inst *inst) {
    CounterSearch *search = context;
    search->found |= ir_names_symbol(inst) && inst->index == search->counter;
}

static bool reach_varies(const Splitter *s, const Forming *pass, const Section *loop) {
    CounterSearch search = {loop->counter, false};
    EACH (n, pass->roots) {
        const Function *margins = node_margins(&s->p->graph->nodes.items[*n]);
        if (margins) ir_walk(margins, find_counter, &search);
    }
    return search.found;
}

static bool reads_other_rows(const Phase *pass) {
    EACH (port, pass->main->inputs)
        if (port->kind == PORT_BAND) return true;
    return pass->updated != NULL;
}

static bool stays_in_slab(const Splitter *s, const Phase *pass, int section, const Join *join) {
    const Graph *graph = s->p->graph;
    int source = join->sources[1];
    Shape own = graph_canonical_shape(graph, &graph->fields.items[join->field].shape);
    Shape next = graph_canonical_shape(graph, &graph->fields.items[source].shape);
    Shape row = row_of_field(s->p, source);
    EACH (port, pass->main->inputs)
        if (port->subject == join->field && (port->kind != PORT_ROWS || !rows_alike(&port->row, &row))) return false;
    return own.rank && dim_equal(own.dims[0], pass->rows) && shape_equal(&own, &next) &&
           producer_info(s->p, source)->section == section;
}

// --- The routine

static void mark(Cloner *c, NodeKind kind, int epoch) {
    graph_add_node(c->s->p->arena, &c->routine->graph,
                   (Node){kind, c->loop->name, c->loop->place, .mark.epoch = epoch});
}

static bool is_read(const Phase *pass, const Section *loop, int field) {
    EACH (port, pass->main->inputs)
        if (port->subject == field) return true;
    EACH (join, loop->joins)
        if (join->sources[1] == field) return true;
    return false;
}

// A row that has gone stale may hold 0.
static int add_join_field(Cloner *c, int field) {
    Planner *p = c->s->p;
    Graph *graph = &c->routine->graph;
    const Field *outer = &p->graph->fields.items[field];
    Shape shape = slab_shape(c->s, &outer->shape, 0);
    graph_add_node(p->arena, graph, (Node){NODE_JOIN, producer(p, field)->name, c->loop->place, .domain = shape});
    int inner = graph_add_field(p->arena, graph, outer->type, &shape);
    graph->fields.items[inner].range = range_union(outer->range, (Range){0, 0});
    routine_alias(c, field, true, inner);
    return inner;
}

static int rows_of_field(Cloner *c, int field) {
    Shape row = row_of_field(c->s->p, field);
    return routine_field(c, field, &row);
}

static void fill_routine(Cloner *c, const Forming *pass) {
    Splitter *s = c->s;
    const Section *loop = c->loop;
    int passes = slab_size(s, SLAB_PASSES).symbol;
    int counter = slab_size(s, SLAB_COUNTER).symbol;
    Section own = {true,    loop->name,  loop->place,         passes,          dim_symbol(passes), counter, NO_SYMBOL,
                   counter, counter + 1, .guard = NO_SECTION, .is_round = true};
    EACH (port, pass->phase->main->inputs)
        if (!section_join(loop, port->subject))
            routine_field(c, port->subject, port->kind == PORT_ROWS ? &port->row : NULL);
    EACH (join, loop->joins) {
        int first = is_read(pass->phase, loop, join->field) ? rows_of_field(c, join->field) : UNBOUND_FIELD;
        PUSH(s->p->arena, own.joins, (Join){.sources = {first}});
    }
    mark(c, NODE_ENTER, 1);
    for (int i = 0; i < own.joins.count; i++)
        if (own.joins.items[i].sources[0] != UNBOUND_FIELD)
            own.joins.items[i].field = add_join_field(c, loop->joins.items[i].field);
    mark(c, NODE_MIDDLE, 2);
    EACH (n, pass->roots) routine_clone(c, *n, true);
    for (int i = 0; i < own.joins.count; i++) {
        Join *inner = &own.joins.items[i];
        Join outer = loop->joins.items[i];
        inner->sources[1] = rows_of_field(c, outer.sources[1]);
        if (inner->sources[0] == UNBOUND_FIELD) inner->field = add_join_field(c, outer.field);
        routine_add_output(c, (Port){PORT_ROWS, outer.field, inner->field, .row = row_of_field(s->p, outer.field)});
    }
    mark(c, NODE_LEAVE, 3);
    PUSH(s->p->arena, c->routine->graph.sections, own);
}

const char *add_round_phase(Splitter *s, int section) {
    Planner *p = s->p;
    const Section *loop = &p->graph->sections.items[section];
    if (p->graph->traps_nans) return "NaNs are trapped";
    if (loop->stop != NO_SYMBOL) return "it tests a condition after every pass";
    if (loop->histories.count) return "it collects every pass";
    if (loop->sizes.count) return "its sizes change";
    const Forming *pass = find_pass(s, section);
    if (!pass) return "a pass is more than one phase of maps and stencils";
    if (reads_other_rows(pass->phase)) return "a step reads or updates other rows than its own";
    if (reach_varies(s, pass, loop)) return "a neighbourhood changes";
    EACH (join, loop->joins)
        if (!stays_in_slab(s, pass->phase, section, join)) return "an array of the loop does not keep to its rows";

    const Phase *one = pass->phase;
    Phase *phase = NEW(p->arena, Phase);
    *phase = (Phase){PHASE_SPLIT, one->last, .rows = one->rows, .wraps = one->wraps};
    Cloner c = routine_begin(s, phase);
    c.loop = loop;
    c.has_halo = pass->has_halo;
    fill_routine(&c, pass);
    phase->main = c.routine;
    phase->reach = c.reach;
    Kernel kernel = {arena_format(p->arena, "round_%d", section), PATTERN_PHASE, .reused = -1, .reuser = -1,
                     .phase = phase};
    list_ports(s, phase, phase->main, &kernel);
    p->plan->sections[section].trip = p->plan->kernels.count;
    PUSH(p->arena, p->plan->kernels, kernel);
    return NULL;
}
