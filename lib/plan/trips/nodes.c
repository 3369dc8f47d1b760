// What each node is to a trip, and its body with all that it inlines.
//
// A map over the whole grid is a stage. One over a smaller domain, such as the value of an update or a row that is
// collected, would need a place in the grid; so where that costs nothing it is inlined, and takes its reader's.
#include "plan/trips/maker.h"

#include "graph/facts.h"
#include "scalar/access.h"
#include "scalar/bounds.h"

enum { PASS_AXIS = MAX_RANK }; // of an index that stands for the counter

// --- Roles

static bool is_within(const TripMaker *t, int n) {
    return n >= t->first && n < t->end;
}

// A map from before that is never stored is computed again here, as it would be by any other kernel.
static Role role_outside(const TripMaker *t, int n) {
    const Node *node = node_at(t, n);
    if (!t->p->info[n].inlined) return ROLE_OUTSIDE;
    return shape_equal(&node->domain, grid_of(t)) ? ROLE_STAGE : ROLE_INLINED;
}

Role role_of(const TripMaker *t, int field) {
    int n = field_at(t, field)->node;
    return is_within(t, n) ? t->roles[n] : role_outside(t, n);
}

const ScatterOnto *scatter_making(const TripMaker *t, int field) {
    EACH (scatter, t->p->scatters_onto) {
        int first = scatter->finish.first_field;
        if (field >= first && field < first + scatter->finish.field_count) return scatter;
    }
    return NULL;
}

static bool reads_role(const TripMaker *t, int n, Role role) {
    EACH (read, t->p->info[n].reads)
        if (role_of(t, read->field) == role) return true;
    return false;
}

// Whether its elements come from the trip's arrays.
static bool reads_grid(const TripMaker *t, int n) {
    EACH (read, t->p->info[n].reads) {
        Role role = role_of(t, read->field);
        if (role == ROLE_STAGE || (role == ROLE_INLINED && reads_grid(t, field_at(t, read->field)->node))) return true;
    }
    return false;
}

static bool is_read_once_a_position(const TripMaker *t, const Node *node) {
    for (int field = node->first_field; field < node->first_field + node->field_count; field++)
        if (t->fields[field].read_elsewhere && t->fields[field].readers > 1) return false;
    return true;
}

static Role role_of_scalar(const TripMaker *t, int n) {
    if (reads_role(t, n, ROLE_LATE)) return ROLE_LATE;
    if (!reads_grid(t, n)) return ROLE_EARLY;
    return t->p->info[n].stores_itself ? ROLE_STAGE : ROLE_INLINED;
}

static Role role_of_join(const TripMaker *t, const Node *node) {
    if (node->domain.rank) return ROLE_STAGE;
    EACH (join, t->loop->joins)
        if (field_at(t, join->field)->node == node - node_at(t, 0) && role_of(t, join->sources[1]) == ROLE_LATE)
            return ROLE_LATE;
    return ROLE_EARLY;
}

static Role choose_role(const TripMaker *t, int n) {
    const Node *node = node_at(t, n);
    if (node->kind == NODE_JOIN) return role_of_join(t, node);
    if (node->kind == NODE_REDUCE) return ROLE_LATE;
    if (node->kind != NODE_MAP || shape_equal(&node->domain, grid_of(t))) return ROLE_STAGE;
    if (node->field_count && field_at(t, node->first_field)->updates != NO_FIELD) return ROLE_STAGE;
    if (!node->domain.rank) return role_of_scalar(t, n);
    if (t->p->info[n].stores_itself || node_margins(node)) return ROLE_STAGE;
    return node->map.is_view || !reads_grid(t, n) || is_read_once_a_position(t, node) ? ROLE_INLINED : ROLE_STAGE;
}

// A scalar that the loop carries is late if what it becomes is, which the first walk finds out only afterwards.
void assign_roles(TripMaker *t) {
    for (int n = t->first; n < t->end; n++) {
        EACH (read, t->p->info[n].reads) {
            t->fields[read->field].readers++;
            t->fields[read->field].read_elsewhere |= !read->here;
        }
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (int n = t->first; n < t->end; n++) {
            Role role = t->p->info[n].live && !is_mark(node_at(t, n)) ? choose_role(t, n) : ROLE_UNKNOWN;
            changed |= role != t->roles[n];
            t->roles[n] = role;
        }
    }
}

// --- Checks

typedef struct {
    TripMaker *t;
    Builder *b;
    Inst *holds;
} Assumer;

