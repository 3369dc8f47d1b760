// sort, as one node. How it is done is for the planner to say; see plan/sorts.c.
#include "graph/checker.h"

View check_sort(Step *step) {
    begin_step(step);
    Checker *c = step->checker;
    if (!step->domain->rank) fail_at(c->arena, step->draft->place, "'sort' needs an axis, but its domain has rank 0");
    const Value *value = lower_value(step);
    const Value *key = blocks_given(&step->by) ? lower_blocks(step->l, &step->by) : value;
    Place place = blocks_given(&step->by) ? step->by.place : step->value.place;
    key = value_present(step->l, key, place);
    if (key->kind != VALUE_SCALAR)
        fail_at(c->arena, place, "the key of a sort must be a number or a bool, not %s; give one under 'by'",
                value_type_text(step->l, key));
    key = value_convert(step->l, key, value_stored_type(step->l, key), place);
    const Type *type = yield_value(step->l, value);

    // The key travels as one more field, unless it is one already.
    int key_field = 0;
    while (key_field < type->leaves && step->b->function->results.items[key_field] != key->inst) key_field++;
    if (key_field == type->leaves) ir_result(step->b, key->inst);

    Node node = step_node(step, NODE_SORT, step->b);
    node.sort = (SortNode){.axes = {step->domain->rank - 1, step->domain->rank},
                           .key = key_field,
                           .descending = term_bool(c->arena, &step->keys[KEY_DESCENDING], "descending")};
    graph_add_node(c->arena, c->graph, node);
    View view = add_fields(c, type, step->domain);
    if (key_field == type->leaves) graph_add_field(c->arena, c->graph, key->type, step->domain);
    return view;
}
