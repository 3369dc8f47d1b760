// Finds the loops that are a batch of small problems: along the first axis of all that they make, each index depends
// only on itself.
//
//     delta[b, j] = max over i of (delta[b, i] + trans[i, j])       problem b reads only row b of `delta`
//
// A block of a GPU can then take a few problems through all the passes, and wait for no other block. A node is private
// if each block has only its own part of it: what the loop carries, what is stored, and what reads either. Any other
// is computed again wherever it is read.
//
// It is asked before fusion, which then keeps to kernels that a block can run alone, and again when all is settled.
#include "plan/planner.h"

enum {
    FEWEST_PROBLEMS = 32,
    LARGEST_PROBLEM = 1 << 13, // positions of a step
    MOST_PRODUCTS = 1 << 24,   // of a fold that could be a contraction, which has the better arithmetic
};

typedef struct {
    Planner *p;
    int section;
    bool is_fused;
    bool *is_private; // by node
    Dim problems;     // 0 until a private node is met
    bool holds;

    // Of the function in hand:
    const Shape *domain;
    Builder *b; // NULL if it is no body
} Survey;

// --- Shapes

static bool leads_with_problems(Survey *s, const Shape *shape) {
    if (!shape->rank) return false;
    if (dim_equal(s->problems, dim_constant(0))) s->problems = shape->dims[0];
    for (int axis = 0; axis < shape->rank; axis++)
        if (graph_varies_in(s->p->graph, shape->dims[axis].symbol, s->section)) return false;
    return dim_equal(shape->dims[0], s->problems);
}

static bool is_array(const Graph *graph, int field) {
    return !field_is_single(graph, field) && !graph->fields.items[field].is_history;
}

static bool makes_array(const Graph *graph, const Node *node) {
    for (int i = 0; i < node->field_count; i++)
        if (is_array(graph, node->first_field + i)) return true;
    return false;
}

static bool shapes_lead_with_problems(Survey *s, const Node *node) {
    const Graph *graph = s->p->graph;
    for (int field = node->first_field; field < node->first_field + node->field_count; field++) {
        Shape shape = graph_canonical_shape(graph, &graph->fields.items[field].shape);
        if (is_array(graph, field) && !leads_with_problems(s, &shape)) return false;
    }
    return node->kind == NODE_JOIN || leads_with_problems(s, &node->domain);
}

// --- Accesses

// The host launches no batch unless its uniform checks pass.
static bool is_sure_guard(const Inst *guard) {
    if (guard->op != IR_SELECT || !guard->args[0]->uniform || guard->args[1]->op != IR_OFFSET) return false;
    const Inst *subscript = guard->args[1]->args[2];
    return subscript->op == IR_CHECK && subscript->args[0] == guard->args[0];
}

static Inst *bare(Inst *value) {
    while (value->op == IR_BOUNDED || is_sure_guard(value)) value = value->args[value->op == IR_SELECT];
    return value;
}

// An offset with any other guard does not count: after a fault it is 0, which lies in another block's part.
static bool is_in_own_problem(const Survey *s, const Inst *access) {
    const Graph *graph = s->p->graph;
    Shape shape = graph_canonical_shape(graph, &graph->fields.items[access->index].shape);
    Inst *offset = bare(access->args[0]);
    if (offset->op == IR_POSITION) return ir_element_count(s->b, &shape) == ir_element_count(s->b, s->domain);
    for (int axis = shape.rank - 1; axis > 0; axis--) {
        if (dim_stretches(shape.dims[axis])) continue;
        if (offset->op != IR_OFFSET || offset->args[1] != ir_dim(s->b, shape.dims[axis])) return false;
        offset = bare(offset->args[0]);
    }
    return offset->op == IR_INDEX && offset->index == 0;
}

static void check_access(void *survey, Inst *inst) {
    Survey *s = survey;
    if (inst->op != IR_LOAD && inst->op != IR_STORE && inst->op != IR_NEIGHBOUR) return;
    const Graph *graph = s->p->graph;
    if (!is_array(graph, inst->index) || !s->is_private[graph->fields.items[inst->index].node]) return;
    s->holds &= s->b && inst->op != IR_NEIGHBOUR && is_in_own_problem(s, inst);
}

