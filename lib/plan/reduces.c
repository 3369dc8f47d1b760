#include "plan/reduces.h"

#include "plan/wide.h"

enum { MOST_TAKEN_COST = 512 }; // of the maps in one body

// --- Axes

unsigned folded_axes(const Node *reduce) {
    return (1U << reduce->reduce.axes.end) - (1U << reduce->reduce.axes.first);
}

Shape kept_shape(const Node *reduce) {
    Shape kept = {0};
    for (int axis = 0; axis < reduce->domain.rank; axis++)
        if (!(folded_axes(reduce) >> axis & 1)) kept.dims[kept.rank++] = reduce->domain.dims[axis];
    return kept;
}

// --- Other indices

typedef struct {
    const Shape *domain;
    Inst *const *indices;
} Spot;

// The domain may have more positions than any array that is left has elements.
static Inst *move_to_spot(void *spot, Builder *b, const Inst *old, Inst **args) {
    const Spot *at = spot;
    if (old->op == IR_CHECK) args[3] = as_wide_position(b, args[3]);
    if (old->op == IR_POSITION) return ir_flatten(b, at->domain, at->indices);
    return old->op == IR_INDEX ? at->indices[old->index] : NULL;
}

Inst **inline_at(Builder *b, const Function *body, const Shape *domain, Inst *const *indices) {
    return ir_inline(b, body, NULL, move_to_spot, &(Spot){domain, indices});
}

// --- Taking maps in

typedef struct {
    const Node *map;
    Inst **values;
} Taken;

typedef struct {
    Planner *p;
    Spot spot;
    VEC(Taken) taken;
    int cost;
    bool failed;
} Taker;

static bool could_share_kernel(const Taker *t, int field) {
    const Node *source = producer(t->p, field);
    bool is_pointwise = source->kind == NODE_MAP || source->kind == NODE_SCAN;
    return is_pointwise && !t->p->wanted[field] && !source->stored && !producer_info(t->p, field)->stores_itself;
}

static bool can_take_in(const Taker *t, int field) {
    const Node *source = producer(t->p, field);
    if (source->kind != NODE_MAP || source->always_runs || node_margins(source)) return false;
    if (source->hints.block || source->hints.grid || t->p->graph->fields.items[field].checked_by.count) return false;
    return shape_equal(&source->domain, t->spot.domain) && t->cost + ir_cost(source->body) < MOST_TAKEN_COST;
}

static Inst *take_in(void *taker, Builder *b, const Inst *old, Inst **args) {
    Taker *t = taker;
    if (old->op != IR_LOAD || !ir_moves_tile(old) || !could_share_kernel(t, old->index))
        return move_to_spot(&t->spot, b, old, args);
    const Node *map = producer(t->p, old->index);
    int number = old->index - map->first_field;
    EACH (taken, t->taken)
        if (taken->map == map && ir_visible(b, taken->values[number], b->region)) return taken->values[number];
    t->failed |= !can_take_in(t, old->index);
    if (t->failed) return NULL;
    t->cost += ir_cost(map->body) + 1;
    Place outer = ir_written_at(b, place_of_user(map->place));
    Inst **values = ir_inline(b, map->body, NULL, take_in, t);
    b->place = outer;
    PUSH(b->arena, t->taken, (Taken){map, values});
    return values[number];
}

int *count_reads_of_nodes(const Planner *p) {
    int *reads = NEW_ARRAY(p->arena, int, p->graph->nodes.count);
    for (int n = 0; n < p->graph->nodes.count; n++)
        EACH (read, p->info[n].reads) reads[p->graph->fields.items[read->field].node]++;
    return reads;
}

bool *find_reused_nodes(const Planner *p) {
    const Node *nodes = p->graph->nodes.items;
    bool *is_reused = NEW_ARRAY(p->arena, bool, p->graph->nodes.count);
    for (int n = 0; n < p->graph->nodes.count; n++) {
        EACH (read, p->info[n].reads) {
            int source = p->graph->fields.items[read->field].node;
            is_reused[source] |= read->row_axes && shape_equal(&nodes[source].domain, &nodes[n].domain);
        }
    }
    return is_reused;
}

static bool contains(IntVec nodes, int n) {
    EACH (node, nodes)
        if (*node == n) return true;
    return false;
}

static int count_reads_among(const Planner *p, IntVec readers, int n) {
    int count = 0;
    EACH (reader, readers)
        EACH (read, p->info[*reader].reads) count += p->graph->fields.items[read->field].node == n;
    return count;
}