// Only the loop's own counter changes during a launch. As an index it has extremes.
static Inst *counter_as_index(void *maker, Builder *b, const Inst *old, UNUSED Inst **args) {
    const TripMaker *t = maker;
    if (old->op != IR_COUNTER) return graph_canonical_symbol(t->p->graph, b, old);
    if (!t->loop || old->index != t->loop->counter) return ir_dim(b, dim_symbol(old->index));
    return ir_index(b, PASS_AXIS, ir_dim(b, dim_symbol(t->loop->control)));
}

static Inst *index_as_counter(void *assumer, Builder *b, const Inst *old, Inst **args) {
    Assumer *a = assumer;
    if (old->op == IR_INDEX && old->index == PASS_AXIS) return ir_input(b, IR_COUNTER, I64, a->t->loop->counter);
    if (old->op != IR_CHECK || !args[0]->uniform || old->home->owner) return NULL;
    a->holds = ir_binary(b, IR_AND, a->holds, args[0]);
    return args[1];
}

static void require(TripMaker *t, const Function *function, const Inst *holds) {
    t->holds = ir_binary(t->facts, IR_AND, t->holds, ir_import(t->facts, function, holds, NULL, NULL));
}

// If one of them would fail, the loop runs without trips, and faults as it always does. A chain has no such way out.
const Function *without_hosts_checks(TripMaker *t, const Function *function, const Shape *domain) {
    Builder *indexed = ir_begin(t->scratch);
    ir_copy(indexed, function, counter_as_index, t);
    if (!t->loop) return indexed->function;
    Inst *in_range;
    const bool *passes = ir_assume_subscripts(indexed, &in_range);
    Inst *is_empty = ir_binary(indexed, IR_EQ, ir_element_count(indexed, domain), ir_int(indexed, I64, 0));
    require(t, indexed->function, ir_binary(indexed, IR_OR, in_range, is_empty));

    const Function *bare = ir_copy_without_tests(ir_begin(t->scratch), indexed->function, passes);
    Assumer a = {t, ir_begin(t->scratch), NULL};
    a.holds = ir_bool(a.b, true);
    ir_copy(a.b, bare, index_as_counter, &a);
    require(t, a.b->function, a.holds);
    return a.b->function;
}

const Function *body_of(TripMaker *t, int n) {
    const Node *node = node_at(t, n);
    if (t->bodies[n]) return t->bodies[n];
    if (node->hints.block || node->hints.grid)
        refuse_with_advice(t, (Advice){node->hints.place, HAS_HINTS, REMOVE_HINTS});
    if (ir_count(node->body, IR_SCRATCH)) refuse(t, "a step has a scratch array");
    if (node->kind != NODE_MAP && node->kind != NODE_REDUCE) refuse(t, "a step scans, sorts, scatters or transforms");
    EACH (symbol, t->p->info[n].symbols)
        if (t->loop && *symbol != t->loop->counter && graph_varies_in(t->p->graph, *symbol, t->section))
            refuse(t, "its sizes change");
    ints_add(t->scratch, &t->nodes, n);
    return t->bodies[n] = without_hosts_checks(t, node->body, &node->domain);
}

// --- Inlining

typedef struct {
    TripMaker *t;
    const Shape *domain;
    Inst *offset;
    Inst *indices[MAX_RANK];
} Inlining;

Inst *own_position(Builder *b, const Shape *domain) {
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < domain->rank; axis++) indices[axis] = ir_domain_index(b, domain, axis);
    return ir_flatten(b, domain, indices);
}

static Inst *substitute(void *inlining, Builder *b, const Inst *old, Inst **args) {
    const Inlining *in = inlining;
    TripMaker *t = in->t;
    if (old->op == IR_POSITION) return in->offset;
    if (old->op == IR_INDEX) return in->indices[old->index];
    if (old->op != IR_LOAD && old->op != IR_NEIGHBOUR) return NULL;
    if (role_of(t, old->index) != ROLE_INLINED) return NULL;
    if (old->op == IR_NEIGHBOUR) refuse(t, "its stencils have different domains");
    if (offset_is_guarded(args[0])) refuse(t, "a step reads an array of the loop at any position");
    int n = field_at(t, old->index)->node;
    const Node *node = node_at(t, n);
    if (node_margins(node)) refuse(t, "its stencils have different domains");
    const Function *body = body_of(t, n);
    enum { MOST_INSTRUCTIONS = 20000 }; // since each copy is made anew, a tower of them could take long
    t->written += body->inst_count;
    if (t->written > MOST_INSTRUCTIONS) refuse(t, "a cell would need too many registers");
    return write_out(t, b, body, &node->domain, args[0])[old->index - node->first_field];
}

Inst **write_out(TripMaker *t, Builder *b, const Function *function, const Shape *domain, Inst *offset) {
    Inlining in = {t, domain, offset, {0}};
    indices_at(b, domain, offset, in.indices);
    return ir_inline(b, function, NULL, substitute, &in);
}
