// Plans a sort that keeps only the first K of each row, in one of three ways:
//
//     a shortlist     if K is small. The node stays, and gets a kernel that reads each row once
//     a whole sort    if rows are short, or K is a good part of them; a map then cuts the rows
//     a selection     otherwise, and if only the device knows K
//
// A selection is by radix (Alabi and others, 2012). It finds each row's Kth key a byte at a time, from the highest:
//
//     scatter    counts the next digit of the keys that begin as the Kth is known to
//     scan       finds the digit at which those counts reach the number that is still wanted
//
// One more scan then keeps all keys below the Kth, and as many equal ones as are still wanted. They stay in their
// order, so a sort of just those is stable.
#include "plan/sorts.h"

#include "support/basics.h"

enum {
    LONGEST_ROW_BELOW_A_WARP = 32,
    LEAST_THINNING = 4, // at which a selection saves more than it costs
};

typedef struct {
    Planner *p;
    const Node *node;
    int axis;
    Shape rows, kept; // the axes before the last, and the shape of the node's fields

    // Of a selection:
    int elements; // the first of the fields that hold them
    int key_bytes;
    int found; // after a pass: the field of each row's digits so far; the next has how many of those keys are wanted
} Cutter;

static Scalar type_of(const Cutter *c, int field) {
    return c->p->graph->fields.items[field].type;
}

static Node *add_node(const Cutter *c, NodeKind kind, const Shape *domain, const Function *body) {
    Node node = node_like(c->node, kind, body);
    node.domain = *domain;
    node.hints = (LaunchHints){0};
    node.stored = false;
    int number = graph_add_node(c->p->arena, c->p->graph, node);
    return &c->p->graph->nodes.items[number];
}

static int add_field(const Cutter *c, Scalar type, const Shape *shape, const char *role) {
    int field = graph_add_field(c->p->arena, c->p->graph, type, shape);
    c->p->graph->fields.items[field].role = role;
    return field;
}

// Gives the newest node fields of the same types as the sort's, and returns the first.
static int add_element_fields(const Cutter *c, const Shape *shape, const char *role) {
    int first = c->p->graph->fields.count;
    for (int i = 0; i < c->node->field_count; i++) add_field(c, type_of(c, c->node->first_field + i), shape, role);
    return first;
}

static Inst *load_element(const Cutter *c, Builder *b, int first_field, int leaf, Inst *offset) {
    return ir_load(b, type_of(c, first_field + leaf), first_field + leaf, offset);
}

// In a domain with the node's rows.
static Inst *row_number(const Cutter *c, Builder *b) {
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < c->rows.rank; axis++) indices[axis] = ir_domain_index(b, &c->rows, axis);
    return ir_flatten(b, &c->rows, indices);
}

// A node over the kept part of the rows, that has the sort's fields and yields the elements at `offset` in others.
static Node reader_of(const Cutter *c, NodeKind kind, Builder *b, int first_field, Inst *offset) {
    for (int i = 0; i < c->node->field_count; i++) ir_result(b, load_element(c, b, first_field, i, offset));
    Node node = node_like(c->node, kind, b->function);
    node.domain = c->kept;
    node.first_field = c->node->first_field;
    node.field_count = c->node->field_count;
    return node;
}

static SortNode without_first(SortNode sort) {
    sort.is_partial = false;
    return sort;
}

// --- A shortlist, and a whole sort

static void plan_shortlist(const Cutter *c) {
    Node node = *c->node;
    Builder *b = ir_begin(c->p->arena);
    Inst *key = ir_input(b, IR_ARGUMENT, type_of(c, node.first_field + node.sort.key), 0);
    ir_result(b, key_in_order(b, &node.sort, key));
    node.sort.order = b->function;
    add_node_with_its_fields(c->p, node);
}

static void sort_and_cut(const Cutter *c) {
    Graph *graph = c->p->graph;
    add_node(c, NODE_SORT, &c->node->domain, c->node->body)->sort = without_first(c->node->sort);
    int sorted = add_element_fields(c, &c->node->domain, "sorted");
    Node whole = graph->nodes.items[--graph->nodes.count];
    expand_sort(c->p, &whole);

    Builder *b = ir_begin(c->p->arena);
    Inst *length = ir_dim(b, c->node->domain.dims[c->axis]);
    Inst *column = ir_subscript(b, ir_domain_index(b, &c->kept, c->axis), length);
    Inst *offset = ir_ternary(b, IR_OFFSET, row_number(c, b), length, column);
    add_node_with_its_fields(c->p, reader_of(c, NODE_MAP, b, sorted, offset));
}

// --- A selection

