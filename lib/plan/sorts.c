// Writes each sort out as simpler nodes, which then fuse as any others do.
//
// Long rows get a least-significant-digit radix sort in the manner of Onesweep (Adinets and Merrill, 2022):
//
//     map         computes the elements; it is mostly fused into both of the next steps that read them
//     scatter     counts every digit of every pass, in one read
//     scan        turns the counts into starts: where each digit's elements begin in each row, in each pass
//     partition   one stable pass for each byte of the key, but for those that its range shows to be 0
//
// In short rows each element finds its rank by counting those that go before it. Rows in between are sorted so in runs,
// which are then merged in pairs, each element searching the other run for its rank. Those are plain maps.
#include "plan/sorts.h"

#include "scalar/ordered.h"
#include "support/basics.h"

#include <math.h>

enum { LONGEST_COUNTED_ROW = 64, SHORTEST_RUN = 16 };

typedef struct {
    Planner *p;
    Node node;
    SortNode sort;
    int source; // the first of the fields that hold the elements so far
    Scalar key_type;
    Shape rows;
} Sorter;

// The node is good until the next is added.
static Node *add_node(Sorter *s, NodeKind kind, const Function *body) {
    Node node = node_like(&s->node, kind, body);
    if (kind != NODE_PARTITION) node.hints = (LaunchHints){0};
    int number = graph_add_node(s->p->arena, s->p->graph, node);
    return &s->p->graph->nodes.items[number];
}

void add_node_with_its_fields(Planner *p, Node node) {
    for (int i = 0; i < node.field_count; i++)
        p->graph->fields.items[node.first_field + i].node = p->graph->nodes.count;
    PUSH(p->arena, p->graph->nodes, node);
}

static int add_field(Sorter *s, Scalar type, const Shape *shape, const char *role) {
    int field = graph_add_field(s->p->arena, s->p->graph, type, shape);
    s->p->graph->fields.items[field].role = role;
    return field;
}

// Gives the newest node fields like the sort's own; or, without a role, those themselves.
static void add_element_fields(Sorter *s, const char *role) {
    bool last = !role;
    Graph *graph = s->p->graph;
    Node *node = &graph->nodes.items[graph->nodes.count - 1];
    s->source = node->first_field;
    for (int i = 0; i < s->node.field_count; i++) {
        Field own = graph->fields.items[s->node.first_field + i];
        if (last)
            graph->fields.items[s->node.first_field + i].node = graph->nodes.count - 1;
        else
            add_field(s, own.type, &own.shape, role);
    }
    if (!last) return;
    node->first_field = s->node.first_field;
    node->field_count = s->node.field_count;
}

static Inst *load_element(const Sorter *s, Builder *b, int leaf, Inst *offset) {
    return ir_load(b, s->p->graph->fields.items[s->source + leaf].type, s->source + leaf, offset);
}

// All NaNs are one key, the largest, and so are both zeros.
Inst *key_in_order(Builder *b, const SortNode *sort, Inst *key) {
    if (scalar_is_float(key->type))
        key = ir_select(b, ir_binary(b, IR_NE, key, key), ir_float(b, key->type, NAN),
                        ir_binary(b, IR_ADD, key, ir_int(b, key->type, 0)));
    key = ir_to_ordered(b, key);
    return sort->descending ? ir_unary(b, IR_NOT, key) : key;
}

static Inst *row_number(const Sorter *s, Builder *b) {
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < s->rows.rank; axis++) indices[axis] = ir_domain_index(b, &s->node.domain, axis);
    return ir_flatten(b, &s->rows, indices);
}

// --- Short rows

// An element in its row.
typedef struct {
    Builder *b;
    Inst *row, *length, *column, *key;
} Element;

static Element begin_element(const Sorter *s) {
    Builder *b = ir_begin(s->p->arena);
    int axis = s->sort.axes.first;
    Element e = {b, row_number(s, b), .length = ir_dim(b, s->node.domain.dims[axis])};
    e.column = ir_domain_index(b, &s->node.domain, axis);
    e.key = key_in_order(b, &s->sort, load_element(s, b, s->sort.key, ir_position(b)));
    return e;
}

