// sort, as one node. How it is done is for the planner to say; see plan/sorts.c and plan/firsts.c.
#include "graph/checker.h"

#include "block/complex_values.h"

// As a size is, `first` is a block of rank 0. It has to be lowered before the step's indices have names.
static Dim check_first(Step *step) {
    Phrase phrase = term_phrase(step->arena, &step->keys[KEY_FIRST], "first");
    Lowering *l = lowering_begin(step->arena, step->checker->environment, step->name, NULL);
    Builder *b = l->b;
    const Value *value = value_present(l, lower_block(l, parse_block(step->arena, phrase)), phrase.place);
    Inst *count = value_integer(l, value, phrase.place, "'first'");
    if (value->type == U64) count = ir_cast(b, I64, ir_binary(b, IR_MIN, value->inst, ir_int(b, U64, MAX_ELEMENTS)));
    Inst *holds = ir_binary(b, IR_LE, ir_int(b, I64, 0), count);
    Inst *capped = ir_binary(b, IR_MIN, count, ir_int(b, I64, MAX_ELEMENTS));
    ir_result(b, lower_check(l, holds, capped, count, phrase.place, "'first' cannot be negative, but is {value}"));
    return computed_size(step->checker, b);
}

// Shortens the rows of `shape` to `first` elements at most.
static void keep_first(Checker *c, Dim first, SortNode *sort, Shape *shape) {
    Dim *length = &shape->dims[sort->axes.first];
    Builder *b = ir_begin(c->arena);
    ir_result(b, ir_binary(b, IR_MIN, ir_dim(b, first), ir_dim(b, *length)));
    Dim kept = computed_size(c, b);
    b = ir_begin(c->arena);
    ir_result(b, ir_binary(b, IR_DIV, ir_dim(b, *length), ir_binary(b, IR_MAX, ir_dim(b, kept), ir_int(b, I64, 1))));
    sort->thinning = computed_size(c, b);
    sort->is_partial = true;
    *length = kept;
}

// Starts the step's body again, as one that yields the first fields of the newest node, with one of their axes moved.
static void begin_moving_axis(Step *step, int field_count, int from, int to) {
    const Graph *graph = step->checker->graph;
    int first_field = graph->nodes.items[graph->nodes.count - 1].first_field;
    const Shape *before = &graph->fields.items[first_field].shape;
    step->domain = CLONE(step->arena, Shape, before, 1);
    step->b = ir_begin(step->arena);
    Inst *indices[MAX_RANK];
    for (int axis = 0, other = 0; axis < before->rank; axis++) {
        other += other == from;
        int source = axis == to ? from : other++;
        step->domain->dims[axis] = before->dims[source];
        indices[source] = ir_domain_index(step->b, step->domain, axis);
    }
    Inst *offset = ir_flatten(step->b, before, indices);
    for (int field = first_field; field < first_field + field_count; field++)
        ir_result(step->b, ir_load(step->b, graph->fields.items[field].type, field, offset));
}

static void add_unhinted_map(Step *step) {
    Node node = step_node(step, NODE_MAP, step->b);
    node.hints = (LaunchHints){0};
    graph_add_node(step->arena, step->checker->graph, node);
}

static void move_axis_to_end(Step *step, int axis) {
    InstVec results = step->b->function->results;
    add_unhinted_map(step);
    EACH (result, results) graph_add_field(step->arena, step->checker->graph, (*result)->type, step->domain);
    begin_moving_axis(step, results.count, axis, step->domain->rank - 1);
}

View check_sort(Step *step) {
    Checker *c = step->checker;
    bool has_first = term_given(&step->keys[KEY_FIRST]);
    Dim first = has_first ? check_first(step) : dim_constant(0);
    begin_step(step);
    if (!step->domain->rank) fail_at(c->arena, step->draft->place, "'sort' needs an axis, but its domain has rank 0");
    const Value *value = lower_value(step);
    const Value *key = blocks_given(&step->by) ? lower_blocks(step->l, &step->by) : value;
    Place place = blocks_given(&step->by) ? step->by.place : step->value.place;
    key = value_present(step->l, key, place);
    refuse_order(step->l, key, "a 'sort' without a real key under 'by'", place);
    if (key->kind != VALUE_SCALAR)
        fail_at(c->arena, place, "the key of a sort must be a number or a bool, not %s; %s",
                value_type_text(step->l, key),
                blocks_given(&step->by) ? "for several keys, sort by each in turn, the one that counts most last"
                                        : "give one under 'by'");
    key = value_convert(step->l, key, value_stored_type(step->l, key), place);
    const Type *type = yield_value(step->l, value);

    // The key travels as one more field, unless it is one already.
    int key_field = 0;
    while (key_field < type->leaves && step->b->function->results.items[key_field] != key->inst) key_field++;
    if (key_field == type->leaves) ir_result(step->b, key->inst);

    int last = step->domain->rank - 1;
    int axis = term_given(&step->keys[KEY_AXIS]) ? check_axis(step, &step->keys[KEY_AXIS]) : last;
    if (axis != last) move_axis_to_end(step, axis);
    Node node = step_node(step, NODE_SORT, step->b);
    node.sort = (SortNode){.axes = {last, last + 1},
                           .key = key_field,
                           .descending = term_bool(c->arena, &step->keys[KEY_DESCENDING], "descending")};
    Shape shape = *step->domain;
    if (has_first) keep_first(c, first, &node.sort, &shape);
    graph_add_node(c->arena, c->graph, node);
    View view = add_fields(c, type, &shape);
    if (key_field == type->leaves) graph_add_field(c->arena, c->graph, key->type, &shape);
    if (axis == last) return view;
    begin_moving_axis(step, type->leaves, last, axis);
    add_unhinted_map(step);
    return add_fields(c, type, step->domain);
}