static void check_accesses(Survey *s, const Node *node) {
    Arena *scratch = arena_scratch(s->p->arena);
    s->domain = &node->domain;
    s->b = ir_begin(scratch);
    ir_walk(ir_copy(s->b, node->body, NULL, NULL), check_access, s);
    s->b = NULL;
    arena_free(scratch);
    node_walk_helpers(node, check_access, s);
}

// --- Nodes

static bool becomes_private(const Survey *s, int n) {
    const Node *node = &s->p->graph->nodes.items[n];
    const NodeInfo *info = &s->p->info[n];
    if (node->kind == NODE_JOIN) return makes_array(s->p->graph, node);
    EACH (read, info->reads)
        if (s->is_private[s->p->graph->fields.items[read->field].node]) return true;
    bool is_stored = node->kind != NODE_MAP || info->stores_itself || (s->is_fused && !info->inlined);
    return is_stored && (!shape_is_single(&node->domain) || makes_array(s->p->graph, node));
}

static bool keeps_problems_apart(const Node *node) {
    if (node->kind == NODE_MAP) return true;
    if (node->kind == NODE_REDUCE) return node->reduce.axes.first > 0 && !node_piece(node) && !node_leading_axis(node);
    return node->kind == NODE_SCAN && node->scan.axes.first > 0 && node->scan.axes.end == node->domain.rank;
}

static bool is_small(Planner *p, const Node *node) {
    const Shape *domain = &node->domain;
    bool could_contract = node->kind == NODE_REDUCE && domain->rank >= 3;
    return premise(p, domain, 1, domain->rank, 1, LARGEST_PROBLEM) &&
           (!could_contract || premise_of_count(p, domain, 0, MOST_PRODUCTS));
}

static void survey_node(Survey *s, int n) {
    const Node *node = &s->p->graph->nodes.items[n];
    if (!s->p->info[n].live || is_mark(node)) return;
    s->is_private[n] = becomes_private(s, n);
    s->holds &= !s->is_private[n] || shapes_lead_with_problems(s, node);
    if (!s->holds || node->kind == NODE_JOIN) return;
    s->holds = !node->hints.block && !node->hints.grid && !ir_count(node->body, IR_SCRATCH);
    if (!s->is_private[n]) return;
    s->holds &= keeps_problems_apart(node);
    check_accesses(s, node);
}

// Sizes are asked about last, so that only a batch gets another plan when they change.
static bool is_batch(Survey *s) {
    Planner *p = s->p;
    int first = p->enters[s->section];
    int end = p->leaves[s->section];
    for (int n = first; s->holds && n < end; n++) survey_node(s, n);
    if (!s->holds || !premise(p, &(Shape){1, {s->problems}}, 0, 1, FEWEST_PROBLEMS, MAX_ELEMENTS)) return false;
    for (int n = first; n < end; n++)
        if (s->is_private[n] && !is_small(p, &p->graph->nodes.items[n])) return false;
    return true;
}

void find_batches(Planner *p, bool is_fused) {
    if (!p->options.on_gpu || !p->options.fuse || !p->graph->sections.count) return;
    bool *is_private = NEW_ARRAY(p->arena, bool, p->graph->nodes.count);
    for (int section = 0; section < p->graph->sections.count; section++) {
        SectionPlan *loop = &p->plan->sections[section];
        if (!p->graph->sections.items[section].loops || (is_fused && !loop->is_batch)) continue;
        Survey s = {p, section, is_fused, is_private, dim_constant(0), .holds = true};
        loop->is_batch = is_batch(&s);
        loop->problems = s.problems;
        for (int n = p->enters[section]; n < p->leaves[section]; n++) is_private[n] = false;
    }
}

bool lies_in_batch(const Planner *p, int n) {
    for (int section = p->info[n].section; section != NO_SECTION; section = p->plan->sections[section].parent)
        if (p->plan->sections[section].is_batch) return true;
    return false;
}
