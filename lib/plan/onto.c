// A scatter onto an array comes as a scatter into fresh bins, and a map that finishes each bin from the array's cell.
// That is as good as any way if there are about as many values as cells. Otherwise the pair becomes an update in place,
// whose cost grows with the values alone. The first of these that suits is taken:
//
//     stores     `set`: each value is stored in its cell
//     atomics    the cells themselves are words that the fold's atomics work on
//     pairs      few values: each position looks through all, and the last with a bin folds them and finishes the cell
//     hashing    atomics into a table, twice as long as there are values; a map then finishes a cell for each key
//     sorting    any other fold: as in scatters.c, and then that same map
//
// So each cell is finished once, and a sum of f32s still runs in f64.
#include "plan/scatters.h"

#include "scalar/access.h"
#include "support/basics.h"

enum {
    FEW_ON_GPU = 256, // values, for which all pairs take less time than the launches of another way
    FEW_ON_CPU = 32,
    FEW_TO_REPEAT = 64, // values, whose bins each position would sooner compute again than wait for another kernel
    REPEATED_COST = 32, // of such a bin
    FEW_CELLS = 1024,
    CELLS_FOR_A_VALUE = 32, // at most, if all cells are to be finished
    // With more cells than this, no form has private bins, which are all that fresh bins gain over atomics on the
    // cells.
    MOST_PRIVATE_CELLS = 1 << 20,
};

typedef struct {
    Planner *p;
    const Node *scatter, *finish;
    const Fold *fold;
    const Onto *onto;
} Expander;

// --- Choosing

// A premise compares with a constant, so the cells are counted up to a power of four.
static bool values_fill_cells(const Expander *x, int64_t most_cells) {
    const Shape *values = &x->scatter->domain;
    const Shape *cells = &x->finish->domain;
    if (premise_of_count(x->p, cells, 0, FEW_CELLS)) return true;
    for (int64_t count = INT64_C(4) * FEW_CELLS; count <= most_cells; count *= 4)
        if (premise_of_count(x->p, cells, 0, count))
            return premise_of_count(x->p, values, count / CELLS_FOR_A_VALUE, MAX_ELEMENTS);
    return false;
}

// --- Nodes

// Gives the finishing map's fields to a node that updates the array.
static void add_update(const Expander *x, Node node) {
    Planner *p = x->p;
    node.first_field = x->finish->first_field;
    node.field_count = x->finish->field_count;
    node.stored = x->finish->stored;
    for (int i = 0; i < node.field_count; i++)
        p->graph->fields.items[node.first_field + i].updates = x->onto->fields[i];
    add_node_with_its_fields(p, node);
}

// The bins and the operands, as a map of their own. Fusion stores that first if it reads the array. Gives its first
// field.
static int add_values(const Expander *x) {
    Graph *graph = x->p->graph;
    const Node *scatter = x->scatter;
    int first = graph->fields.count;
    Node values = node_like(scatter, NODE_MAP, scatter->body);
    values.hints = (LaunchHints){0};
    graph_add_node(x->p->arena, graph, values);
    EACH (result, scatter->body->results) {
        int field = graph_add_field(x->p->arena, graph, (*result)->type, &scatter->domain);
        graph->fields.items[field].role = field == first ? "cells" : "values";
    }
    return first;
}

// A node's body at one offset in its domain. In the finishing map, the bin's fold is at hand.
typedef struct {
    const Node *scatter;
    Inst *const *scalars;
    Inst *offset;
    Inst *indices[MAX_RANK];
} Inlining;

static Inst *move_to_offset(void *context, UNUSED Builder *b, const Inst *old, UNUSED Inst **args) {
    const Inlining *at = context;
    if (old->op == IR_POSITION) return at->offset;
    if (old->op == IR_INDEX) return at->indices[old->index];
    int scalar = old->index - at->scatter->first_field;
    return old->op == IR_LOAD && scalar >= 0 && scalar < at->scatter->field_count ? at->scalars[scalar] : NULL;
}

static Inst **inline_at(const Expander *x, Builder *b, const Node *node, Inst *offset, Inst *const *scalars) {
    Inlining at = {x->scatter, scalars, offset, {0}};
    indices_at(b, &node->domain, offset, at.indices);
    return ir_inline(b, node->body, NULL, move_to_offset, &at);
}

static Inst *offset_of(const Expander *x, Builder *b, Inst *bin) {
    return ir_ternary(b, IR_BOUNDED, bin, ir_int(b, I64, 0), ir_element_count(b, &x->finish->domain));
}

static void store_cell(const Expander *x, Builder *b, Inst *offset, Inst *const *leaves) {
    for (int i = 0; i < x->finish->field_count; i++) ir_store(b, x->finish->first_field + i, offset, leaves[i]);
}

static void finish_cell(const Expander *x, Builder *b, Inst *bin, Inst *const *scalars) {
    Inst *offset = offset_of(x, b, bin);
    store_cell(x, b, offset, inline_at(x, b, x->finish, offset, scalars));
}

