// scan, and select, which is a scan that counts.
#include "graph/folding.h"

// The way that a scan goes.
typedef struct {
    int axis;
    bool backwards, sequential;
} Course;

static Course read_course(Step *step) {
    const Term *axis = &step->keys[KEY_AXIS];
    return (Course){.axis = term_given(axis) ? check_axis(step, axis) : step->domain->rank - 1,
                    .backwards = term_bool(step->arena, &step->keys[KEY_REVERSE], "reverse"),
                    .sequential = term_bool(step->arena, &step->keys[KEY_SEQUENTIAL], "sequential")};
}

static Inst *starts_line(Step *step, Course course) {
    Builder *b = step->b;
    Inst *last = ir_binary(b, IR_SUB, ir_dim(b, step->domain->dims[course.axis]), ir_int(b, I64, 1));
    Inst *first = course.backwards ? last : ir_int(b, I64, 0);
    return ir_binary(b, IR_EQ, ir_domain_index(b, step->domain, course.axis), first);
}

static Inst *starts_segment(Step *step, Course course) {
    Inst *restart = blocks_given(&step->restart) ? lower_condition(step, &step->restart) : ir_bool(step->b, false);
    return ir_binary(step->b, IR_OR, restart, starts_line(step, course));
}

// All rows are scanned as one sequence, which starts afresh with each.
static const Value *lower_associative(Step *step, Course course, Fold *fold) {
    Builder *b = step->b;
    Folding f;
    Inst **operands = folding_lift(&f, step, NULL);
    bool restarts = step->domain->rank > 1 || blocks_given(&step->restart);
    bool exclusive = term_bool(step->arena, &step->keys[KEY_EXCLUSIVE], "exclusive");
    Inst *is_first = starts_segment(step, course);
    Inst **scalars = scan_segments(b, f.fold, operands, restarts ? is_first : NULL, exclusive, 0);
    Inst *follows_another = ir_cast(b, I64, ir_unary(b, IR_NOT, is_first));
    *fold = restarts ? *fold_with_restarts(step->arena, f.fold) : *f.fold;
    return folding_finish(&f, step->l, scalars, exclusive && !blocks_given(&f.init) ? follows_another : NULL);
}

// A function in a list would have to associate, which is just what a sequential scan does not ask.
static void refuse_listed_functions(Step *step, const Term *op) {
    EACH (item, op->items) {
        refuse_listed_functions(step, item);
        if (!item->listed && folding_function(step, item))
            fail_at(step->arena, item->phrase.place,
                    "a sequential scan takes one function, for the whole of its state");
    }
}

// The function by which a sequential scan steps, or NULL if it has only built-in operators.
static const Definition *stepping_function(Step *step) {
    const Term *op = &step->keys[KEY_OP];
    refuse_listed_functions(step, op);
    return op->listed ? NULL : folding_function(step, op);
}

View check_scan(Step *step) {
    begin_step(step);
    if (!step->domain->rank)
        fail_at(step->arena, step->draft->place, "'scan' needs an axis, but its domain has rank 0");
    Course course = read_course(step);
    const Definition *function = course.sequential ? stepping_function(step) : NULL;
    Fold *fold = NEW(step->arena, Fold);
    const Value *result = function ? lower_recurrence(step, function, starts_segment(step, course), fold)
                                   : lower_associative(step, course, fold);
    fold->backwards = course.backwards;
    fold->sequential = course.sequential;
    const Type *type = yield_value(step->l, result);

    Node node = step_node(step, NODE_SCAN, step->b);
    node.scan = (ScanNode){fold, .axes = {course.axis, course.axis + 1}};
    graph_add_node(step->arena, step->checker->graph, node);
    return add_fields(step->checker, type, step->domain);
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
    for (int i = 0; i < leaves.count; i++) ir_store(b, first_field + i, before, trap_if_nan(step, leaves.items[i]));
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
