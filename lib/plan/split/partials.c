// Folds that run across rows. A slab yields the scalars of its own fold, unfinished, and a routine of the fold's own
// combines them with those of the slabs before it, or of the ranks before it.
#include "plan/split/splitter.h"

static Inst *load_here(Builder *b, Scalar type, int field) {
    return ir_load(b, type, field, ir_position(b));
}

static Inst **load_accumulators(Cloner *c, Builder *b, const Partial *partial, const Fold *fold, PortKind kind,
                                Inst **scalars) {
    for (int i = 0; i < partial->count; i++) {
        const Accumulator *own = &c->phase->accumulators.items[partial->first + i];
        int field = routine_add_input(c, (Port){.kind = kind, .subject = partial->first + i}, own->type, &own->shape);
        scalars[i] = ir_cast(b, fold->types[i], load_here(b, own->type, field)); // bins may differ in sign
    }
    return scalars + partial->count;
}

// Returns its first field.
static int add_map(Cloner *c, const Node *node, const Builder *b, const Shape *domain) {
    Graph *graph = &c->routine->graph;
    graph_add_node(
        b->arena, graph,
        (Node){NODE_MAP, node->name, node->place, *domain, .body = ir_optimize(b->arena, b->function, MAX_ELEMENTS)});
    int first = graph->fields.count;
    EACH (result, b->function->results) graph_add_field(b->arena, graph, (*result)->type, domain);
    return first;
}

static void yield_accumulators(Cloner *c, PortKind kind, int first_accumulator, int first_field, int count) {
    for (int i = 0; i < count; i++)
        routine_add_output(c, (Port){.kind = kind, .subject = first_accumulator + i, .inner = first_field + i});
}

static const Routine *make_combine(const Cloner *outer, const Node *node, const Partial *partial) {
    Cloner c = routine_begin(outer->s, outer->phase);
    const Accumulator *accumulators = &c.phase->accumulators.items[partial->first];
    Builder *b = ir_begin(c.s->p->arena);
    Inst **operands = NEW_ARRAY(b->arena, Inst *, 2 * partial->count);
    Inst **right = load_accumulators(&c, b, partial, node_fold(node), PORT_FOLDED, operands);
    load_accumulators(&c, b, partial, node_fold(node), PORT_FRESH, right);
    Inst **combined = inline_for_whole(&c, b, node_fold(node)->combine, operands);
    for (int i = 0; i < partial->count; i++) ir_result(b, ir_cast(b, accumulators[i].type, combined[i]));
    yield_accumulators(&c, PORT_FOLDED, partial->first, add_map(&c, node, b, &accumulators->shape), partial->count);
    return c.routine;
}

static const Routine *make_finish(const Cloner *outer, const Node *reduce, const Partial *partial) {
    Cloner c = routine_begin(outer->s, outer->phase);
    Builder *b = ir_begin(c.s->p->arena);
    Inst **scalars = NEW_ARRAY(b->arena, Inst *, partial->count);
    load_accumulators(&c, b, partial, reduce->reduce.fold, PORT_FOLDED, scalars);
    Inst **values = inline_for_whole(&c, b, reduce->reduce.finish, scalars);
    for (int i = 0; i < reduce->field_count; i++) ir_result(b, values[i]);
    int first = add_map(&c, reduce, b, &c.phase->accumulators.items[partial->first].shape);
    routine_yield_fields(&c, reduce, first, (Port){.kind = PORT_WHOLE});
    return c.routine;
}

// --- In the slab

// The axes of a domain that its fold leaves.
static Shape unfolded_axes(const Node *node) {
    Shape shape = shape_slice(&node->domain, 0, node_axes(node).first);
    for (int axis = node_axes(node).end; axis < node->domain.rank; axis++)
        shape.dims[shape.rank++] = node->domain.dims[axis];
    return shape;
}

