// The functions of a node are traced (see scalar/nans.c), and a result that is a NaN but no given one is a fault. A map
// checks its own results. Any other node hands its fields to a map that follows it and judges them:
//
//     reduce, scan, scatter    the fold gets a taint for each float, and so do the fields, for the judge to read
//     fft                      a reduce finds the taint of each line
//
// Each check lies on the way to a result, so a step that nothing needs still does not run. The checker has put traps on
// what a select stores and on the operands of built-in operators, which name a position of the domain.
#include "graph/traps.h"

#include "scalar/nans.h"
#include "scalar/offsets.h"
#include "scalar/passes.h"

typedef struct {
    Arena *arena;
    Graph *graph;
    const Node *node; // as the checker left it
} Trapper;

Site nan_site(Place place, const char *step, const Shape *domain) {
    return (Site){place, "numbers have turned into a NaN", dim_constant(0), .step = step, .domain = domain};
}

// --- Functions

static void yield_traced(Builder *b, Traced *values, int count, int head) {
    InstVec packed = traced_pack(b->arena, values, count, head);
    EACH (value, packed) ir_result(b, *value);
}

static Inst *unless_made(const Trapper *t, Builder *b, Inst *is_made, Inst *value, const Shape *domain) {
    Site site = nan_site(t->node->place, t->node->name, CLONE(t->arena, Shape, domain, 1));
    return ir_check(b, ir_unary(b, IR_NOT, is_made), value, value, site);
}

// --- Folds

// One operand of the fold, or a total, as the arguments from `*next` on.
static Traced *traced_arguments(Builder *b, const Fold *fold, int *next) {
    Inst **identity = fold_identity(b, fold);
    Traced *scalars = NEW_ARRAY(b->arena, Traced, fold->count);
    for (int i = 0; i < fold->count; i++)
        scalars[i] = (Traced){identity[i], scalar_is_float(fold->types[i]) ? ir_float(b, F32, 0) : NULL};
    SlotVec slots = traced_slots(b->arena, scalars, fold->count, fold->state_count);
    EACH (slot, slots) **slot = ir_input(b, IR_ARGUMENT, (**slot)->type, (*next)++);
    return scalars;
}

static int count_floats(const Scalar *types, int count) {
    int floats = 0;
    for (int i = 0; i < count; i++) floats += scalar_is_float(types[i]);
    return floats;
}

static const Function *traced_combine(Arena *arena, const Fold *fold) {
    Builder *b = ir_begin(arena);
    VEC(Traced) operands = {0};
    int next = 0;
    for (int side = 0; side < 2; side++) {
        const Traced *scalars = traced_arguments(b, fold, &next);
        for (int i = 0; i < fold->count; i++) PUSH(arena, operands, scalars[i]);
    }
    yield_traced(b, ir_inline_traced(b, fold->combine, operands.items, 0), fold->count, fold->state_count);
    return ir_finish(b->arena, b);
}

static const Fold *traced_fold(Arena *arena, const Fold *fold) {
    Fold *traced = CLONE(arena, Fold, fold, 1);
    int state_taints = count_floats(fold->types, fold->state_count);
    traced->count += count_floats(fold->types, fold->count);
    traced->state_count += state_taints;
    traced->extreme = 0;
    traced->combine = traced_combine(arena, fold);
    traced->types = NEW_ARRAY(arena, Scalar, traced->count);
    traced->identity = NEW_ARRAY(arena, Number, traced->count);
    traced->adds_in_singles = fold->adds_in_singles ? NEW_ARRAY(arena, bool, traced->count) : NULL;
    for (int i = 0; i < traced->count; i++) traced->types[i] = traced->combine->results.items[i]->type;
    for (int i = 0; i < fold->count; i++) {
        int place = i < fold->state_count ? i : i + state_taints;
        traced->identity[place] = fold->identity[i];
        if (fold->adds_in_singles) traced->adds_in_singles[place] = fold->adds_in_singles[i];
    }
    return traced;
}

// Its taints are f64, which is the only float that a scatter adds in memory.
static const Fold *traced_atomics(Arena *arena, const Fold *fold) {
    int count = fold->count + count_floats(fold->types, fold->count);
    Scalar *types = NEW_ARRAY(arena, Scalar, count);
    Op *atomics = NEW_ARRAY(arena, Op, count);
    for (int i = 0; i < count; i++) {
        types[i] = i < fold->count ? fold->types[i] : F64;
        atomics[i] = i < fold->count ? fold->atomics[i] : IR_ADD;
    }
    return fold_of_atomics(arena, types, atomics, count);
}

// --- Nodes

static const Field *field_of(const Trapper *t, int number) {
    return &t->graph->fields.items[t->node->first_field + number];
}

static bool yields_floats(const Trapper *t) {
    for (int i = 0; i < t->node->field_count; i++)
        if (scalar_is_float(field_of(t, i)->type)) return true;
    return false;
}

