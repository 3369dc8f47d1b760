// Makes one node of a step with `stack` and the map that yields its fields; see graph/stack.h. Its body is that of the
// map, and then its own once for each position along the further axes, where the picking of fields folds away.
#include "plan/planner.h"

typedef struct {
    const Graph *graph;
    const Node *source; // NULL until it is found
    Inst **fields;      // of the source, at the position
    Inst *position;
    Inst *indices[MAX_RANK];
} Unstacker;

static void note_source(void *unstacker, Inst *inst) {
    Unstacker *u = unstacker;
    const Node *maker = inst->op == IR_LOAD ? graph_producer(u->graph, inst->index) : NULL;
    if (maker && maker->kind == NODE_MAP && maker->map.feeds_stack) u->source = maker;
}

static Inst *substitute(void *unstacker, UNUSED Builder *b, const Inst *old, UNUSED Inst **args) {
    const Unstacker *u = unstacker;
    int field = old->index - u->source->first_field;
    if (old->op == IR_LOAD && field >= 0 && field < u->source->field_count) return u->fields[field];
    return old->op == IR_POSITION ? u->position : old->op == IR_INDEX ? u->indices[old->index] : NULL;
}

// What is updated in place must not be read by the same node.
static bool can_unstack(const Graph *graph, const Node *node, const Node *source) {
    Shape rows = shape_slice(&node->domain, 0, source->domain.rank);
    if (node->domain.rank <= source->domain.rank || !shape_equal(&rows, &source->domain)) return false;
    for (int axis = rows.rank; axis < node->domain.rank; axis++)
        if (node->domain.dims[axis].symbol != NO_SYMBOL) return false; // a run in parts may cut any axis
    if (node->kind == NODE_MAP) return node->body->results.count > 0;
    LoadSearch search = {0};
    for (int i = 0; i < node->field_count; i++) {
        search.field = graph->fields.items[node->first_field + i].updates;
        ir_walk(source->body, ir_find_load, &search);
    }
    return node->field_count == node->scatter.fold->count && !search.found;
}

static void unstack(Planner *p, Node *node) {
    Unstacker u = {.graph = p->graph};
    ir_walk(node->body, note_source, &u);
    if (!u.source || !can_unstack(p->graph, node, u.source)) return;
    Arena *scratch = arena_scratch(p->arena);
    Builder *b = ir_begin(scratch);
    int row_rank = u.source->domain.rank;
    Shape further = shape_slice(&node->domain, row_rank, node->domain.rank);
    u.fields = ir_inline(b, u.source->body, NULL, NULL, NULL);
    for (int axis = 0; axis < row_rank; axis++) u.indices[axis] = ir_domain_index(b, &node->domain, axis);
    for (int64_t number = 0; number < shape_count(&further, 0, further.rank, NULL); number++) {
        ir_unflatten(b, &further, ir_int(b, I64, number), u.indices + row_rank);
        u.position = ir_flatten(b, &node->domain, u.indices);
        Inst **results = ir_inline(b, node->body, NULL, substitute, &u);
        for (int i = 0; i < node->body->results.count; i++) {
            if (node->kind == NODE_MAP)
                ir_store(b, node->first_field + i, u.position, results[i]);
            else
                ir_result(b, results[i]);
        }
    }
    node->domain = u.source->domain;
    if (node->kind == NODE_MAP) node->map.is_stacked = true;
    node->body = ir_optimize(p->arena, b->function, MAX_ELEMENTS);
    arena_free(scratch);
}

void unstack_nodes(Planner *p) {
    bool has_stacks = false;
    EACH (node, p->graph->nodes) {
        if (has_stacks && (node->kind == NODE_MAP || node->kind == NODE_SCATTER)) unstack(p, node);
        has_stacks |= node->kind == NODE_MAP && node->map.feeds_stack;
    }
}
