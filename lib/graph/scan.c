// scan, and select, which is a scan that counts.
#include "graph/folding.h"

// All rows are scanned as one sequence, which starts afresh with each.
static Inst *lower_restart(Step *step, int axis) {
    Builder *b = step->b;
    if (step->domain->rank == 1 && !blocks_given(&step->restart)) return NULL;
    Inst *restart = blocks_given(&step->restart) ? lower_condition(step, &step->restart) : ir_bool(b, false);
    if (step->domain->rank == 1) return restart;
    return ir_binary(b, IR_OR, restart, ir_binary(b, IR_EQ, ir_domain_index(b, step->domain, axis), ir_int(b, I64, 0)));
}

// 1 if the position is not the first of its segment, and otherwise 0.
static Inst *follows_another(Step *step, Inst *restart) {
    Builder *b = step->b;
    Inst *is_first = restart;
    if (step->domain->rank == 1) is_first = ir_binary(b, IR_EQ, ir_domain_index(b, step->domain, 0), ir_int(b, I64, 0));
    if (restart) is_first = ir_binary(b, IR_OR, is_first, restart);
    return ir_cast(b, I64, ir_unary(b, IR_NOT, is_first));
}

View check_scan(Step *step) {
    begin_step(step);
    if (!step->domain->rank)
        fail_at(step->arena, step->draft->place, "'scan' needs an axis, but its domain has rank 0");
    int axis = term_given(&step->keys[KEY_AXIS]) ? check_axis(step, &step->keys[KEY_AXIS]) : step->domain->rank - 1;
    Folding f;
    Inst **operands = folding_lift(&f, step, NULL);
    Inst *restart = lower_restart(step, axis);
    bool exclusive = term_bool(step->arena, &step->keys[KEY_EXCLUSIVE], "exclusive");
    Inst **scalars = scan_segments(step->b, f.fold, operands, restart, exclusive, 0);
    Inst *length = exclusive && !blocks_given(&f.init) ? follows_another(step, restart) : NULL;
    yield_value(step->l, folding_finish(&f, step->l, scalars, length));

    Node node = step_node(step, NODE_SCAN, step->b);
    node.scan = (ScanNode){restart ? fold_with_restarts(step->arena, f.fold) : f.fold, .axes = {axis, axis + 1}};
    graph_add_node(step->arena, step->checker->graph, node);
    return add_fields(step->checker, f.type, step->domain);
}

// The fields are as large as the domain, and the view shows as much of them as the count says.
View check_select(Step *step) {
    begin_step(step);
    Checker *c = step->checker;
    Builder *b = step->b;
    Inst *chosen = lower_where(step);
    Inst *one = ir_cast(b, I64, chosen);
    Inst *positions = ir_element_count(b, step->domain);
    Inst *before = ir_ternary(b, IR_BOUNDED, ir_collective(b, 0, &one, 1)->phis.items[0], ir_int(b, I64, 0), positions);
    int first_field = c->graph->fields.count;

    Conditional when = ir_open_when(b, chosen);
    const Value *value = lower_value(step);
    InstVec leaves = {0};
    value_flatten(step->l, value, &leaves);
    for (int i = 0; i < leaves.count; i++) ir_store(b, first_field + i, before, leaves.items[i]);
    ir_close_when(b, when);

    Inst *next = ir_binary(b, IR_ADD, ir_position(b), ir_int(b, I64, 1));
    when = ir_open_when(b, ir_binary(b, IR_EQ, next, positions));
    ir_store(b, first_field + leaves.count, ir_int(b, I64, 0), ir_binary(b, IR_ADD, before, one));
    ir_close_when(b, when);

    Node node = step_node(step, NODE_SCAN, b);
    node.scan = (ScanNode){fold_of_counts(c->arena, true), {0, step->domain->rank}, .selects = true};
    graph_add_node(c->arena, c->graph, node);
    View view = add_fields(c, value_stored_type(step->l, value), step->domain);
    int count = graph_add_field(c->arena, c->graph, I64, &(Shape){0});
    c->graph->fields.items[count].zeroed = true;
    view.shape = (Shape){1, {dim_symbol(add_symbol(c, (Symbol){.kind = SYMBOL_FETCHED, .type = I64, .field = count}))}};
    tie_to_sizes(c, &view, &view.shape);
    return view;
}