static void add_with_old_fields(const Trapper *t, Node node) {
    node.first_field = t->node->first_field;
    node.field_count = t->node->field_count;
    PUSH(t->arena, t->graph->nodes, node);
    for (int i = 0; i < node.field_count; i++)
        t->graph->fields.items[node.first_field + i].node = t->graph->nodes.count - 1;
}

static int add_field_like(const Trapper *t, int number, Scalar type, const char *role) {
    Field model = *field_of(t, number);
    int added = graph_add_field(t->arena, t->graph, type, &model.shape);
    Field *field = &t->graph->fields.items[added];
    field->zeroed = model.zeroed;
    field->path = model.path;
    field->role = role;
    return added;
}

// Gives the first of the node's new fields, which stand for the old ones until they are judged.
static int add_unjudged(const Trapper *t, Node node) {
    int first = t->graph->fields.count;
    graph_add_node(t->arena, t->graph, node);
    for (int i = 0; i < t->node->field_count; i++) add_field_like(t, i, field_of(t, i)->type, "unchecked");
    return first;
}

static void add_judge(const Trapper *t, const Builder *b, const Shape *domain) {
    Node judge = node_like(t->node, NODE_MAP, ir_finish(b->arena, b));
    judge.domain = *domain;
    judge.hints = (LaunchHints){0};
    add_with_old_fields(t, judge);
    for (int i = 0; i < t->node->field_count; i++) t->graph->fields.items[t->node->first_field + i].zeroed = false;
}

static Inst *load(const Trapper *t, Builder *b, int field, Inst *offset) {
    return ir_load(b, t->graph->fields.items[field].type, field, offset);
}

static Inst *holds_made_nan(const Trapper *t, Builder *b, int field, int taint, Inst *offset) {
    Inst *value = load(t, b, field, offset);
    return ir_is_made_nan(b, (Traced){value, load(t, b, taint, offset)});
}

// A scan hands a NaN on along its line, so only the position where that starts is at fault.
static Inst *follows_made_nan(const Trapper *t, Builder *b, int field, int taint) {
    const Shape *domain = &t->node->domain;
    int axis = t->node->scan.axes.first;
    Inst *indices[MAX_RANK];
    for (int k = 0; k < domain->rank; k++) indices[k] = ir_domain_index(b, domain, k);
    Inst *size = ir_dim(b, domain->dims[axis]);
    Inst *before = ir_binary(b, IR_ADD, indices[axis], ir_int(b, I64, t->node->scan.fold->backwards ? 1 : -1));
    Inst *scope = ir_open_scope(b);
    Inst *inside = ir_open_if(b, ir_binary(b, IR_WITHIN, before, size));
    indices[axis] = ir_subscript(b, before, size);
    ir_jump(b, scope, (Inst *[]){holds_made_nan(t, b, field, taint, ir_flatten(b, domain, indices))}, 1);
    ir_close(b, inside);
    ir_jump(b, scope, (Inst *[]){ir_bool(b, false)}, 1);
    ir_close(b, scope);
    return scope->phis.items[0];
}

static void add_with_taints_and_judge(const Trapper *t, Node node, Scalar taint_type) {
    int first = add_unjudged(t, node);
    Shape domain = field_of(t, 0)->shape;
    Builder *b = ir_begin(t->arena);
    for (int i = 0; i < t->node->field_count; i++) {
        Inst *value = load(t, b, first + i, ir_position(b));
        if (scalar_is_float(value->type)) {
            int taint = add_field_like(t, i, taint_type, "NaNs passed on");
            Inst *is_made = holds_made_nan(t, b, first + i, taint, ir_position(b));
            if (node.kind == NODE_SCAN)
                is_made = ir_binary(b, IR_AND, is_made, ir_unary(b, IR_NOT, follows_made_nan(t, b, first + i, taint)));
            value = unless_made(t, b, is_made, value, &domain);
        }
        ir_result(b, value);
    }
    add_judge(t, b, &domain);
}

// --- Each kind

static const Function *traced_body(const Node *node, Arena *arena) {
    Builder *b = ir_begin(arena);
    Traced *results = ir_inline_traced(b, node->body, NULL, node_fold(node)->state_count);
    yield_traced(b, results, node->body->results.count, 0);
    return ir_finish(b->arena, b);
}

// Without `checks_results`, it only excuses given NaNs from the checker's traps.
static void trap_in_place(const Trapper *t, bool checks_results) {
    Builder *b = ir_begin(t->arena);
    const Traced *results = ir_inline_traced(b, t->node->body, NULL, 0);
    for (int i = 0; i < t->node->body->results.count; i++) {
        Inst *value = results[i].value;
        if (checks_results && results[i].taint)
            value = unless_made(t, b, ir_is_made_nan(b, results[i]), value, &t->node->domain);
        ir_result(b, value);
    }
    Node node = *t->node;
    node.body = ir_finish(b->arena, b);
    add_with_old_fields(t, node);
}

