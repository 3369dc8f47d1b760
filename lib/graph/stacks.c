// A map with `stack`. Its fields have more axes than its domain, so its body stores them itself, as an update's does:
//
//     [[a, b, c], [d, e, f]] over [n]     a field of [n, 2, 3], in which position i stores elements 6 i to 6 i + 5
#include "graph/checker.h"

typedef struct {
    Step *step;
    Shape shape; // of the result
    VEC(const Value *) numbers;
} Stack;

static void add_axes(Stack *stack, const Value *value) {
    const Step *step = stack->step;
    for (; value->kind == VALUE_TUPLE; value = value->items[0]) {
        if (stack->shape.rank == MAX_RANK)
            fail_at(step->arena, step->value.place, "'stack' would give a rank above the limit of %d", MAX_RANK);
        stack->shape.dims[stack->shape.rank++] = dim_constant(value->count);
    }
}

// False unless `value` has the sizes of the axes from `axis` on.
static bool collect_numbers(Stack *stack, const Value *value, int axis) {
    if (axis == stack->shape.rank) {
        PUSH(stack->step->arena, stack->numbers, value);
        return value_is_number(value);
    }
    if (value->kind != VALUE_TUPLE || value->count != stack->shape.dims[axis].constant) return false;
    for (int i = 0; i < value->count; i++)
        if (!collect_numbers(stack, value->items[i], axis + 1)) return false;
    return true;
}

static Inst *offset_of_number(const Stack *stack, int number) {
    Builder *b = stack->step->b;
    const Shape *domain = stack->step->domain;
    Shape added = shape_slice(&stack->shape, domain->rank, stack->shape.rank);
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < domain->rank; axis++) indices[axis] = ir_domain_index(b, domain, axis);
    ir_unflatten(b, &added, ir_int(b, I64, number), indices + domain->rank);
    return ir_flatten(b, &stack->shape, indices);
}

// It stores to the fields that are added next.
static const Type *store_numbers(const Stack *stack) {
    const Step *step = stack->step;
    const Value **joined = unite(step->l, stack->numbers.items, stack->numbers.count, step->value.place);
    if (!value_is_number(joined[0]))
        fail_at(step->arena, step->value.place, "'stack' cannot join a bool with a number; cast one of them");
    const Type *type = step->type ? step->type : value_stored_type(step->l, joined[0]);
    for (int number = 0; number < stack->numbers.count; number++) {
        InstVec leaves = {0};
        value_spread(step->l, joined[number], type, step->value.place, &leaves);
        Inst *offset = offset_of_number(stack, number);
        for (int i = 0; i < leaves.count; i++)
            ir_store(step->b, step->checker->graph->fields.count + i, offset, leaves.items[i]);
    }
    return type;
}

View check_stacked_map(Step *step) {
    Checker *c = step->checker;
    if (step->type && step->type->kind == TYPE_TUPLE)
        fail_at(c->arena, step->keys[KEY_TYPE].phrase.place, "with 'stack', 'type' is that of one number");
    begin_step(step);
    Place place = step->value.place;
    const Value *value = value_storable(step->l, lower_blocks(step->l, &step->value), place);
    Stack stack = {step, .shape = *step->domain};
    add_axes(&stack, value);
    if (value->kind != VALUE_TUPLE || !collect_numbers(&stack, value, step->domain->rank))
        fail_at(c->arena, place, "'stack' needs a tuple of numbers, or of such tuples of one length, not %s",
                value_type_text(step->l, value));
    require_countable(c, &stack.shape, place);
    const Type *type = store_numbers(&stack);
    Node node = step_node(step, NODE_MAP, step->b);
    node.map.is_stacked = true;
    graph_add_node(c->arena, c->graph, node);
    return add_fields(c, type, &stack.shape);
}