// A map that others read is computed for them too, and with it those that it reads.
static int find_repeated_cost(const Taker *t, Arena *arena, IntVec nodes, const int *reads) {
    const Node *all = t->p->graph->nodes.items;
    IntVec unshared = {0};
    EACH (n, nodes) PUSH(arena, unshared, *n);
    IntVec met = {0};
    int cost = 0;
    for (int i = t->taken.count - 1; i >= 0; i--) { // readers first
        const Node *map = t->taken.items[i].map;
        int n = (int)(map - all);
        if (contains(met, n)) continue;
        PUSH(arena, met, n);
        if (count_reads_among(t->p, unshared, n) >= reads[n])
            PUSH(arena, unshared, n);
        else if (!map->map.is_view)
            cost += ir_cost(map->body) + 1;
    }
    return cost;
}

WholeBody whole_body_of_all(Planner *p, Arena *arena, IntVec nodes, const int *reads) {
    const Shape *domain = &p->graph->nodes.items[nodes.items[0]].domain;
    Builder *b = ir_begin(arena);
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < domain->rank; axis++) indices[axis] = ir_domain_index(b, domain, axis);
    Taker t = {p, .spot = {domain, indices}};
    EACH (n, nodes) ir_copy(b, p->graph->nodes.items[*n].body, take_in, &t);
    if (t.failed) return (WholeBody){0};
    return (WholeBody){ir_optimize(arena, b->function, MAX_ELEMENTS), find_repeated_cost(&t, arena, nodes, reads)};
}

WholeBody whole_body_of(Planner *p, Arena *arena, int n, const int *reads) {
    return whole_body_of_all(p, arena, (IntVec){&n, 1, 1}, reads);
}

// --- A map in a reduce's place

// The results differ from the kept axes at most in axes of size 1.
void find_kept_indices(Builder *b, const Node *reduce, const Shape *results, Inst **indices) {
    for (int axis = 0, own = 0; axis < reduce->domain.rank; axis++) {
        indices[axis] = ir_int(b, I64, 0);
        if (dim_stretches(reduce->domain.dims[axis]) || folded_axes(reduce) >> axis & 1) continue;
        while (dim_stretches(results->dims[own])) own++;
        indices[axis] = ir_domain_index(b, results, own++);
    }
}

Shape shape_of_results(const Planner *p, const Node *reduce) {
    return graph_canonical_shape(p->graph, &p->graph->fields.items[reduce->first_field].shape);
}

Node map_that_finishes(const Planner *p, const Node *reduce, Builder *b, Inst *const *scalars) {
    Inst **elements = ir_inline(b, reduce->reduce.finish, scalars, NULL, NULL);
    for (int i = 0; i < reduce->field_count; i++) ir_result(b, elements[i]);
    Node map = node_like(reduce, NODE_MAP, b->function);
    map.domain = shape_of_results(p, reduce);
    map.hints = (LaunchHints){0};
    map.first_field = reduce->first_field;
    map.field_count = reduce->field_count;
    return map;
}

void add_loose_field(Planner *p, Scalar type, const Shape *shape, const char *role) {
    Field field = {.type = type, .shape = *shape, .updates = NO_FIELD, .range = range_of_type(type), .role = role};
    PUSH(p->arena, p->graph->fields, field);
}

void give_fields_for_scalars(Planner *p, Node *reduce, const char *role) {
    const Fold *fold = reduce->reduce.fold;
    Builder *b = ir_begin(p->arena);
    Shape shape = kept_shape(reduce);
    reduce->stored = false;
    reduce->first_field = p->graph->fields.count;
    reduce->field_count = fold->count;
    for (int i = 0; i < fold->count; i++) {
        Scalar type = fold->types[i];
        ir_result(b, ir_input(b, IR_ARGUMENT, type, i));
        add_loose_field(p, type, &shape, role);
    }
    reduce->reduce.finish = b->function;
}

bool put_in_pairs(Planner *p, const NodePairVec *pairs) {
    if (!pairs->count) return false;
    NodeVec nodes = p->graph->nodes;
    const NodePair *next = pairs->items;
    p->graph->nodes = (NodeVec){0};
    for (int n = 0; n < nodes.count; n++) {
        bool is_replaced = next < pairs->items + pairs->count && next->replaces == n;
        if (is_replaced) add_node_with_its_fields(p, next->first);
        add_node_with_its_fields(p, is_replaced ? next++->second : nodes.items[n]);
    }
    return true;
}
