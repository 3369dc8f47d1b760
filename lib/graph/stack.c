#include "graph/stack.h"

#include "graph/folding.h"

typedef VEC(const Value *) ValueVec;

// Values of one type, as one group of fields after another.
typedef struct {
    const Type *type;
    int count;
    int first_leaf; // among the map's results
} Groups;

static Groups yield_groups(Step *step, const Value *const *values, int count, const Type *declared, Place place) {
    Lowering *l = step->l;
    if (!declared) values = unite(l, values, count, place);
    Groups groups = {declared ? declared : value_stored_type(l, values[0]), count, l->b->function->results.count};
    for (int i = 0; i < count; i++) {
        const Value *value = value_convert(l, values[i], groups.type, place);
        groups.type = yield_value(l, value);
    }
    return groups;
}

// Adds the map, and starts the step's body again over the longer domain. Gives the first of the map's fields.
static int begin_picking(Step *step, const Shape *further) {
    Checker *c = step->checker;
    const Shape *rows = step->domain;
    if (rows->rank + further->rank > MAX_RANK)
        fail_at(c->arena, step->keys[KEY_STACK].phrase.place, "with 'stack' the rank is %d, above the limit of %d",
                rows->rank + further->rank, MAX_RANK);
    Node node = step_node(step, NODE_MAP, step->b);
    node.hints = (LaunchHints){0};
    node.map.feeds_stack = true;
    graph_add_node(c->arena, c->graph, node);
    int first_field = c->graph->fields.count;
    EACH (result, node.body->results) graph_add_field(c->arena, c->graph, (*result)->type, rows);

    Scalar default_float = step->l->default_float;
    step->domain = CLONE(c->arena, Shape, rows, 1);
    for (int axis = 0; axis < further->rank; axis++) step->domain->dims[step->domain->rank++] = further->dims[axis];
    require_countable(c, step->domain, step->draft->place);
    step->l = step_lowering(step, step->domain);
    step->l->default_float = default_float;
    step->b = step->l->b;
    return first_field;
}

static Inst *offset_along(const Step *step, int first, int end) {
    Shape axes = shape_slice(step->domain, first, end);
    Inst *indices[MAX_RANK];
    for (int axis = first; axis < end; axis++) indices[axis - first] = ir_domain_index(step->b, step->domain, axis);
    return ir_flatten(step->b, &axes, indices);
}

static const Value *pick_group(const Step *step, int first_field, Groups groups, int row_rank) {
    Builder *b = step->b;
    Inst *row = offset_along(step, 0, row_rank);
    Inst *number = offset_along(step, row_rank, step->domain->rank);
    Inst **leaves = NEW_ARRAY(step->arena, Inst *, groups.type->leaves);
    for (int group = 0, field = first_field + groups.first_leaf; group < groups.count; group++) {
        Inst *is_picked = ir_binary(b, IR_EQ, number, ir_int(b, I64, group));
        for (int leaf = 0; leaf < groups.type->leaves; leaf++) {
            Inst *loaded = ir_load(b, type_leaf(groups.type, leaf), field++, row);
            leaves[leaf] = group ? ir_select(b, is_picked, loaded, leaves[leaf]) : loaded;
        }
    }
    Inst *const *next = leaves;
    return value_of_leaves(step->l, groups.type, &next);
}

// --- Maps

static void gather_numbers(Step *step, const Value *value, const Shape *shape, int axis, ValueVec *numbers) {
    Place place = step->value.place;
    value = value_present(step->l, value, place);
    bool fits = axis < shape->rank ? value->kind == VALUE_TUPLE && value->count == shape->dims[axis].constant
                                   : value_is_number(value);
    if (!fits || !shape->rank)
        fail_at(step->arena, place, "'stack' needs a tuple of numbers, or of such tuples of one length, but %s %s",
                axis ? "one field is" : "this is", value_type_text(step->l, value));
    if (axis == shape->rank) PUSH(step->arena, *numbers, value);
    for (int i = 0; axis < shape->rank && i < value->count; i++)
        gather_numbers(step, value->items[i], shape, axis + 1, numbers);
}

View check_stacked_map(Step *step) {
    begin_step(step);
    if (step->type && !kind_is_number(step->type->kind))
        fail_at(step->arena, step->keys[KEY_TYPE].phrase.place, "with 'stack', 'type' is that of one number, not %s",
                type_text(step->arena, step->type));
    const Value *value = value_present(step->l, lower_blocks(step->l, &step->value), step->value.place);
    Shape further = {0};
    for (const Value *first = value; first->kind == VALUE_TUPLE && further.rank < MAX_RANK; first = first->items[0])
        further.dims[further.rank++] = dim_constant(first->count);
    ValueVec numbers = {0};
    gather_numbers(step, value, &further, 0, &numbers);
    Groups groups = yield_groups(step, numbers.items, numbers.count, step->type, step->value.place);
    if (!kind_is_number(groups.type->kind))
        fail_at(step->arena, step->value.place, "'stack' cannot join a bool with a number; cast one of them");

    int row_rank = step->domain->rank;
    int first_field = begin_picking(step, &further);
    const Type *type = yield_value(step->l, pick_group(step, first_field, groups, row_rank));
    graph_add_node(step->arena, step->checker->graph, step_node(step, NODE_MAP, step->b));
    return add_fields(step->checker, type, step->domain);
}

// --- Scatters

static const Value *lower_tuple(Step *step, const Blocks *blocks, const char *role) {
    const Value *value = value_present(step->l, lower_blocks(step->l, blocks), blocks->place);
    if (value->kind != VALUE_TUPLE)
        fail_at(step->arena, blocks->place, "with 'stack', %s has to be a tuple, not %s", role,
                value_type_text(step->l, value));
    return value;
}

void stack_scatter(Step *step) {
    Filter filter = filter_open(step);
    const Value *values = lower_tuple(step, &step->value, "the value");
    const Value *places = lower_tuple(step, &step->at, "'at'");
    if (places->count != values->count)
        fail_at(step->arena, step->at.place, "with 'stack', the value has %d fields, so 'at' needs as many, not %d",
                values->count, places->count);
    Groups of_values = yield_groups(step, values->items, values->count, step->type, step->value.place);
    Groups of_places = yield_groups(step, places->items, places->count, NULL, step->at.place);

    InstVec *results = &step->b->function->results;
    Inst **zeros = NEW_ARRAY(step->arena, Inst *, results->count);
    for (int i = 0; i < results->count; i++) zeros[i] = ir_int(step->b, results->items[i]->type, 0);
    Inst **filtered = filter_close(step, filter, results->items, zeros, results->count);
    for (int i = 0; i < results->count; i++) results->items[i] = filtered[i];
    Groups of_where = {type_scalar(BOOL), 1, results->count};
    ir_result(step->b, filter.holds);

    int row_rank = step->domain->rank;
    int first_field = begin_picking(step, &(Shape){1, {dim_constant(values->count)}});
    step->value = (Blocks){.place = step->value.place, .lowered = pick_group(step, first_field, of_values, row_rank)};
    step->at = (Blocks){.place = step->at.place, .lowered = pick_group(step, first_field, of_places, row_rank)};
    if (blocks_given(&step->where))
        step->where =
            (Blocks){.place = step->where.place, .lowered = pick_group(step, first_field, of_where, row_rank)};
}