static Inst *offset_at(const Element *e, Inst *column) {
    return ir_ternary(e->b, IR_OFFSET, e->row, e->length,
                      ir_ternary(e->b, IR_BOUNDED, column, ir_int(e->b, I64, 0), e->length));
}

static Inst *goes_before(const Sorter *s, const Element *e, Inst *column, Inst *wins_ties) {
    Builder *b = e->b;
    Inst *other = key_in_order(b, &s->sort, load_element(s, b, s->sort.key, offset_at(e, column)));
    Inst *tie = ir_binary(b, IR_AND, ir_binary(b, IR_EQ, other, e->key), wins_ties);
    return ir_binary(b, IR_OR, ir_binary(b, IR_LT, other, e->key), tie);
}

static void move_element(Sorter *s, const Element *e, Inst *column, const char *role) {
    int first = role ? s->p->graph->fields.count : s->node.first_field;
    for (int i = 0; i < s->node.field_count; i++)
        ir_store(e->b, first + i, offset_at(e, column), load_element(s, e->b, i, ir_position(e->b)));
    add_node(s, NODE_MAP, e->b->function);
    add_element_fields(s, role);
}

// The element's rank among the columns from `first` up to `end`.
static Inst *count_predecessors(const Sorter *s, const Element *e, Inst *first, Inst *end) {
    Builder *b = e->b;
    Inst *scope = ir_open_scope(b);
    Inst *loop = ir_open_loop(b, (InstVec){(Inst *[]){first, ir_int(b, I32, 0)}, 2, 2});
    Inst *column = ir_ternary(b, IR_BOUNDED, loop->phis.items[0], ir_int(b, I64, 0), e->length);
    Inst *next[2];
    Inst *precedes = goes_before(s, e, column, ir_binary(b, IR_LT, column, e->column));
    next[0] = ir_binary(b, IR_ADD, column, ir_int(b, I64, 1));
    next[1] = ir_binary(b, IR_ADD, loop->phis.items[1], ir_cast(b, I32, precedes));
    Inst *done = ir_open_if(b, ir_binary(b, IR_EQ, next[0], end));
    ir_jump(b, scope, &next[1], 1);
    ir_close(b, done);
    ir_jump(b, loop, next, 2);
    ir_close(b, loop);
    ir_close(b, scope);
    return ir_binary(b, IR_ADD, first, ir_cast(b, I64, scope->phis.items[0]));
}

static void sort_by_counting(Sorter *s) {
    Element e = begin_element(s);
    move_element(s, &e, count_predecessors(s, &e, ir_int(e.b, I64, 0), e.length), NULL);
}

// --- Rows in between

static Inst *start_of_run(const Element *e, int64_t run) {
    return ir_binary(e->b, IR_SUB, e->column, ir_binary(e->b, IR_AND, e->column, ir_int(e->b, I64, run - 1)));
}

// Merges runs of a length that is a power of two. An element goes after the equal ones of an earlier run.
static void merge_runs(Sorter *s, int64_t run, const char *role) {
    Element e = begin_element(s);
    Builder *b = e.b;
    Inst *pair = start_of_run(&e, 2 * run);
    Inst *own = start_of_run(&e, run);
    Inst *is_second = ir_binary(b, IR_NE, own, pair);
    Inst *other = ir_select(b, is_second, pair, ir_binary(b, IR_ADD, pair, ir_int(b, I64, run)));
    Inst *last = ir_binary(b, IR_SUB, e.length, ir_int(b, I64, 1));
    Inst *before = ir_int(b, I64, 0);
    // The steps add up to one less than the run, and one more of 1 tries its last element.
    for (int64_t half = run / 2, steps = log2_up(run) + 1; steps--; half /= 2) {
        int64_t step = MAX(half, 1);
        Inst *tried = ir_binary(b, IR_ADD, ir_binary(b, IR_ADD, other, before), ir_int(b, I64, step - 1));
        Inst *passes = ir_binary(b, IR_AND, ir_binary(b, IR_LE, tried, last),
                                 goes_before(s, &e, ir_binary(b, IR_MIN, tried, last), is_second));
        before = ir_select(b, passes, ir_binary(b, IR_ADD, before, ir_int(b, I64, step)), before);
    }
    move_element(s, &e, ir_binary(b, IR_ADD, ir_binary(b, IR_ADD, pair, ir_binary(b, IR_SUB, e.column, own)), before),
                 role);
}

