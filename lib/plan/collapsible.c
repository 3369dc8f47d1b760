// Which loops can become one map: those whose steps are maps that read what the loop makes only at their own position.
#include "plan/collapse.h"

enum {
    COLLAPSED_COST_LIMIT = 2048,
    REPEATED_COST_LIMIT = 96, // about what storing a frame takes
    MOST_PASSES_BEFORE_A_FAULT = 1 << 24,
    MOST_ONE_BY_ONE = 64, // elements on a CPU; more have to be vectorised, in lockstep or else pass by pass
};

static bool is_inside(const Collapser *c, int field) {
    int n = c->p->graph->fields.items[field].node;
    return n > c->enter && n < c->leave;
}

static bool makes_a_pass(Planner *p, const Section *loop) {
    return premise(p, &(Shape){1, {loop->passes}}, 0, 1, 1, ENDLESS);
}

// Using one of these is a fault, and only the host can tell whether a step that does so is reached.
static const bool *find_unbound_fields(Planner *p) {
    bool *unbound = NEW_ARRAY(p->arena, bool, p->graph->fields.count);
    EACH (section, p->graph->sections)
        EACH (join, section->joins)
            unbound[join->field] = join->sources[0] == UNBOUND_FIELD && !makes_a_pass(p, section);
    for (bool spreading = true; spreading;) {
        spreading = false;
        EACH (section, p->graph->sections) {
            EACH (join, section->joins) {
                bool inherits =
                    unbound[join->sources[1]] || (join->sources[0] != UNBOUND_FIELD && unbound[join->sources[0]]);
                spreading |= inherits && !unbound[join->field];
                unbound[join->field] |= inherits;
            }
        }
    }
    return unbound;
}

static bool can_read(const Collapser *c, const Node *reader, int field, bool here) {
    if (field == UNBOUND_FIELD) return true;
    if (c->unbound[field]) return false;
    if (!is_inside(c, field)) return true;
    const Shape *domain = &producer(c->p, field)->domain;
    return !domain->rank || (here && shape_equal(domain, &reader->domain));
}

bool needs_lockstep(Planner *p, const Shape *domain) {
    return !p->options.on_gpu && !premise_of_count(p, domain, 0, MOST_ONE_BY_ONE);
}

static bool can_keep_step(const Collapser *c) {
    for (int n = c->enter; n < c->leave; n++) {
        const Node *node = &c->p->graph->nodes.items[n];
        bool is_map = c->p->info[n].live && node->kind == NODE_MAP;
        if (is_map && (ir_count(node->body, IR_CHECK) || ir_count(node->body, IR_LOOP))) return false;
    }
    return true;
}

static bool has_fixed_domain(const Collapser *c, const Node *node) {
    if (graph_shape_varies_in(c->p->graph, &node->domain, c->section)) return false;
    return c->can_keep_step || !needs_lockstep(c->p, &node->domain);
}

static bool section_fits(const Collapser *c, int n) {
    const Section *section = section_at(c, n);
    bool may_collect = n == c->enter && section->stop == NO_SYMBOL; // and so has a known length
    if (section->is_quiet && (section->stop != NO_SYMBOL || section->histories.count)) return false;
    bool fits = !section->sizes.count && (may_collect || !section->histories.count);
    EACH (join, section->joins)
        fits &= !c->unbound[join->field] && can_read(c, producer(c->p, join->field), join->sources[0], true) &&
                can_read(c, producer(c->p, join->field), join->sources[1], true);
    return fits;
}

typedef struct {
    const Collapser *collapser;
    bool fixed;
} SizeUse;

static void note_size(void *context, Inst *inst) {
    SizeUse *use = context;
    if (inst->op == IR_SIZE)
        use->fixed &= !graph_varies_in(use->collapser->p->graph, inst->index, use->collapser->section);
}

static bool node_fits(const Collapser *c, int n) {
    const Node *node = &c->p->graph->nodes.items[n];
    if (is_mark(node)) return node->kind != NODE_ENTER || section_fits(c, n);
    if (node->kind == NODE_JOIN) return has_fixed_domain(c, node);
    if (node->kind != NODE_MAP || node->map.margins) return false;
    if (c->p->info[n].stores_itself && !node_collects(c->p->graph, node)) return false;
    SizeUse use = {c, true};
    ir_walk(node->body, note_size, &use);
    EACH (read, c->p->info[n].reads) use.fixed &= can_read(c, node, read->field, read->here);
    return use.fixed && has_fixed_domain(c, node);
}

bool has_total(const Collapser *c) {
    int n = c->leave + 1;
    if (n == c->p->graph->nodes.count || !c->p->info[n].live) return false;
    const Node *node = &c->p->graph->nodes.items[n];
    const Inst *value = node->kind == NODE_MAP && node->body->results.count ? node->body->results.items[0] : NULL;
    return value && value->op == IR_COUNTER && value->index == section_at(c, c->enter)->counter;
}

static void note_use(const Graph *graph, int *last_uses, Dim size, int n) {
    if (size.symbol == NO_SYMBOL) return;
    EACH (awaited, graph->symbols.items[size.symbol].awaits) last_uses[*awaited] = MAX(last_uses[*awaited], n);
}

static void note_lasting_shape(const Graph *graph, int *last_uses, const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) note_use(graph, last_uses, shape->dims[axis], graph->nodes.count);
}

