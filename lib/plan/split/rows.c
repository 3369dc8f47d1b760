// What a node has to do with rows other than that of its position.
#include "plan/split/splitter.h"

#include "scalar/neighbours.h"

bool has_rows(const Shape *shape) {
    return shape->rank && (shape->dims[0].symbol != NO_SYMBOL || shape->dims[0].constant > 1);
}

Dim rows_of(const Node *node) {
    return node->domain.dims[node_leading_axis(node)];
}

Shape row_of(const Shape *shape) {
    return shape_slice(shape, 1, shape->rank);
}

Shape row_of_field(const Planner *p, int field) {
    Shape shape = graph_canonical_shape(p->graph, &p->graph->fields.items[field].shape);
    return row_of(&shape);
}

bool rows_alike(const Shape *a, const Shape *b) {
    Shape first = shape_without_ones(a);
    Shape second = shape_without_ones(b);
    return shape_equal(&first, &second);
}

const char *obstacle_to_splitting(const Planner *p, const Node *node) {
    if (!node->domain.rank || !has_rows(&(Shape){1, {rows_of(node)}})) return "it has a single row";
    if (node->kind == NODE_SORT && !node_axes(node).first) return "it sorts along the first axis";
    if (node->kind == NODE_FFT && !node_axes(node).first) return "it transforms along the first axis";
    if (node_piece(node)) return "it folds segments of the first axis";
    if (node_has_fixed_course(node) && !node_axes(node).first)
        return "it scans the first axis in reverse or in sequence";
    if (node_collects(p->graph, node)) return "it collects every pass";
    if (node_margins(node) && ir_count(node_margins(node), IR_LOAD)) return "its neighbourhood depends on an array";
    if (node_selects(node) && !ir_count(node->body, IR_COLLECTIVE)) return "it selects from nothing";
    return NULL;
}

bool folds_across_rows(const Node *node) {
    if (node->kind == NODE_SCATTER) return true;
    bool folds = node->kind == NODE_REDUCE || (node->kind == NODE_SCAN && ir_count(node->body, IR_COLLECTIVE));
    return folds && node_axes(node).first <= node_leading_axis(node) && node_leading_axis(node) < node_axes(node).end;
}

bool yields_rows(const Node *node) {
    return !folds_across_rows(node) || (node->kind == NODE_SCAN && !node_selects(node));
}

bool needs_halo(const Node *node) {
    const Function *margins = node_margins(node);
    return margins && !(ir_is_int(margins->results.items[0], 0) && ir_is_int(margins->results.items[1], 0));
}

static void note_wrap(void *wraps, Inst *inst) {
    *(bool *)wraps |= inst->op == IR_NEIGHBOUR && neighbour_border(inst, 0) == BORDER_WRAP;
}

bool wraps_rows(const Node *node) {
    bool wraps = false;
    ir_walk(node->body, note_wrap, &wraps);
    return wraps;
}

// --- Reads

Placement *placement_of(const Splitter *s, const Node *node) {
    return &s->placements[node - s->p->graph->nodes.items];
}

bool offset_is_local(const Node *node, const Inst *offset, Shape *row) {
    if (offset->op == IR_POSITION) {
        *row = row_of(&node->domain);
        return !node_leading_axis(node);
    }
    if (offset->op == IR_SELECT) // a subscript that has failed reads the first element of whatever there is
        return ir_is_int(offset->args[2], 0) && offset->args[1]->op == IR_OFFSET &&
               offset_is_local(node, offset->args[1], row);
    if (offset->op != IR_OFFSET) {
        row->rank = 0;
        return offset->op == IR_INDEX && offset->index == node_leading_axis(node);
    }
    const Inst *size = offset->args[1];
    if (!(ir_is_const(size) || size->op == IR_SIZE) || !offset_is_local(node, offset->args[0], row) ||
        row->rank == MAX_RANK - 1)
        return false;
    row->dims[row->rank++] = ir_is_const(size) ? dim_constant(size->value.i) : dim_symbol(size->index);
    return true;
}

typedef struct {
    Arena *arena;
    const Node *node;
    Placement *placement;
    bool by_rows; // the function in hand can be computed a slab at a time
    bool in_body;
} Survey;

static void note_access(void *survey, Inst *inst) {
    Survey *s = survey;
    if (inst->op != IR_LOAD && inst->op != IR_NEIGHBOUR) return;
    RowRead access = {.field = inst->index, .band = s->in_body ? s->placement->band_of[inst->id] : NO_BAND};
    if (s->by_rows && inst->op == IR_NEIGHBOUR) access.row = row_of(&s->node->domain);
    access.local = s->by_rows && (inst->op == IR_NEIGHBOUR || offset_is_local(s->node, inst->args[0], &access.row));
    access.here = access.local && (inst->op == IR_NEIGHBOUR || inst->args[0]->op == IR_POSITION);
    PUSH(s->arena, s->placement->accesses, access);
}

void find_accesses(Splitter *s, int n) {
    const Node *node = &s->p->graph->nodes.items[n];
    Survey survey = {s->p->arena, node, &s->placements[n], !obstacle_to_splitting(s->p, node), true};
    find_bands(s, n, survey.by_rows);
    ir_walk(node->body, note_access, &survey);
    survey.by_rows = survey.in_body = false;
    node_walk_helpers(node, note_access, &survey);
}
