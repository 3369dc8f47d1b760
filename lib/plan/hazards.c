// An update in place reads and writes one buffer, so no position may read an element that another writes. Its body is
// written out with every map that it inlines, and each read of the old array is held against the writes:
//
//     a[k + 1:, k + 1:] = a[k + 1:, k + 1:] - a[k + 1:, k, nil] * a[k, k + 1:]
//                         the same position   another column      another row       in place
//     x[1:] = x[:-1]      a race, so the value is stored first, which costs as much as the part and no more
#include "plan/hazards.h"

#include "graph/facts.h"
#include "scalar/access.h"

enum { MOST_INLININGS = 256 };

typedef struct {
    int field;    // the old one
    Inst *offset; // NULL if it is not known
    int culprit;  // of a read: the node to store if it races
} Use;

typedef struct {
    int node;
    Inst *offset;
    Inst **values;
} Inlined;

typedef struct {
    Planner *p;
    Builder *b;
    int update;
    bool *reads_old; // by node: it is inlined, and reads an old field or a node that does
    VEC(Use) reads, writes;
    VEC(Inlined) inlined;
} Tracer;

// One node at one offset in its domain.
typedef struct {
    Tracer *t;
    int culprit;
    Inst *offset;
    Inst *indices[MAX_RANK];
} Visit;

static const Node *node_at(const Planner *p, int n) {
    return &p->graph->nodes.items[n];
}

bool is_update(const Planner *p, const Node *node) {
    for (int i = 0; i < node->field_count; i++)
        if (p->graph->fields.items[node->first_field + i].updates != NO_FIELD) return true;
    return false;
}

static IntVec old_fields(const Planner *p, int n) {
    const Node *node = node_at(p, n);
    IntVec fields = {0};
    for (int field = node->first_field; field < node->first_field + node->field_count; field++) {
        int old = p->graph->fields.items[field].updates;
        if (p->live[field] && old != NO_FIELD) ints_add(p->arena, &fields, old);
    }
    return fields;
}

// Among the nodes before `end`.
static bool *find_readers(const Planner *p, Arena *arena, IntVec old, int end, IsInlined is_inlined) {
    bool *reads_old = NEW_ARRAY(arena, bool, end);
    int first = end;
    EACH (field, old) first = MIN(first, p->graph->fields.items[*field].node + 1);
    for (int m = first; m < end; m++) {
        if (!is_inlined(p, m)) continue;
        EACH (read, p->info[m].reads)
            reads_old[m] |= ints_contain(old, read->field) || reads_old[p->graph->fields.items[read->field].node];
    }
    return reads_old;
}

// --- Races

static Inst *trace(void *visit, Builder *b, const Inst *old, Inst **args);

// A row or a column is the cheapest to store. Failing that, it is the value as a whole.
static int culprit_within(const Visit *outer, int n) {
    const Planner *p = outer->t->p;
    bool is_thin = node_at(p, n)->domain.rank < node_at(p, outer->t->update)->domain.rank;
    return is_thin || outer->culprit == outer->t->update ? n : outer->culprit;
}

// NULL if it is not followed.
static Inst **trace_inlined(const Visit *outer, int n, Inst *offset) {
    Tracer *t = outer->t;
    const Node *node = node_at(t->p, n);
    Visit visit = {t, culprit_within(outer, n), offset, {0}};
    EACH (known, t->inlined)
        if (known->node == n && known->offset == offset) return known->values;
    if (!offset || t->inlined.count >= MOST_INLININGS) {
        PUSH(t->b->arena, t->reads, (Use){NO_FIELD, NULL, visit.culprit});
        return NULL;
    }
    indices_at(t->b, &node->domain, offset, visit.indices);
    Inst **values = ir_inline(t->b, node->body, NULL, trace, &visit);
    PUSH(t->b->arena, t->inlined, (Inlined){n, offset, values});
    return values;
}

static Inst *trace_read(const Visit *visit, int field, Inst *offset) {
    Tracer *t = visit->t;
    int n = t->p->graph->fields.items[field].node;
    if (!t->reads_old[n]) {
        PUSH(t->b->arena, t->reads, (Use){field, offset, visit->culprit});
        return NULL;
    }
    Inst **values = trace_inlined(visit, n, offset);
    return values ? values[field - node_at(t->p, n)->first_field] : NULL;
}

// Without their checks, equal subscripts are one value.
static Inst *trace(void *visit, Builder *b, const Inst *old, Inst **args) {
    const Visit *v = visit;
    switch (old->op) {
    case IR_POSITION: return v->offset;
    case IR_INDEX: return v->indices[old->index];
    case IR_CHECK: return args[1];
    case IR_LOAD: return trace_read(v, old->index, args[0]);
    case IR_NEIGHBOUR: return trace_read(v, old->index, NULL);
    case IR_STORE:
        PUSH(b->arena, v->t->writes, (Use){v->t->p->graph->fields.items[old->index].updates, args[0], 0});
        return args[1];
    default: return NULL;
    }
}

static bool races(const Tracer *t, Prover *prover, const Use *read) {
    const Node *update = node_at(t->p, t->update);
    // Any other node reads only the cell that it writes, but nothing is known of which that is.
    if (update->kind != NODE_MAP) return read->culprit != t->update;
    if (!read->offset) return true;
    Access access = access_of(t->b, &update->domain, read->offset);
    EACH (write, t->writes) {
        if (write->field != read->field) continue;
        Access written = access_of(t->b, &update->domain, write->offset);
        if (!accesses_never_race(prover, &written, &access)) return true;
    }
    return false;
}