static void trap_reduce(const Trapper *t) {
    Node node = *t->node;
    Builder *b = ir_begin(t->arena);
    const Traced *totals = traced_arguments(b, node.reduce.fold, &(int){0});
    yield_traced(b, ir_inline_traced(b, node.reduce.finish, totals, 0), node.field_count, 0);
    node.body = traced_body(t->node, t->arena);
    node.reduce.finish = ir_finish(b->arena, b);
    node.reduce.fold = traced_fold(t->arena, node.reduce.fold);
    add_with_taints_and_judge(t, node, F32);
}

static void trap_scan(const Trapper *t) {
    Node node = *t->node;
    node.body = traced_body(t->node, t->arena);
    node.scan.fold = traced_fold(t->arena, node.scan.fold);
    add_with_taints_and_judge(t, node, F32);
}

// The judge comes between the bins and the map that finishes them, so the two can no longer be an update in place.
static void trap_scatter(const Trapper *t) {
    Node node = *t->node;
    const Fold *fold = node.scatter.fold;
    node.scatter.onto = NULL;
    node.scatter.fold = (fold->atomics ? traced_atomics : traced_fold)(t->arena, fold);
    Builder *b = ir_begin(t->arena);
    InstVec results = traced_pack(t->arena, ir_inline_traced(b, node.body, NULL, 0), 1 + fold->count, 0);
    for (int i = 0; i < results.count; i++)
        ir_result(b, i ? ir_cast(b, node.scatter.fold->types[i - 1], results.items[i]) : results.items[i]);
    node.body = ir_finish(b->arena, b);
    add_with_taints_and_judge(t, node, fold->atomics ? F64 : F32);
}

// Gives the field that has the taint of each line of a transform.
static int add_taints_of_lines(const Trapper *t, const Shape *lines) {
    Builder *b = ir_begin(t->arena);
    Inst **parts = ir_inline(b, t->node->body, NULL, NULL, NULL);
    Inst *real_taint = ir_taint_of_given(b, parts[0]);
    ir_result(b, ir_binary(b, IR_ADD, real_taint, ir_taint_of_given(b, parts[1])));
    const Fold *sum = fold_of_atomics(t->arena, (Scalar[]){F32}, (Op[]){IR_ADD}, 1);
    Builder *finish = ir_begin(t->arena);
    ir_result(finish, ir_input(finish, IR_ARGUMENT, F32, 0));
    Node node = node_like(t->node, NODE_REDUCE, ir_finish(b->arena, b));
    node.hints = (LaunchHints){0};
    node.reduce = (ReduceNode){sum, t->node->fft.axes, .finish = ir_finish(finish->arena, finish)};
    graph_add_node(t->arena, t->graph, node);
    int field = graph_add_field(t->arena, t->graph, F32, lines);
    t->graph->fields.items[field].role = "NaNs passed on";
    return field;
}

static void trap_transform(const Trapper *t) {
    Shape domain = field_of(t, 0)->shape;
    Builder *b = ir_begin(t->arena);
    Shape lines = {0};
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < domain.rank; axis++) {
        if (axis == t->node->fft.axes.first) continue;
        indices[lines.rank] = ir_domain_index(b, &domain, axis);
        lines.dims[lines.rank++] = domain.dims[axis];
    }
    Inst *taint = load(t, b, add_taints_of_lines(t, &lines), ir_flatten(b, &lines, indices));
    int first = add_unjudged(t, *t->node);
    for (int part = 0; part < 2; part++) {
        Traced term = {load(t, b, first + part, ir_position(b)), taint};
        ir_result(b, unless_made(t, b, ir_is_made_nan(b, term), term.value, &domain));
    }
    add_judge(t, b, &domain);
}

static bool may_make_nan(const Node *node) {
    if (!node_computes(node)) return false;
    const Fold *fold = node_fold(node);
    return node->kind == NODE_FFT || ir_may_make_nan(node->body) || (fold && ir_may_make_nan(fold->combine)) ||
           (node->kind == NODE_REDUCE && ir_may_make_nan(node->reduce.finish));
}

static void trap_node(const Trapper *t) {
    const Node *node = t->node;
    bool may_have_traps = node->kind == NODE_REDUCE || node->kind == NODE_SCATTER;
    if (!may_make_nan(node) || !(yields_floats(t) || may_have_traps))
        add_with_old_fields(t, *node);
    else if (!yields_floats(t) || node_selects(node))
        trap_in_place(t, false);
    else if (node->kind == NODE_REDUCE)
        trap_reduce(t);
    else if (node->kind == NODE_SCAN)
        trap_scan(t);
    else if (node->kind == NODE_SCATTER)
        trap_scatter(t);
    else if (node->kind == NODE_FFT)
        trap_transform(t);
    else
        trap_in_place(t, true);
}

void trap_nans(Arena *arena, Graph *graph) {
    NodeVec originals = graph->nodes;
    graph->nodes = (NodeVec){0};
    EACH (node, originals) trap_node(&(Trapper){arena, graph, node});
}
