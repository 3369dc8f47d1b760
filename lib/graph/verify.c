// The rules that every graph keeps, whoever made or changed it.
#include "graph/graph.h"

#include "scalar/passes.h"

typedef struct {
    Arena *arena;
    const Graph *graph;
    int node;             // in hand
    IntVec open;          // the sections around it
    int epoch;            // that it lies in
    bool *is_past_middle; // by section
} Verifier;

static const Node *node_in_hand(const Verifier *v) {
    return &v->graph->nodes.items[v->node];
}

static void require(const Verifier *v, bool holds, const char *fault) {
    if (holds) return;
    const Node *node = node_in_hand(v);
    fail(v->arena, STATUS_INVALID, "internal error: node %d, %s '%s', %s", v->node, NODE_NAMES[node->kind], node->name,
         fault);
}

static bool is_symbol(const Verifier *v, int symbol) {
    return symbol >= 0 && symbol < v->graph->symbols.count;
}

static bool is_field(const Verifier *v, int field) {
    return field >= 0 && field < v->graph->fields.count;
}

static void verify_shape(const Verifier *v, const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) {
        Dim size = shape->dims[axis];
        require(v, size.symbol == NO_SYMBOL ? size.constant >= 0 : is_symbol(v, size.symbol), "has an unknown size");
    }
}

static void verify_inst(void *verifier, Inst *inst) {
    const Verifier *v = verifier;
    if (ir_names_symbol(inst)) require(v, is_symbol(v, inst->index), "uses an unknown symbol");
    bool reads = inst->op == IR_LOAD || inst->op == IR_NEIGHBOUR;
    if (!reads && inst->op != IR_STORE) return;
    require(v, is_field(v, inst->index), "uses an unknown field");
    const Field *field = &v->graph->fields.items[inst->index];
    if (reads) {
        require(v, field->node < v->node, "reads a field that is made after it");
        require(v, field->type == inst->type, "reads a field as another type");
    } else {
        require(v, field->node == v->node, "stores to another node's field");
    }
}

static bool yields_its_fields(const Verifier *v, const Function *function) {
    const Node *node = node_in_hand(v);
    bool does = function->results.count == node->field_count;
    for (int i = 0; does && i < node->field_count; i++)
        does = function->results.items[i]->type == v->graph->fields.items[node->first_field + i].type;
    return does;
}

static bool has_right_results(const Verifier *v) {
    const Node *node = node_in_hand(v);
    int count = node->body->results.count;
    switch (node->kind) {
    case NODE_REDUCE: return count == node->reduce.fold->count && yields_its_fields(v, node->reduce.finish);
    case NODE_SCATTER: return count % (1 + node->scatter.fold->count) == 0;
    default: return !count || !node->field_count || yields_its_fields(v, node->body);
    }
}

static void verify_computation(Verifier *v) {
    const Node *node = node_in_hand(v);
    require(v, node->body != NULL, "has no body");
    ir_verify(v->arena, node->body);
    ir_walk(node->body, verify_inst, v);
    node_walk_helpers(node, verify_inst, v);
    require(v, has_right_results(v), "yields the wrong results");
    Axes axes = node_axes(node);
    require(v, 0 <= axes.first && axes.first <= axes.end && axes.end <= node->domain.rank, "has axes that it lacks");
    require(v, node->kind == NODE_SCAN || !ir_count(node->body, IR_COLLECTIVE), "has a collective, but is no scan");
}

static void verify_joins(const Verifier *v, const Section *section) {
    const Field *fields = v->graph->fields.items;
    EACH (join, section->joins) {
        for (int side = 0; side < 2; side++) {
            int source = join->sources[side];
            if (source == UNBOUND_FIELD && side == 0) continue;
            require(v, is_field(v, source) && fields[source].node < v->node, "joins a field that is not made yet");
            require(v, fields[source].type == fields[join->field].type, "joins fields of different types");
        }
    }
}

static void verify_mark(Verifier *v) {
    const Node *node = node_in_hand(v);
    int section = node->mark.section;
    require(v, section >= 0 && section < v->graph->sections.count, "marks an unknown section");
    require(v, node->mark.epoch > v->epoch, "does not begin a later epoch");
    v->epoch = node->mark.epoch;
    if (node->kind == NODE_ENTER) PUSH(v->arena, v->open, section);
    require(v, v->open.count && v->open.items[v->open.count - 1] == section, "is not of the innermost section");
    require(v, v->is_past_middle[section] == (node->kind == NODE_LEAVE), "is out of order");
    v->is_past_middle[section] |= node->kind == NODE_MIDDLE;
    if (node->kind != NODE_LEAVE) return;
    verify_joins(v, &v->graph->sections.items[section]);
    v->open.count--;
}

static void verify_node(Verifier *v) {
    const Node *node = node_in_hand(v);
    verify_shape(v, &node->domain);
    for (int field = node->first_field; field < node->first_field + node->field_count; field++) {
        require(v, is_field(v, field) && v->graph->fields.items[field].node == v->node, "has another node's field");
        verify_shape(v, &v->graph->fields.items[field].shape);
    }
    if (node_computes(node)) verify_computation(v);
    if (is_mark(node)) verify_mark(v);
    require(v, v->node + 1 < v->graph->nodes.count || !v->open.count, "is the last, but a section is still open");
}

void graph_verify(Arena *arena, const Graph *graph) {
    Verifier v = {arena, graph, .is_past_middle = NEW_ARRAY(arena, bool, graph->sections.count)};
    for (; v.node < graph->nodes.count; v.node++) verify_node(&v);
}