static void add_unfinished_reduce(Cloner *c, const Node *node, const Function *body, int first_accumulator) {
    Arena *arena = c->s->p->arena;
    Graph *graph = &c->routine->graph;
    const Fold *fold = node_fold(node);
    Builder *b = ir_begin(arena);
    for (int i = 0; i < fold->count; i++) ir_result(b, ir_input(b, IR_ARGUMENT, fold->types[i], i));
    Node reduce = node_like(node, NODE_REDUCE, body);
    reduce.domain = slab_shape(c->s, &node->domain, node_leading_axis(node));
    reduce.reduce =
        (ReduceNode){fold_for_whole(c, fold), node_axes(node), b->function, .leading_axis = node_leading_axis(node)};
    graph_add_node(arena, graph, reduce);
    int first = graph->fields.count;
    Shape shape = unfolded_axes(node);
    for (int i = 0; i < fold->count; i++) graph_add_field(arena, graph, fold->types[i], &shape);
    yield_accumulators(c, PORT_FRESH, first_accumulator, first, fold->count);
}

void clone_totals(Cloner *c, int n, int first) {
    const Node *scan = &c->s->p->graph->nodes.items[n];
    routine_prepare(c, n, true);
    add_unfinished_reduce(c, scan, body_for_slab(c, scan, COPY_OPERANDS, -1), first);
}

static void clone_scan(Cloner *c, const Node *scan, const Partial *partial) {
    int carry = c->routine->graph.fields.count;
    for (int i = 0; partial->is_carry && i < partial->count; i++) {
        const Accumulator *own = &c->phase->accumulators.items[partial->first + i];
        routine_add_input(c, (Port){.kind = PORT_FOLDED, .subject = partial->first + i}, own->type, &own->shape);
    }
    const Function *body = body_for_slab(c, scan, partial->is_carry ? COPY_CARRIED : COPY_PLAIN, carry);
    routine_yield_fields(c, scan, routine_add_copy(c, scan, body, true),
                         (Port){.kind = scan->scan.selects ? PORT_SELECTED : PORT_ROWS, .count = partial->first});
}

static void clone_scatter(Cloner *c, const Node *node, const Partial *partial) {
    Node scatter = *node;
    if (!node_fold(node)->atomics) {
        Builder *b = ir_begin(c->s->p->arena);
        Shape slab = slab_shape(c->s, &node->domain, 0);
        ir_result(b, ir_element_count(b, &slab));
        scatter.scatter.position_count = dim_symbol(add_derived_symbol(c, b));
    }
    int first = routine_add_copy(c, &scatter, body_for_slab(c, node, COPY_PLAIN, -1), true);
    yield_accumulators(c, PORT_FRESH, partial->first, first, partial->count);
}

static Partial add_accumulators(Cloner *c, const Node *node) {
    Planner *p = c->s->p;
    const Fold *fold = node_fold(node);
    Partial partial = {c->phase->accumulators.count, fold->count, node->kind == NODE_SCAN && !node_selects(node),
                       .commutative = fold->commutative};
    for (int i = 0; i < fold->count; i++) {
        Accumulator own = {fold->types[i], unfolded_axes(node), fold->identity[i], -1};
        if (node_selects(node)) own.field = node->first_field + node->field_count - 1;
        if (node->kind == NODE_SCATTER) {
            const Field *bins = &p->graph->fields.items[node->first_field + i];
            own = (Accumulator){bins->type, bins->shape, .field = node->first_field + i};
        }
        PUSH(p->arena, c->phase->accumulators, own);
    }
    return partial;
}

void clone_across_rows(Cloner *c, int n) {
    const Node *node = &c->s->p->graph->nodes.items[n];
    Partial partial = add_accumulators(c, node);
    routine_prepare(c, n, true);
    if (node->kind == NODE_REDUCE)
        add_unfinished_reduce(c, node, body_for_slab(c, node, COPY_PLAIN, -1), partial.first);
    if (node->kind == NODE_SCATTER) clone_scatter(c, node, &partial);
    if (node->kind == NODE_SCAN) {
        clone_scan(c, node, &partial);
        clone_totals(c, n, partial.first);
    }
    PUSH(c->s->p->arena, c->phase->partials, partial);
}

// Only now, since a routine's copies of nodes are forgotten when the next begins.
void complete_partials(Cloner *c, IntVec roots) {
    Partial *partial = c->phase->partials.items;
    EACH (n, roots) {
        const Node *node = &c->s->p->graph->nodes.items[*n];
        if (!folds_across_rows(node)) continue;
        partial->combine = make_combine(c, node, partial);
        if (node->kind == NODE_REDUCE) partial->finish = make_finish(c, node, partial);
        partial++;
    }
}