static void sort_by_merging(Sorter *s, int64_t longest) {
    Element e = begin_element(s);
    Inst *first = start_of_run(&e, SHORTEST_RUN);
    Inst *end = ir_binary(e.b, IR_MIN, ir_binary(e.b, IR_ADD, first, ir_int(e.b, I64, SHORTEST_RUN)), e.length);
    move_element(s, &e, count_predecessors(s, &e, first, end), "runs");
    for (int64_t run = SHORTEST_RUN; run < longest; run *= 2)
        merge_runs(s, run, 2 * run < longest ? arena_format(s->p->arena, "runs of %d", (int)(2 * run)) : NULL);
}

// --- Long rows

int count_key_bytes(Planner *p, const Node *sort) {
    const Inst *key = sort->body->results.items[sort->sort.key];
    int passes = scalar_bytes(key->type);
    if (!sort->sort.key_limit) {
        Range range = key->range;
        while (passes > 1 && range.low >= 0 && range.high >> (RADIX_BITS * (passes - 1)) == 0) passes--;
        return passes;
    }
    Shape limit = {1, {*sort->sort.key_limit}};
    for (int fewer = 1; fewer <= 4; fewer++)
        if (premise(p, &limit, 0, 1, 0, (INT64_C(1) << (RADIX_BITS * fewer)) - 1)) return fewer;
    return passes;
}

static Inst *digit(const Sorter *s, Builder *b, Inst *key, Inst *shift) {
    Inst *bits = ir_cast(b, scalar_bytes(s->key_type) == 8 ? U64 : U32, key_in_order(b, &s->sort, key));
    Inst *shifted = ir_binary(b, IR_SHR, bits, ir_cast(b, bits->type, shift));
    return ir_cast(b, I64, ir_binary(b, IR_AND, shifted, ir_int(b, bits->type, RADIX - 1)));
}

// The counts, and then the starts, are laid out by row, pass and digit. Returns the field of the starts.
static int add_starts(Sorter *s, int passes) {
    Planner *p = s->p;
    Shape table = s->rows;
    table.dims[table.rank++] = dim_constant((int64_t)passes * RADIX);
    Builder *b = ir_begin(p->arena);
    Inst *key = load_element(s, b, s->sort.key, ir_position(b));
    Inst *row = row_number(s, b);
    for (int pass = 0; pass < passes; pass++) {
        Inst *bin = ir_binary(b, IR_ADD, digit(s, b, key, ir_int(b, I64, (int64_t)pass * RADIX_BITS)),
                              ir_int(b, I64, (int64_t)pass * RADIX));
        ir_result(b, ir_ternary(b, IR_OFFSET, row, ir_dim(b, table.dims[table.rank - 1]), bin));
        ir_result(b, ir_int(b, I64, 1));
    }
    add_node(s, NODE_SCATTER, b->function)->scatter.fold = fold_of_counts(p->arena, false);
    int counts = add_field(s, I64, &table, "digit counts");
    p->graph->fields.items[counts].zeroed = true;

    // One scan of the whole table counts each element once per pass; the surplus is taken off again.
    b = ir_begin(p->arena);
    Inst *count = ir_load(b, I64, counts, ir_position(b));
    Inst *before = ir_collective(b, 0, &count, 1)->phis.items[0];
    Shape row_shape = shape_slice(&s->node.domain, s->sort.axes.first, s->sort.axes.end);
    Inst *run = ir_binary(b, IR_DIV, ir_position(b), ir_int(b, I64, RADIX));
    Inst *surplus = ir_binary(b, IR_SUB, run, ir_binary(b, IR_DIV, run, ir_int(b, I64, passes)));
    ir_result(b, ir_binary(b, IR_SUB, before, ir_binary(b, IR_MUL, surplus, ir_element_count(b, &row_shape))));
    Node *scan = add_node(s, NODE_SCAN, b->function);
    scan->domain = table;
    scan->scan = (ScanNode){fold_of_counts(p->arena, false), .axes = {0, table.rank}};
    return add_field(s, I64, &table, "digit starts");
}