static Inst *is_real(Builder *b, Inst *bin) {
    return ir_binary(b, IR_NE, bin, ir_int(b, I64, -1));
}

// --- The ways

// The scalars of `set` are each field's leaves, and after them its flag.
static void store_values(const Expander *x) {
    int values = add_values(x);
    Builder *b = ir_begin(x->p->arena);
    Inst *bin = load_here(x->p, b, values);
    Inst **leaves = NEW_ARRAY(b->arena, Inst *, x->finish->field_count);
    for (int i = 0; i < x->finish->field_count; i++) leaves[i] = load_here(x->p, b, values + 1 + x->onto->stored[i]);
    Conditional when = ir_open_when(b, is_real(b, bin));
    store_cell(x, b, offset_of(x, b, bin), leaves);
    ir_close_when(b, when);
    add_update(x, node_like(x->scatter, NODE_MAP, b->function));
}

static void add_atomically(const Expander *x) {
    int values = add_values(x);
    Builder *b = ir_begin(x->p->arena);
    for (int i = 0; i <= x->fold->count; i++) ir_result(b, load_here(x->p, b, values + i));
    Node node = node_like(x->scatter, NODE_SCATTER, b->function);
    node.scatter.fold = x->fold;
    add_update(x, node);
}

// Each position's search for the others that have its bin.
typedef struct {
    const Expander *x;
    Builder *b;
    int values; // the first of their fields, or NO_FIELD if they are computed wherever they are needed
    Inst *bin;
} Search;

// The bin, and then the operands.
static Inst **value_at(const Search *s, Inst *position) {
    const Expander *x = s->x;
    if (s->values == NO_FIELD) return inline_at(x, s->b, x->scatter, position, NULL);
    Inst **value = NEW_ARRAY(s->b->arena, Inst *, 1 + x->fold->count);
    for (int i = 0; i <= x->fold->count; i++)
        value[i] = ir_load(s->b, i ? x->fold->types[i - 1] : I64, s->values + i, position);
    return value;
}

typedef Inst **(*Visit)(const Search *s, Inst *other, Inst *const *state);

// A loop over all positions, which carries a state and gives its last.
static Inst **visit_positions(const Search *s, Visit visit, Inst *const *first, int count) {
    Builder *b = s->b;
    Inst *zero = ir_int(b, I64, 0);
    Inst *end = ir_element_count(b, &s->x->scatter->domain);
    InstVec carried = {0};
    for (int i = 0; i < count; i++) PUSH(b->arena, carried, first[i]);
    PUSH(b->arena, carried, zero);
    Inst *scope = ir_open_scope(b);
    Inst *loop = ir_open_loop(b, carried);
    Inst *other = ir_ternary(b, IR_BOUNDED, loop->phis.items[count], zero, end);
    Inst **state = visit(s, other, loop->phis.items);
    for (int i = 0; i < count; i++) carried.items[i] = state[i];
    carried.items[count] = ir_binary(b, IR_ADD, other, ir_int(b, I64, 1));
    Inst *done = ir_open_if(b, ir_binary(b, IR_EQ, carried.items[count], end));
    ir_jump(b, scope, carried.items, count);
    ir_close(b, done);
    ir_jump(b, loop, carried.items, count + 1);
    ir_close(b, loop);
    ir_close(b, scope);
    return scope->phis.items;
}

// The state is the first position with the bin, and the last. With no branch, many loads can be in flight at once.
static Inst **note_sharer(const Search *s, Inst *other, Inst *const *state) {
    Builder *b = s->b;
    Inst *shares = ir_binary(b, IR_EQ, value_at(s, other)[0], s->bin);
    Inst *sharer = ir_select(b, shares, ir_cast(b, I32, other), state[0]);
    Inst *ends[] = {ir_binary(b, IR_MIN, state[0], sharer), ir_binary(b, IR_MAX, state[1], sharer)};
    return CLONE(b->arena, Inst *, ends, COUNT_OF(ends));
}

static Inst **fold_sharer(const Search *s, Inst *other, Inst *const *total) {
    Builder *b = s->b;
    const Fold *fold = s->x->fold;
    Inst *scope = ir_open_scope(b);
    Inst *shares = ir_open_if(b, ir_binary(b, IR_EQ, value_at(s, other)[0], s->bin));
    Inst **value = value_at(s, other);
    InstVec operands = {0};
    for (int i = 0; i < 2 * fold->count; i++)
        PUSH(b->arena, operands, i < fold->count ? total[i] : value[1 + i - fold->count]);
    ir_jump(b, scope, ir_inline(b, fold->combine, operands.items, NULL, NULL), fold->count);
    ir_close(b, shares);
    ir_jump(b, scope, total, fold->count);
    ir_close(b, scope);
    return scope->phis.items;
}

