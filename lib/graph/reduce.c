// reduce. A node folds one run of neighbouring axes, so its domain is reordered where the step folds others.
#include "graph/folding.h"

typedef struct {
    const Shape *original;
    Shape domain;
    int source[MAX_RANK]; // the original of each axis
    int first, end;
    bool reordered;
} Layout;

static void read_axes(Step *step, bool folded[MAX_RANK]) {
    const Term *axes = &step->keys[KEY_AXIS];
    if (term_given(&step->keys[KEY_SEGMENTS])) {
        if (!step->domain->rank)
            fail_at(step->arena, step->draft->place, "'segments' needs an axis, but the domain has rank 0");
        folded[0] = true;
        return;
    }
    for (int axis = 0; axis < step->domain->rank; axis++) folded[axis] = !term_given(axes);
    for (int i = 0; i < term_count(axes); i++) {
        int axis = check_axis(step, term_item(axes, i));
        if (folded[axis]) fail_at(step->arena, term_item(axes, i)->phrase.place, "axis %d is repeated", axis);
        folded[axis] = true;
    }
}

static void place_axis(Layout *layout, int axis) {
    layout->reordered |= axis != layout->domain.rank;
    layout->source[layout->domain.rank] = axis;
    layout->domain.dims[layout->domain.rank++] = layout->original->dims[axis];
}

// The axes after the last folded one stay last, so that neighbouring threads still read neighbouring elements.
static Layout gather_axes(const Shape *domain, const bool folded[MAX_RANK]) {
    Layout layout = {.original = domain};
    int trailing = domain->rank;
    while (trailing > 0 && !folded[trailing - 1]) trailing--;
    for (int axis = 0; axis < trailing; axis++)
        if (!folded[axis]) place_axis(&layout, axis);
    layout.first = layout.domain.rank;
    for (int axis = 0; axis < trailing; axis++)
        if (folded[axis]) place_axis(&layout, axis);
    layout.end = layout.domain.rank;
    for (int axis = trailing; axis < domain->rank; axis++) place_axis(&layout, axis);
    return layout;
}

static Inst *reorder(void *context, Builder *b, const Inst *old, UNUSED Inst **args) {
    if (old->op != IR_INDEX && old->op != IR_POSITION) return NULL;
    const Layout *layout = context;
    Inst *indices[MAX_RANK];
    for (int i = 0; i < layout->domain.rank; i++) indices[layout->source[i]] = ir_domain_index(b, &layout->domain, i);
    return old->op == IR_INDEX ? indices[old->index] : ir_flatten(b, layout->original, indices);
}

void reorder_reduce(Arena *arena, Node *reduce, const int *order) {
    Shape original = reduce->domain;
    Layout layout = {.original = &original};
    int leading_axis = 0;
    for (int axis = 0; axis < original.rank; axis++) {
        place_axis(&layout, order[axis]);
        if (order[axis] == reduce->reduce.leading_axis) leading_axis = axis;
    }
    if (layout.reordered) reduce->body = ir_copy(ir_begin(arena), reduce->body, reorder, &layout);
    reduce->domain = layout.domain;
    reduce->reduce.leading_axis = leading_axis;
}

static Inst *ordinal_in_fold(Step *step, const Layout *layout, const Shape *folded) {
    if (folded->rank == step->domain->rank) return ir_position(step->b);
    Inst *indices[MAX_RANK];
    for (int i = 0; i < folded->rank; i++)
        indices[i] = ir_domain_index(step->b, step->domain, layout->source[layout->first + i]);
    return ir_flatten(step->b, folded, indices);
}

static Shape result_shape(Step *step, const bool folded[MAX_RANK]) {
    bool keepdims = term_bool(step->arena, &step->keys[KEY_KEEPDIMS], "keepdims");
    Shape shape = {0};
    for (int axis = 0; axis < step->domain->rank; axis++)
        if (!folded[axis] || keepdims)
            shape.dims[shape.rank++] = folded[axis] ? dim_constant(1) : step->domain->dims[axis];
    return shape;
}

static const Function *make_finish(const Folding *f, const Shape *folded) {
    Lowering *l = step_lowering(f->step, NULL);
    Inst **scalars = NEW_ARRAY(l->arena, Inst *, f->fold->count);
    for (int i = 0; i < f->fold->count; i++) scalars[i] = ir_input(l->b, IR_ARGUMENT, f->fold->types[i], i);
    yield_value(l, folding_finish(f, l, scalars, ir_element_count(l->b, folded)));
    return finish_function(l->arena, l->b);
}

View check_reduce(Step *step) {
    bool in_pieces = term_given(&step->keys[KEY_SEGMENTS]);
    Segments segments = in_pieces ? check_segments(step) : (Segments){0};
    begin_step(step);
    bool is_folded[MAX_RANK] = {0};
    read_axes(step, is_folded);
    Layout layout = gather_axes(step->domain, is_folded);
    Shape folded = shape_slice(&layout.domain, layout.first, layout.end);
    Shape shape = in_pieces ? *step->domain : result_shape(step, is_folded);
    if (in_pieces) {
        shape.dims[0] = segments.count;
        require_countable(step->checker, &shape, step->draft->place);
    }

    Folding f;
    Filter filter = filter_open(step);
    Inst **operands = folding_lift(&f, step, ordinal_in_fold(step, &layout, &folded));
    operands = filter_close(step, filter, operands, fold_identity(step->b, f.fold), f.fold->count);
    for (int i = 0; i < f.fold->count; i++) ir_result(step->b, operands[i]);

    Node node = step_node(step, NODE_REDUCE, step->b);
    node.reduce = (ReduceNode){.fold = f.fold,
                               .axes = {layout.first, layout.end},
                               .finish = make_finish(&f, &folded),
                               .piece = in_pieces ? make_piece(step, &segments) : NULL};
    reorder_reduce(step->arena, &node, layout.source);
    graph_add_node(step->arena, step->checker->graph, node);
    return add_fields(step->checker, f.type, &shape);
}
