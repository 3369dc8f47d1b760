// The verbs without a collective: map, zip and reshape.
#include "graph/updates.h"

#include "graph/stack.h"
#include "support/basics.h"

// A map with no `into` stands for an operand, such as a procedure's argument. One that a user wrote may be meant as a
// copy, as of a column that a loop then reads often.
static bool stands_for_view(const Step *step) {
    const Ast *block = step->value.ast;
    return !term_given(&step->keys[KEY_INTO]) && block && block->items.count == 1 &&
           ast_item(block, 0)->kind == AST_VIEW;
}

View check_map(Step *step) {
    if (term_bool(step->arena, &step->keys[KEY_STACK], "stack")) return check_stacked_map(step);
    begin_step_over(step, domain_of_parts(step));
    const Type *type = yield_value(step->l, lower_for_parts(step));
    Node node = step_node(step, NODE_MAP, step->b);
    node.map.is_view = stands_for_view(step);
    return add_map(step, node, type);
}

View check_zip(Step *step) {
    const Term *names = &step->draft->value;
    const Term *declared = &step->keys[KEY_SHAPE];
    if (!names->listed || !names->items.count)
        fail_at(step->arena, names->phrase.place, "'zip' needs a list of arrays");
    VEC(const Type *) types = {0};
    IntVec fields = {0};
    Shape shape = term_given(declared) ? check_shape(step->checker, declared, "shape") : (Shape){0};
    EACH (item, names->items) {
        const View *view = find_array(step->checker, term_phrase(step->arena, item, "zip"));
        if (!types.count && !term_given(declared)) shape = view->shape;
        require_same_shape(step, item->phrase, view, &shape);
        PUSH(step->arena, types, view->type);
        for (int i = 0; i < view->type->leaves; i++) PUSH(step->arena, fields, view->fields[i]);
    }
    const Type *type =
        type_checked(step->arena, type_tuple(step->arena, types.items, types.count), names->phrase.place);
    return (View){type, shape, .fields = fields.items};
}

// The size that a -1 stands for, given the shape with a 1 in its place.
static Dim remaining_size(Checker *c, const Shape *from, const Shape *to, Place place) {
    Builder *b = ir_begin(c->arena);
    Inst *count = ir_element_count(b, from);
    Inst *others = ir_element_count(b, to);
    Inst *zero = ir_int(b, I64, 0);
    Inst *divides = ir_binary(b, IR_AND, ir_binary(b, IR_NE, others, zero),
                              ir_binary(b, IR_EQ, ir_binary(b, IR_MOD, count, others), zero));
    Site site = {place, "cannot reshape {value} elements: the other sizes do not divide that",
                 .limit = dim_constant(0)};
    ir_result(b, ir_check(b, divides, ir_binary(b, IR_DIV, count, others), count, site));
    return computed_size(c, b);
}

View check_reshape(Step *step) {
    Checker *c = step->checker;
    View view = *find_array(c, term_phrase(c->arena, &step->draft->value, "reshape"));
    const Term *declared = &step->keys[KEY_SHAPE];
    Term entries = {.phrase.place = declared->phrase.place, .listed = true};
    int open_axis = -1;
    for (int axis = 0; axis < term_count(declared); axis++) {
        Term entry = *term_item(declared, axis);
        if (entry.phrase.text && same_text(entry.phrase.text, "-1")) {
            if (open_axis >= 0) fail_at(c->arena, entry.phrase.place, "only one entry of the shape may be -1");
            open_axis = axis;
            entry.phrase.text = "1";
        }
        PUSH(c->arena, entries.items, entry);
    }
    Shape shape = check_shape(c, &entries, "shape");
    if (open_axis >= 0)
        shape.dims[open_axis] = remaining_size(c, &view.shape, &shape, declared->phrase.place);
    else
        require_equal(c, count_of_elements(c, &view.shape), count_of_elements(c, &shape), declared->phrase.place,
                      "cannot reshape {value} elements into a shape that holds {limit}");
    tie_to_sizes(c, &view, &shape);
    return (View){view.type, shape, .fields = view.fields};
}