// The bytes of the current element's key that count, from the highest down to that of `pass`.
static Inst *leading_digits(const Cutter *c, Builder *b, int pass) {
    Inst *key = load_element(c, b, c->elements, c->node->sort.key, ir_position(b));
    Scalar type = c->key_bytes > 4 ? U64 : U32;
    Inst *bits = ir_cast(b, type, key_in_order(b, &c->node->sort, key));
    Inst *mask = ir_const(
        b, type, (Number){.u = c->key_bytes < 8 ? (UINT64_C(1) << RADIX_BITS * c->key_bytes) - 1 : UINT64_MAX});
    Inst *shift = ir_int(b, type, (int64_t)RADIX_BITS * (c->key_bytes - 1 - pass));
    return ir_binary(b, IR_SHR, ir_binary(b, IR_AND, bits, mask), shift);
}

// What the passes before have found for the current row.
typedef struct {
    Inst *digits, *wanted;
} Found;

static Found found_so_far(const Cutter *c, Builder *b, int passes) {
    Scalar type = c->key_bytes > 4 ? U64 : U32;
    if (!passes) return (Found){ir_int(b, type, 0), ir_dim(b, c->kept.dims[c->axis])};
    Inst *row = row_number(c, b);
    return (Found){ir_load(b, type, c->found, row), ir_load(b, I64, c->found + 1, row)};
}

// Returns the field of the counts.
static int count_digits(const Cutter *c, int pass, const Shape *table) {
    Builder *b = ir_begin(c->p->arena);
    Inst *digits = leading_digits(c, b, pass);
    Inst *earlier = ir_binary(b, IR_SHR, digits, ir_int(b, digits->type, RADIX_BITS));
    Inst *digit = ir_cast(b, I64, ir_binary(b, IR_AND, digits, ir_int(b, digits->type, RADIX - 1)));
    Inst *bin = ir_ternary(b, IR_OFFSET, row_number(c, b), ir_int(b, I64, RADIX), digit);
    Inst *counts = ir_binary(b, IR_EQ, earlier, found_so_far(c, b, pass).digits);
    ir_result(b, ir_select(b, counts, bin, ir_int(b, I64, -1)));
    ir_result(b, ir_int(b, I64, 1));
    add_node(c, NODE_SCATTER, &c->node->domain, b->function)->scatter.fold = fold_of_counts(c->p->arena, false);
    int field = add_field(c, I64, table, NULL); // with a role, fusion would compute a costly key anew for each pass
    c->p->graph->fields.items[field].zeroed = true;
    return field;
}

// Adds a scan along the rows of `domain`, whose body has called sums_before with the same fold.
static void add_scan(const Cutter *c, const Shape *domain, const Builder *b, const Fold *sums) {
    Node *scan = add_node(c, NODE_SCAN, domain, ir_optimize(c->p->arena, b->function, MAX_ELEMENTS));
    scan->scan = (ScanNode){c->axis ? fold_with_restarts(c->p->arena, sums) : sums, .axes = c->node->sort.axes};
}

static Inst **sums_before(const Cutter *c, const Shape *domain, Builder *b, const Fold *sums, Inst *const *operands) {
    Inst *starts_row = ir_binary(b, IR_EQ, ir_domain_index(b, domain, c->axis), ir_int(b, I64, 0));
    return scan_segments(b, sums, operands, c->axis ? starts_row : NULL, true, 0);
}

static void choose_digit(Cutter *c, int pass, const Shape *table, int counts) {
    Builder *b = ir_begin(c->p->arena);
    const Fold *sums = fold_of_counts(c->p->arena, false);
    int first_field = c->p->graph->fields.count;
    Inst *count = ir_load(b, I64, counts, ir_position(b));
    Inst *before = sums_before(c, table, b, sums, &count)[0];
    Found found = found_so_far(c, b, pass);
    Inst *wanted = ir_binary(b, IR_SUB, found.wanted, before);
    Inst *is_reached = ir_binary(b, IR_LE, wanted, count);
    Conditional when =
        ir_open_when(b, ir_binary(b, IR_AND, ir_binary(b, IR_LT, ir_int(b, I64, 0), wanted), is_reached));
    Scalar type = found.digits->type;
    Inst *earlier = ir_binary(b, IR_SHL, found.digits, ir_int(b, type, RADIX_BITS));
    Inst *digit = ir_cast(b, type, ir_domain_index(b, table, c->axis));
    ir_store(b, first_field, row_number(c, b), ir_binary(b, IR_OR, earlier, digit));
    ir_store(b, first_field + 1, row_number(c, b), wanted);
    ir_close_when(b, when);

    add_scan(c, table, b, sums);
    c->found = add_field(c, type, &c->rows, arena_format(b->arena, "digits after pass %d", pass + 1));
    add_field(c, I64, &c->rows, arena_format(b->arena, "wanted after pass %d", pass + 1));
    // No digit is chosen where K is 0.
    for (int i = 0; i < 2; i++) c->p->graph->fields.items[c->found + i].zeroed = true;
}