static bool bins_are_worth_repeating(const Expander *x) {
    if (x->onto->values_read_it || !premise_of_count(x->p, &x->scatter->domain, 0, FEW_TO_REPEAT)) return false;
    Function bins_alone = *x->scatter->body;
    bins_alone.results.count = 1;
    return ir_cost(ir_optimize(x->p->arena, &bins_alone, MAX_ELEMENTS)) <= REPEATED_COST;
}

static void fold_in_pairs(const Expander *x) {
    Builder *b = ir_begin(x->p->arena);
    Search s = {x, b, .values = bins_are_worth_repeating(x) ? NO_FIELD : add_values(x)};
    Inst **own = value_at(&s, ir_position(b));
    Inst *here = ir_cast(b, I32, ir_position(b));
    s.bin = own[0];
    Inst **ends = visit_positions(&s, note_sharer, (Inst *[]){here, here}, 2);
    Conditional is_last = ir_open_when(b, ir_binary(b, IR_AND, ir_binary(b, IR_EQ, ends[1], here), is_real(b, s.bin)));

    Inst *folded = ir_open_scope(b);
    Inst *is_alone = ir_open_if(b, ir_binary(b, IR_EQ, ends[0], here));
    ir_jump(b, folded, own + 1, x->fold->count);
    ir_close(b, is_alone);
    ir_jump(b, folded, visit_positions(&s, fold_sharer, fold_identity(b, x->fold), x->fold->count), x->fold->count);
    ir_close(b, folded);

    finish_cell(x, b, s.bin, folded->phis.items);
    ir_close_when(b, is_last);
    add_update(x, node_like(x->scatter, NODE_MAP, b->function));
}

static KeyedFolds fold_by_hashing(const Expander *x) {
    Graph *graph = x->p->graph;
    KeyedFolds table = {{1, {x->onto->slot_count}}, graph->fields.count};
    Node node = node_like(x->scatter, NODE_SCATTER, x->scatter->body);
    node.scatter.fold = x->fold;
    graph_add_node(x->p->arena, graph, node);
    for (int i = -1; i < x->fold->count; i++) {
        int field = graph_add_field(x->p->arena, graph, i < 0 ? U64 : x->fold->types[i], &table.shape);
        graph->fields.items[field].zeroed = true;
        graph->fields.items[field].role = i < 0 ? "hashed cells" : "hashed folds";
    }
    return table;
}

static void finish_keyed_cells(const Expander *x, KeyedFolds folds) {
    Builder *b = ir_begin(x->p->arena);
    Inst *bin = ir_binary(b, IR_SUB, ir_cast(b, I64, load_here(x->p, b, folds.keys)), ir_int(b, I64, 1));
    Inst **scalars = NEW_ARRAY(b->arena, Inst *, x->fold->count);
    for (int i = 0; i < x->fold->count; i++) scalars[i] = load_here(x->p, b, folds.keys + 1 + i);
    Conditional when = ir_open_when(b, is_real(b, bin));
    finish_cell(x, b, bin, scalars);
    ir_close_when(b, when);
    Node node = node_like(x->finish, NODE_MAP, b->function);
    node.domain = folds.shape;
    add_update(x, node);
}

typedef enum { WAY_OF_BINS, WAY_OF_STORES, WAY_OF_ATOMICS, WAY_OF_PAIRS, WAY_OF_HASHING, WAY_OF_SORTING } Way;

// An array of nils has no field to update. A cooperative kernel keeps a single cell in registers, where only a map of
// that cell can write it.
static Way choose_way(const Expander *x) {
    if (!x->finish->field_count || field_is_single(x->p->graph, x->finish->first_field)) return WAY_OF_BINS;
    if (x->onto->stored) return WAY_OF_STORES;
    bool is_few = premise_of_count(x->p, &x->scatter->domain, 0, x->p->options.on_gpu ? FEW_ON_GPU : FEW_ON_CPU);
    if (x->onto->cells_are_words)
        return is_few || !values_fill_cells(x, MOST_PRIVATE_CELLS) ? WAY_OF_ATOMICS : WAY_OF_BINS;
    if (is_few) return WAY_OF_PAIRS;
    if (values_fill_cells(x, MAX_ELEMENTS)) return WAY_OF_BINS;
    return x->fold->atomics ? WAY_OF_HASHING : WAY_OF_SORTING;
}

bool expand_scatter_onto(Planner *p, const Node *scatter, const Node *finish) {
    Expander x = {p, scatter, finish, scatter->scatter.fold, scatter->scatter.onto};
    Way way = choose_way(&x);
    if (way == WAY_OF_BINS) return false;
    add_node_with_its_fields(p, *scatter); // which nothing reads any more
    switch (way) {
    case WAY_OF_STORES: store_values(&x); break;
    case WAY_OF_ATOMICS: add_atomically(&x); break;
    case WAY_OF_PAIRS: fold_in_pairs(&x); break;
    default: finish_keyed_cells(&x, way == WAY_OF_HASHING ? fold_by_hashing(&x) : fold_by_sorting(p, scatter));
    }
    return true;
}
