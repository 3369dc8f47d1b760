// Writes out a scatter whose fold has no atomics, as sort-and-reduce-by-key:
//
//     bins      2 0 2 0 2       a sort by bin     0 0 2 2 2
//     values    a b c d e                         b d a c e
//                               a scan of each bin's run, whose last position stores it    bd, ace
//                               a map that gives the identity to the bins without a run    bd, identity, ace
#include "plan/scatters.h"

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
    return keys;
}

// Whether the position `step` away is off the line or in another bin.
static Inst *ends_run(Builder *b, int keys, Inst *key, const Shape *line, int step) {
    Inst *there = ir_binary(b, IR_ADD, ir_position(b), ir_int(b, I64, step));
    Inst *inside = ir_binary(b, IR_WITHIN, there, ir_dim(b, line->dims[0]));
    Inst *neighbour = ir_load(b, U64, keys, ir_select(b, inside, there, ir_position(b)));
    return ir_binary(b, IR_OR, ir_unary(b, IR_NOT, inside), ir_binary(b, IR_NE, neighbour, key));
}

// At one position of the sorted line.
typedef struct {
    Inst *key;     // 0 unless a bin's run ends here
    Inst **totals; // of the run so far
} RunEnd;

static RunEnd scan_runs(Planner *p, Builder *b, const Node *scatter, const Shape *line) {
    const Fold *fold = scatter->scatter.fold;
    int keys = sort_by_bin(p, scatter, line);
    Inst *key = load_here(p, b, keys);
    Inst **scalars = NEW_ARRAY(p->arena, Inst *, fold->count);
    for (int i = 0; i < fold->count; i++) scalars[i] = load_here(p, b, keys + 1 + i);
    Inst **totals = scan_segments(b, fold, scalars, ends_run(b, keys, key, line, -1), false, 0);
    return (RunEnd){ir_select(b, ends_run(b, keys, key, line, 1), key, ir_int(b, U64, 0)), totals};
}

static void add_scan(Planner *p, const Builder *b, const Node *scatter, const Shape *line) {
    ir_pin_unused_checks(p->arena, b->function);
    Node scan = node_like(scatter, NODE_SCAN, ir_optimize(p->arena, b->function, MAX_ELEMENTS));
    scan.domain = *line;
    scan.scan = (ScanNode){fold_with_restarts(p->arena, scatter->scatter.fold), .axes = {0, 1}};
    graph_add_node(p->arena, p->graph, scan);
}

KeyedFolds fold_by_sorting(Planner *p, const Node *scatter) {
    Shape line = {1, {scatter->scatter.position_count}};
    Builder *b = ir_begin(p->arena);
    RunEnd end = scan_runs(p, b, scatter, &line);
    ir_result(b, end.key);
    for (int i = 0; i < scatter->scatter.fold->count; i++) ir_result(b, end.totals[i]);
    add_scan(p, b, scatter, &line);
    KeyedFolds folds = {line, p->graph->fields.count};
    EACH (result, b->function->results) graph_add_field(p->arena, p->graph, (*result)->type, &line);
    return folds;
}

// Returns the first of the fields of the runs' folds, after which one more says which bins have had a run.
static int fold_into_bins(Planner *p, const Node *scatter, const Shape *bins) {
    const Fold *fold = scatter->scatter.fold;
    Shape line = {1, {scatter->scatter.position_count}};
    Builder *b = ir_begin(p->arena);
    RunEnd end = scan_runs(p, b, scatter, &line);
    int first_field = p->graph->fields.count;
    Inst *ends = ir_binary(b, IR_NE, end.key, ir_int(b, U64, 0));
    Conditional when = ir_open_when(b, ends);
    Inst *bin = ir_binary(b, IR_SUB, ir_cast(b, I64, end.key), ir_int(b, I64, 1));
    for (int i = 0; i <= fold->count; i++) ir_store(b, first_field + i, bin, i < fold->count ? end.totals[i] : ends);
    ir_close_when(b, when);
    add_scan(p, b, scatter, &line);
    for (int i = 0; i <= fold->count; i++) {
        int field = graph_add_field(p->arena, p->graph, i < fold->count ? fold->types[i] : BOOL, bins);
        p->graph->fields.items[field].zeroed = true;
    }
    return first_field;
}

static void expand_scatter(Planner *p, const Node *scatter) {
    const Fold *fold = scatter->scatter.fold;
    Shape bins = p->graph->fields.items[scatter->first_field].shape;
    int totals = fold_into_bins(p, scatter, &bins);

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

void expand_scatters(Planner *p) {
    NodeVec originals = p->graph->nodes;
    p->graph->nodes = (NodeVec){0};
    for (int n = 0; n < originals.count; n++) {
        const Node *node = &originals.items[n];
        bool scatters = node->kind == NODE_SCATTER;
        if (scatters && node->scatter.onto) PUSH(p->arena, p->scatters_onto, (ScatterOnto){node[0], node[1]});
        if (scatters && node->scatter.onto && expand_scatter_onto(p, node, node + 1))
            n++;
        else if (scatters && !node->scatter.fold->atomics)
            expand_scatter(p, node);
        else
            add_node_with_its_fields(p, *node);
    }
}