// Returns the first of the fields that get them.
static int keep_survivors(const Cutter *c) {
    const Shape *domain = &c->node->domain;
    Scalar count_type = premise(c->p, domain, c->axis, c->axis + 1, 0, INT32_MAX) ? I32 : I64;
    const Fold *sums = fold_of_atomics(c->p->arena, (Scalar[]){count_type, count_type}, (Op[]){IR_ADD, IR_ADD}, 2);
    int first_field = c->p->graph->fields.count;
    Builder *b = ir_begin(c->p->arena);
    Found kth = found_so_far(c, b, c->key_bytes);
    Inst *key = leading_digits(c, b, c->key_bytes - 1);
    Inst *is_below = ir_binary(b, IR_LT, key, kth.digits);
    Inst *is_equal = ir_binary(b, IR_EQ, key, kth.digits);
    Inst *ones[] = {ir_cast(b, count_type, is_below), ir_cast(b, count_type, is_equal)};
    Inst **before = sums_before(c, domain, b, sums, ones);
    Inst *equals_before = ir_cast(b, I64, before[1]);
    Inst *is_wanted = ir_binary(b, IR_AND, is_equal, ir_binary(b, IR_LT, equals_before, kth.wanted));

    Conditional when = ir_open_when(b, ir_binary(b, IR_OR, is_below, is_wanted));
    Inst *length = ir_dim(b, c->kept.dims[c->axis]);
    Inst *column = ir_binary(b, IR_ADD, ir_cast(b, I64, before[0]), ir_binary(b, IR_MIN, equals_before, kth.wanted));
    Inst *offset = ir_ternary(b, IR_OFFSET, row_number(c, b), length, ir_subscript(b, column, length));
    for (int i = 0; i < c->node->field_count; i++)
        ir_store(b, first_field + i, offset, load_element(c, b, c->elements, i, ir_position(b)));
    ir_close_when(b, when);
    add_scan(c, domain, b, sums);
    return add_element_fields(c, &c->kept, "survivors");
}

static void select_and_sort(Cutter *c) {
    Shape table = c->rows;
    table.dims[table.rank++] = dim_constant(RADIX);
    c->key_bytes = count_key_bytes(c->p, c->node);
    add_node(c, NODE_MAP, &c->node->domain, c->node->body);
    c->elements = add_element_fields(c, &c->node->domain, "unselected");
    for (int pass = 0; pass < c->key_bytes; pass++) choose_digit(c, pass, &table, count_digits(c, pass, &table));
    int survivors = keep_survivors(c);

    Builder *b = ir_begin(c->p->arena);
    Node sort = reader_of(c, NODE_SORT, b, survivors, ir_position(b));
    sort.sort = without_first(c->node->sort);
    expand_sort(c->p, &sort);
}

// --- The choice

static bool rows_are_at_most(const Cutter *c, const Shape *shape, int64_t length) {
    return premise(c->p, shape, c->axis, c->axis + 1, 0, length);
}

// On a GPU, all but the shortest lists take a warp each.
static bool suits_shortlist(const Cutter *c) {
    const Shape *domain = &c->node->domain;
    if (!rows_are_at_most(c, &c->kept, LONGEST_SHORTLIST) && !rows_are_at_most(c, domain, LONGEST_SHORTLIST))
        return false;
    if (!c->p->options.on_gpu || rows_are_at_most(c, &c->kept, LONGEST_LIST_OF_A_THREAD)) return true;
    return !premise(c->p, domain, c->axis, c->axis + 1, 1, LONGEST_ROW_BELOW_A_WARP);
}

static bool suits_whole_sort(const Cutter *c) {
    Shape thinning = {1, {c->node->sort.thinning}};
    return rows_are_at_most(c, &c->node->domain, LONGEST_MERGED_ROW) ||
           premise(c->p, &thinning, 0, 1, 0, LEAST_THINNING - 1);
}

void expand_first(Planner *p, const Node *node) {
    int axis = node->sort.axes.first;
    Cutter c = {p, node, axis, shape_slice(&node->domain, 0, axis),
                .kept = p->graph->fields.items[node->first_field].shape};
    if (suits_shortlist(&c))
        plan_shortlist(&c);
    else if (suits_whole_sort(&c))
        sort_and_cut(&c);
    else
        select_and_sort(&c);
}
