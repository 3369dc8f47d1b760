// Writes out a scatter whose fold has no atomics, as sort-and-reduce-by-key:
//
//     bins      2 0 2 0 2       a sort by bin     0 0 2 2 2
//     values    a b c d e                         b d a c e
//                               a scan of each bin's run, whose last position stores it    bd, ace
//                               a map that gives the identity to the bins without a run    bd, identity, ace
#include "plan/planner.h"

static Inst *load_here(const Planner *p, Builder *b, int field) {
    return ir_load(b, p->graph->fields.items[field].type, field, ir_position(b));
}

// Returns the first of the sorted fields, which holds the bins' numbers plus one.
static int sort_by_bin(Planner *p, const Node *scatter, const Shape *line) {
    const Fold *fold = scatter->scatter.fold;
    Builder *b = ir_begin(p->arena);
    Inst **values = ir_inline(b, scatter->body, NULL, NULL, NULL);
    ir_result(b, ir_cast(b, U64, ir_binary(b, IR_ADD, values[0], ir_int(b, I64, 1))));
    for (int i = 0; i < fold->count; i++) ir_result(b, values[1 + i]);

    Node sort = node_like(scatter, NODE_SORT, b->function);
    sort.sort = (SortNode){.axes = {0, sort.domain.rank}, .key_limit = &scatter->scatter.bin_count};
    graph_add_node(p->arena, p->graph, sort);
    int keys = graph_add_field(p->arena, p->graph, U64, line);
    for (int i = 0; i < fold->count; i++) graph_add_field(p->arena, p->graph, fold->types[i], line);
    sort = p->graph->nodes.items[--p->graph->nodes.count];
    expand_sort(p, &sort);
    return keys;
}

// Whether the position `step` away is off the line or in another bin.
static Inst *ends_run(Builder *b, int keys, Inst *key, const Shape *line, int step) {
    Inst *there = ir_binary(b, IR_ADD, ir_position(b), ir_int(b, I64, step));
    Inst *inside = ir_binary(b, IR_WITHIN, there, ir_dim(b, line->dims[0]));
    Inst *neighbour = ir_load(b, U64, keys, ir_select(b, inside, there, ir_position(b)));
    return ir_binary(b, IR_OR, ir_unary(b, IR_NOT, inside), ir_binary(b, IR_NE, neighbour, key));
}

// Returns the first of the fields of the runs' folds, after which one more says which bins have had a run.
static int fold_runs(Planner *p, const Node *scatter, const Shape *line, const Shape *bins, int keys) {
    const Fold *fold = scatter->scatter.fold;
    int first_field = p->graph->fields.count;
    Builder *b = ir_begin(p->arena);
    Inst *key = load_here(p, b, keys);
    Inst **scalars = NEW_ARRAY(p->arena, Inst *, fold->count);
    for (int i = 0; i < fold->count; i++) scalars[i] = load_here(p, b, keys + 1 + i);
    Inst **totals = scan_segments(b, fold, scalars, ends_run(b, keys, key, line, -1), false, 0);
    Inst *real = ir_binary(b, IR_NE, key, ir_int(b, U64, 0));
    Conditional when = ir_open_when(b, ir_binary(b, IR_AND, real, ends_run(b, keys, key, line, 1)));
    Inst *bin = ir_binary(b, IR_SUB, ir_cast(b, I64, key), ir_int(b, I64, 1));
    for (int i = 0; i <= fold->count; i++) ir_store(b, first_field + i, bin, i < fold->count ? totals[i] : real);
    ir_close_when(b, when);
    ir_pin_unused_checks(p->arena, b->function);

    graph_add_node(p->arena, p->graph,
                   (Node){.kind = NODE_SCAN,
                          .name = scatter->name,
                          .place = scatter->place,
                          .domain = *line,
                          .body = ir_optimize(p->arena, b->function, MAX_ELEMENTS),
                          .hints = scatter->hints,
                          .scan = {fold_with_restarts(p->arena, fold), .axes = {0, 1}}});
    for (int i = 0; i <= fold->count; i++) {
        int field = graph_add_field(p->arena, p->graph, i < fold->count ? fold->types[i] : BOOL, bins);
        p->graph->fields.items[field].zeroed = true;
    }
    return first_field;
}

void expand_scatter(Planner *p, const Node *scatter) {
    const Fold *fold = scatter->scatter.fold;
    Shape line = {1, {scatter->scatter.position_count}};
    Shape bins = p->graph->fields.items[scatter->first_field].shape;
    int totals = fold_runs(p, scatter, &line, &bins, sort_by_bin(p, scatter, &line));

    Builder *b = ir_begin(p->arena);
    Inst *filled = load_here(p, b, totals + fold->count);
    Inst **identity = fold_identity(b, fold);
    for (int i = 0; i < fold->count; i++) ir_result(b, ir_select(b, filled, load_here(p, b, totals + i), identity[i]));
    add_node_with_its_fields(p, (Node){.kind = NODE_MAP,
                                       .name = scatter->name,
                                       .place = scatter->place,
                                       .domain = bins,
                                       .body = b->function,
                                       .first_field = scatter->first_field,
                                       .field_count = scatter->field_count});
}