static void sort_by_radix(Sorter *s) {
    Planner *p = s->p;
    int passes = count_key_bytes(p, &s->node);
    int starts = add_starts(s, passes);
    // Later passes keep the order of earlier ones. All that the first keeps is that of equal keys.
    bool ties_are_alike = s->node.field_count == 1 && !scalar_is_float(s->key_type);
    for (int pass = 0; pass < passes; pass++) {
        Builder *b = ir_begin(p->arena);
        for (int i = 0; i < s->node.field_count; i++) ir_result(b, load_element(s, b, i, ir_position(b)));
        Node *node = add_node(s, NODE_PARTITION, b->function);
        b = ir_begin(p->arena);
        Inst *shift = ir_make(b, (Model){.op = IR_OPAQUE, .type = I32, .value.i = (int64_t)pass * RADIX_BITS});
        ir_result(b, digit(s, b, ir_input(b, IR_ARGUMENT, s->key_type, 0), shift));
        node->partition = (PartitionNode){s->sort.axes, s->sort.key, b->function,
                                          pass,         starts,      .may_shuffle = pass == 0 && ties_are_alike};
        add_element_fields(s, pass == passes - 1 ? NULL : arena_format(p->arena, "pass %d", pass + 1));
    }
}

static bool rows_are_at_most(const Sorter *s, int64_t length) {
    return premise(s->p, &s->node.domain, s->sort.axes.first, s->sort.axes.end, 0, length);
}

void expand_sort(Planner *p, const Node *node) {
    SortNode sort = node->sort;
    Sorter s = {.p = p,
                .node = *node,
                .sort = sort,
                .key_type = p->graph->fields.items[node->first_field + sort.key].type,
                .rows = shape_slice(&node->domain, 0, sort.axes.first)};
    add_node(&s, NODE_MAP, node->body);
    add_element_fields(&s, "unsorted");
    bool has_one_axis = sort.axes.end == sort.axes.first + 1 && !sort.key_limit;
    // A single row has all of a GPU for its few passes, and a CPU is better at radix passes than at searching.
    bool merges = has_one_axis && p->options.on_gpu && sort.axes.first > 0;
    int64_t most_counted = merges ? LONGEST_COUNTED_ROW : 4 * LONGEST_COUNTED_ROW;
    if (has_one_axis && rows_are_at_most(&s, most_counted)) {
        sort_by_counting(&s);
        return;
    }
    for (int64_t longest = 2 * most_counted; merges && longest <= LONGEST_MERGED_ROW; longest *= 2) {
        if (!rows_are_at_most(&s, longest)) continue;
        sort_by_merging(&s, longest);
        return;
    }
    sort_by_radix(&s);
}

// The plan's graph gets nodes of its own here, which later passes are free to change.
void expand_sorts(Planner *p) {
    Graph *graph = p->graph;
    NodeVec originals = graph->nodes;
    graph->nodes = (NodeVec){0};
    EACH (node, originals) {
        if (node->kind == NODE_SORT && node->sort.is_partial)
            expand_first(p, node);
        else if (node->kind == NODE_SORT)
            expand_sort(p, node);
        else
            add_node_with_its_fields(p, *node);
    }
}