// For each symbol that others await, the last node that depends on it. Results and joined sizes come after all nodes.
static const int *find_last_uses(const Planner *p) {
    const Graph *graph = p->graph;
    int *last_uses = NEW_ARRAY(p->arena, int, graph->symbols.count);
    for (int n = 0; n < graph->nodes.count; n++)
        EACH (symbol, p->info[n].symbols) note_use(graph, last_uses, dim_symbol(*symbol), n);
    EACH (section, graph->sections)
        EACH (join, section->sizes)
            note_lasting_shape(graph, last_uses, &(Shape){2, {join->sources[0], join->sources[1]}});
    EACH (output, graph->outputs) note_lasting_shape(graph, last_uses, &output->view.shape);
    EACH (kept, graph->kept) note_lasting_shape(graph, last_uses, &kept->view.shape);
    return last_uses;
}

// The length of a history may be used although its elements are not, and a map would not tell the host what it is.
static bool passes_become_a_size(const Collapser *c) {
    const Section *loop = section_at(c, c->enter);
    int last_own_node = c->leave + has_total(c);
    for (int symbol = loop->first_symbol; symbol < loop->end_symbol; symbol++)
        if (c->last_uses[symbol] > last_own_node && !(symbol == loop->counter && loop->histories.count)) return true;
    return false;
}

// The host checks the sizes of a map before it starts, which is right only for steps that are sure to run.
static bool checks_are_certain(const Collapser *c) {
    Planner *p = c->p;
    const Section *loop = section_at(c, c->enter);
    for (int i = loop->first_symbol; i < loop->end_symbol; i++) {
        int guard = p->graph->symbols.items[i].guard;
        if (guard < c->section || !p->info[p->enters[guard]].live) continue;
        if (guard > c->section || p->graph->symbols.items[i].verdict != NO_SYMBOL || !makes_a_pass(p, loop))
            return false;
    }
    return true;
}

// Whether a loop and those around it, up to the outermost, are known to make few passes in all.
static bool is_short(const Collapser *c, int section) {
    Shape counts = {0};
    for (; section >= c->section; section = c->p->plan->sections[section].parent) {
        const Section *loop = &c->p->graph->sections.items[section];
        if (!loop->loops) continue;
        if (counts.rank == MAX_RANK) return false;
        counts.dims[counts.rank++] = loop->passes;
        // Each factor is asked about first, so that no product overflows.
        if (!premise(c->p, &counts, counts.rank - 1, counts.rank, 0, MOST_PASSES_BEFORE_A_FAULT) ||
            !premise_of_count(c->p, &counts, 0, MOST_PASSES_BEFORE_A_FAULT))
            return false;
    }
    return true;
}

// A position that has not started cannot stop those that have, so a long loop stays whole if only some would fault.
// All of them compute an assert of rank 0, but another scalar only if they need it.
static bool faults_in_time(const Collapser *c) {
    const Node *nodes = c->p->graph->nodes.items;
    bool has_arrays = false;
    bool faults_somewhere = false;
    for (int n = c->enter; n < c->leave; n++) {
        if (!c->p->info[n].live || nodes[n].kind != NODE_MAP) continue;
        has_arrays |= nodes[n].domain.rank > 0;
        faults_somewhere |= (nodes[n].domain.rank || !nodes[n].always_runs) && ir_count(nodes[n].body, IR_CHECK);
    }
    for (int n = c->enter; has_arrays && faults_somewhere && n < c->leave; n++)
        if (c->p->info[n].live && nodes[n].kind == NODE_ENTER && !is_short(c, nodes[n].mark.section)) return false;
    return true;
}

static bool is_in_view(const View *view, int field) {
    for (int i = 0; i < view->type->leaves; i++)
        if (view->fields[i] == field) return true;
    return false;
}

static bool is_used_later(const Collapser *c, int field) {
    const Graph *graph = c->p->graph;
    bool is_used = false;
    for (int n = c->leave; n < graph->nodes.count; n++)
        EACH (read, c->p->info[n].reads) is_used |= read->field == field;
    EACH (section, graph->sections)
        EACH (join, section->joins)
            is_used |= section != section_at(c, c->enter) && (join->sources[0] == field || join->sources[1] == field);
    EACH (output, graph->outputs) is_used |= is_in_view(&output->view, field);
    EACH (kept, graph->kept) is_used |= is_in_view(&kept->view, field);
    return is_used;
}

// Histories are stored by one map, and the last values by another.
static bool runs_twice(const Collapser *c) {
    const Section *loop = section_at(c, c->enter);
    EACH (join, loop->joins)
        if (loop->histories.count && is_used_later(c, join->field)) return true;
    return false;
}

bool can_collapse(Collapser *c, int enter) {
    c->enter = enter;
    c->section = c->p->graph->nodes.items[enter].mark.section;
    c->leave = c->p->leaves[c->section];
    c->can_keep_step = can_keep_step(c);
    int cost = 0;
    for (int n = c->enter; n < c->leave; n++) {
        if (!c->p->info[n].live) continue;
        if (!node_fits(c, n)) return false;
        cost += c->p->info[n].cost;
    }
    if (cost > COLLAPSED_COST_LIMIT || (cost > REPEATED_COST_LIMIT && runs_twice(c))) return false;
    return !passes_become_a_size(c) && checks_are_certain(c) && faults_in_time(c);
}

Collapser collapser_new(Planner *p) {
    return (Collapser){.p = p,
                       .unbound = find_unbound_fields(p),
                       .last_uses = find_last_uses(p),
                       .fields = NEW_ARRAY(p->arena, Inst *, p->graph->fields.count),
                       .symbols = NEW_ARRAY(p->arena, Inst *, p->graph->symbols.count)};
}