static void trace_node(Tracer *t, int n) {
    const Node *node = node_at(t->p, n);
    Visit visit = {t, n, NULL, {0}};
    for (int axis = 0; axis < node->domain.rank; axis++)
        visit.indices[axis] = ir_domain_index(t->b, &node->domain, axis);
    visit.offset = ir_flatten(t->b, &node->domain, visit.indices);
    ir_inline(t->b, node->body, NULL, trace, &visit);
}

IntVec find_racing_maps(Planner *p, int n, IsInlined is_inlined) {
    Arena *scratch = arena_scratch(p->arena);
    IntVec old = old_fields(p, n);
    Tracer t = {p, ir_begin(scratch), n, .reads_old = find_readers(p, scratch, old, n, is_inlined)};
    trace_node(&t, n);

    Prover prover = graph_prover(p->graph, t.b);
    IntVec culprits = {0};
    EACH (read, t.reads) {
        bool is_of_old = read->field == NO_FIELD || ints_contain(old, read->field);
        if (is_of_old && !ints_contain(culprits, read->culprit) && races(&t, &prover, read))
            PUSH(p->arena, culprits, read->culprit);
    }
    arena_free(scratch);
    return culprits;
}

// --- What fusion has to store

static bool has_been_inlined(const Planner *p, int n) {
    return p->info[n].inlined;
}

static void note_load(void *found, Inst *inst) {
    *(bool *)found |= inst->op == IR_LOAD;
}

static bool meets_a_write(const Tracer *t, Prover *prover, const Shape *domain, const Use *read) {
    if (!read->offset) return true;
    Access access = access_of(t->b, domain, read->offset);
    EACH (write, t->writes) {
        Access written = access_of(t->b, &node_at(t->p, t->update)->domain, write->offset);
        if (write->field == read->field && !accesses_are_disjoint(prover, &written, &access)) return true;
    }
    return false;
}

bool may_read_updated_part(Planner *p, int reduce, int n) {
    bool may_read = false;
    node_walk_helpers(node_at(p, reduce), note_load, &may_read);
    Arena *scratch = arena_scratch(p->arena);
    IntVec old = old_fields(p, n);
    Tracer t = {p, ir_begin(scratch), n, .reads_old = find_readers(p, scratch, old, n, has_been_inlined)};
    trace_node(&t, n);
    t.reads.count = t.inlined.count = 0;
    trace_node(&t, reduce);
    Prover prover = graph_prover(p->graph, t.b);
    EACH (read, t.reads)
        if (read->field == NO_FIELD || ints_contain(old, read->field))
            may_read |= meets_a_write(&t, &prover, &node_at(p, reduce)->domain, read);
    arena_free(scratch);
    return may_read;
}

static int *find_last_readers(Planner *p) {
    int *last_readers = NEW_ARRAY(p->arena, int, p->graph->nodes.count);
    for (int n = 0; n < p->graph->nodes.count; n++)
        EACH (read, p->info[n].reads) last_readers[p->graph->fields.items[read->field].node] = n;
    return last_readers;
}

// The fields that loops start these from, and the node after which those may be overwritten.
static IntVec sources_on_entry(const Planner *p, IntVec fields, int *node) {
    IntVec sources = {0};
    int inside = *node;
    EACH (field, fields) {
        if (producer(p, *field)->kind != NODE_JOIN) continue;
        int section = producer(p, *field)->join.section;
        if (inside <= p->enters[section] || inside > p->leaves[section]) continue;
        *node = p->enters[section];
        EACH (join, p->graph->sections.items[section].joins)
            if (join->field == *field) ints_add(p->arena, &sources, join->sources[0]);
    }
    return sources;
}

// Computed where it is read, such a map would keep the whole old array alive, and so have it copied.
static bool store_late_maps(Planner *p, int n, const int *last_readers) {
    bool changed = false;
    for (IntVec old = old_fields(p, n); old.count; old = sources_on_entry(p, old, &n)) {
        Arena *scratch = arena_scratch(p->arena);
        const bool *reads_old = find_readers(p, scratch, old, n, has_been_inlined);
        int rank = p->graph->fields.items[old.items[0]].shape.rank;
        for (int m = 0; m < n; m++) {
            if (!reads_old[m] || last_readers[m] <= n || node_at(p, m)->domain.rank > rank) continue;
            p->info[m].reason = "an update overwrites what it reads";
            changed = true;
        }
        arena_free(scratch);
    }
    return changed;
}

bool store_maps_before_updates(Planner *p) {
    const int *last_readers = NULL;
    bool changed = false;
    for (int n = 0; n < p->graph->nodes.count; n++) {
        if (!p->info[n].live || !is_update(p, node_at(p, n))) continue;
        if (!last_readers) last_readers = find_last_readers(p);
        changed |= store_late_maps(p, n, last_readers);
        IntVec racing = find_racing_maps(p, n, has_been_inlined);
        EACH (m, racing) {
            changed |= *m != n;
            if (*m != n) p->info[*m].reason = "it reads elements that the update writes at other positions";
        }
    }
    return changed;
}
