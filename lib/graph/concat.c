// concat: arrays one after another along an axis. It is a map that finds each element's array by halving.
#include "graph/checker.h"

#include "block/parts.h"

typedef struct {
    const Ast *ast;
    View view; // without a window
    Dim end;   // of its elements, along the axis of the result
} Operand;

typedef struct {
    Step *step;
    VEC(Operand) operands;
    int axis;
    const Type *type;
    Inst *scope; // which yields the element
} Concatenation;

static Operand check_operand(Step *step, const Term *term) {
    Phrase phrase = term_phrase(step->arena, term, "concat");
    const Ast *block = parse_block(step->arena, phrase);
    const Ast *ast = ast_item(block, 0);
    if (block->items.count > 1 || (ast->kind != AST_NAME && ast->kind != AST_VIEW))
        fail_at(step->arena, phrase.place, "'concat' takes arrays and views; compute anything else with a 'map' first");
    if (ast->kind == AST_NAME) find_array(step->checker, (Phrase){.text = ast->name, .place = ast->place});
    View view = mentioned_view(step, ast);
    if (!view.shape.rank)
        fail_at(step->arena, phrase.place, "'%s' has rank 0, so it has no axis to join along; %s[nil] has one",
                ast->name, ast->name);
    return (Operand){.ast = ast, .view = view};
}

static void require_same_other_sizes(const Concatenation *k, const Operand *operand) {
    Step *step = k->step;
    const Operand *first = k->operands.items;
    const Shape *shape = &operand->view.shape;
    if (shape->rank != step->domain->rank)
        fail_at(step->arena, operand->ast->place, "'concat' needs arrays of one rank, but '%s' has %d, and '%s' has %d",
                operand->ast->name, shape->rank, first->ast->name, step->domain->rank);
    for (int axis = 0; axis < shape->rank; axis++) {
        if (axis == k->axis) continue;
        const char *message = arena_format(
            step->arena,
            "'concat' needs the other sizes to agree, but axis %d has {value} in '%s', and {limit} in '%s'", axis,
            operand->ast->name, first->ast->name);
        require_equal(step->checker, shape->dims[axis], step->domain->dims[axis], operand->ast->place, message);
    }
}

static Dim total_size(Step *step, Dim before, Dim more) {
    Builder *b = ir_begin(step->arena);
    Inst *total = ir_binary(b, IR_ADD, ir_dim(b, before), ir_dim(b, more));
    Inst *holds = ir_binary(b, IR_WITHIN, total, ir_int(b, I64, MAX_ELEMENTS + 1));
    Site site = {step->draft->place, "a size cannot be above 2^56, but this one is {value}", .limit = dim_constant(0)};
    ir_result(b, ir_check(b, holds, total, total, site));
    return computed_size(step->checker, b);
}

static void find_domain(Concatenation *k) {
    Step *step = k->step;
    step->domain = CLONE(step->arena, Shape, &k->operands.items->view.shape, 1);
    k->axis = term_given(&step->keys[KEY_AXIS]) ? check_axis(step, &step->keys[KEY_AXIS]) : 0;
    Dim *total = &step->domain->dims[k->axis];
    EACH (operand, k->operands) {
        require_same_other_sizes(k, operand);
        if (operand != k->operands.items) *total = total_size(step, *total, operand->view.shape.dims[k->axis]);
        operand->end = *total;
    }
    require_countable(step->checker, step->domain, step->draft->place);
}

static const Type *join_element_types(const Concatenation *k) {
    Lowering *l = step_lowering(k->step, NULL);
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < MAX_RANK; axis++) indices[axis] = ir_position(l->b);
    const Value **elements = NEW_ARRAY(l->arena, const Value *, k->operands.count);
    for (int i = 0; i < k->operands.count; i++)
        elements[i] = element_at_indices(l, &k->operands.items[i].view, indices);
    return value_stored_type(l, unite(l, elements, k->operands.count, k->step->draft->place)[0]);
}

static void yield_from(const Concatenation *k, const Operand *operand) {
    Lowering *l = k->step->l;
    Builder *b = l->b;
    Inst *indices[MAX_RANK] = {0};
    View view = operand->view;
    if (operand->ast->kind == AST_VIEW)
        view = lower_part(l, &sliced_array(l->arena, l->environment, operand->ast)->view, operand->ast);
    for (int axis = 0; axis < l->domain->rank; axis++) indices[axis] = ir_domain_index(b, l->domain, axis);
    Inst *start = ir_dim(b, operand == k->operands.items ? dim_constant(0) : operand[-1].end);
    indices[k->axis] =
        ir_subscript(b, ir_binary(b, IR_SUB, indices[k->axis], start), ir_dim(b, view.shape.dims[k->axis]));
    InstVec leaves = {0};
    value_flatten(l, value_convert(l, element_at_indices(l, &view, indices), k->type, operand->ast->place), &leaves);
    ir_jump(b, k->scope, leaves.items, leaves.count);
}

static void yield_from_any(const Concatenation *k, const Operand *first, int count) {
    Builder *b = k->step->b;
    for (int half = count / 2; count > 1; half = count / 2) {
        Inst *index = ir_domain_index(b, k->step->domain, k->axis);
        Inst *is_early = ir_open_if(b, ir_binary(b, IR_LT, index, ir_dim(b, first[half - 1].end)));
        yield_from_any(k, first, half);
        ir_close(b, is_early);
        first += half;
        count -= half;
    }
    yield_from(k, first);
}

View check_concat(Step *step) {
    const Term *list = &step->draft->value;
    Concatenation k = {.step = step};
    if (list->listed)
        EACH (term, list->items) PUSH(step->arena, k.operands, check_operand(step, term));
    if (!k.operands.items) fail_at(step->arena, list->phrase.place, "'concat' needs a list of arrays or views");
    find_domain(&k);
    k.type = step->type ? step->type : join_element_types(&k);

    step->l = step_lowering(step, step->domain);
    step->b = step->l->b;
    k.scope = ir_open_scope(step->b);
    yield_from_any(&k, k.operands.items, k.operands.count);
    ir_close(step->b, k.scope);
    EACH (leaf, k.scope->phis) ir_result(step->b, *leaf);
    return add_map(step, step_node(step, NODE_MAP, step->b), k.type);
}
