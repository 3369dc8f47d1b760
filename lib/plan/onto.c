// A scatter onto an array comes as a scatter into fresh bins, and a map that finishes each bin from the array's cell.
// That is as good as any way if there are about as many values as cells. Otherwise the pair becomes an update in place,
// whose cost grows with the values alone. The first of these that suits is taken:
//
//     stores     `set`: each value is stored in its cell
//     atomics    the cells themselves are words that the fold's atomics work on
//     pairs      few values: each position folds all that have its bin, and the last of them finishes the cell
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
    FEW_CELLS = 1024,
    CELLS_FOR_A_VALUE = 16, // at most, if all cells are to be finished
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

static bool has_at_most(Planner *p, const Shape *shape, int64_t most) {
    return premise(p, shape, 0, shape->rank, 0, most);
}

// A premise compares with a constant, so the cells are counted up to a power of four.
static bool values_fill_cells(const Expander *x, int64_t most_cells) {
    const Shape *values = &x->scatter->domain;
    const Shape *cells = &x->finish->domain;
    if (has_at_most(x->p, cells, FEW_CELLS)) return true;
    for (int64_t count = INT64_C(4) * FEW_CELLS; count <= most_cells; count *= 4)
        if (has_at_most(x->p, cells, count))
            return premise(x->p, values, 0, values->rank, count / CELLS_FOR_A_VALUE, MAX_ELEMENTS);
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

static Inst **load_scalars(const Expander *x, Builder *b, int first, Inst *offset) {
    Inst **scalars = NEW_ARRAY(b->arena, Inst *, x->fold->count);
    for (int i = 0; i < x->fold->count; i++) scalars[i] = ir_load(b, x->fold->types[i], first + i, offset);
    return scalars;
}

// The finishing map at one cell, with that bin's fold at hand.
typedef struct {
    const Node *scatter;
    Inst *const *scalars;
    Inst *offset;
    Inst *indices[MAX_RANK];
} Cell;

static Inst *at_cell(void *context, UNUSED Builder *b, const Inst *old, UNUSED Inst **args) {
    const Cell *cell = context;
    if (old->op == IR_POSITION) return cell->offset;
    if (old->op == IR_INDEX) return cell->indices[old->index];
    int scalar = old->index - cell->scatter->first_field;
    return old->op == IR_LOAD && scalar >= 0 && scalar < cell->scatter->field_count ? cell->scalars[scalar] : NULL;
}

static Inst *offset_of(const Expander *x, Builder *b, Inst *bin) {
    return ir_ternary(b, IR_BOUNDED, bin, ir_int(b, I64, 0), ir_element_count(b, &x->finish->domain));
}

static void store_cell(const Expander *x, Builder *b, Inst *offset, Inst *const *leaves) {
    for (int i = 0; i < x->finish->field_count; i++) ir_store(b, x->finish->first_field + i, offset, leaves[i]);
}

static void finish_cell(const Expander *x, Builder *b, Inst *bin, Inst *const *scalars) {
    Cell cell = {x->scatter, scalars, offset_of(x, b, bin), {0}};
    indices_at(b, &x->finish->domain, cell.offset, cell.indices);
    store_cell(x, b, cell.offset, ir_inline(b, x->finish->body, NULL, at_cell, &cell));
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

// Gives the fold of the values whose bin is `bin`, and after its scalars the position of the last of them.
static Inst **fold_sharers(const Expander *x, Builder *b, int values, Inst *bin) {
    int count = x->fold->count;
    Inst *zero = ir_int(b, I64, 0);
    Inst *positions = ir_element_count(b, &x->scatter->domain);
    Inst **identity = fold_identity(b, x->fold);
    InstVec firsts = {0};
    for (int i = 0; i < count + 2; i++) PUSH(b->arena, firsts, i < count ? identity[i] : zero);

    Inst *scope = ir_open_scope(b);
    Inst *loop = ir_open_loop(b, firsts);
    Inst *const *phis = loop->phis.items;
    Inst *other = ir_ternary(b, IR_BOUNDED, phis[count + 1], zero, positions);
    Inst *shares = ir_binary(b, IR_EQ, ir_load(b, I64, values, other), bin);
    Inst **scalars = load_scalars(x, b, values + 1, other);
    Inst **operands = NEW_ARRAY(b->arena, Inst *, 2 * count);
    for (int i = 0; i < count; i++) {
        operands[i] = phis[i];
        operands[count + i] = ir_select(b, shares, scalars[i], identity[i]);
    }
    Inst **next = NEW_ARRAY(b->arena, Inst *, count + 2);
    memcpy(next, ir_inline(b, x->fold->combine, operands, NULL, NULL), (size_t)count * sizeof *next);
    next[count] = ir_select(b, shares, other, phis[count]);
    next[count + 1] = ir_binary(b, IR_ADD, other, ir_int(b, I64, 1));
    Inst *done = ir_open_if(b, ir_binary(b, IR_EQ, next[count + 1], positions));
    ir_jump(b, scope, next, count + 1);
    ir_close(b, done);
    ir_jump(b, loop, next, count + 2);
    ir_close(b, loop);
    ir_close(b, scope);
    return scope->phis.items;
}

static void fold_in_pairs(const Expander *x) {
    int values = add_values(x);
    Builder *b = ir_begin(x->p->arena);
    Inst *bin = load_here(x->p, b, values);
    Inst **scalars = fold_sharers(x, b, values, bin);
    Inst *is_last = ir_binary(b, IR_EQ, scalars[x->fold->count], ir_position(b));
    Conditional when = ir_open_when(b, ir_binary(b, IR_AND, is_last, is_real(b, bin)));
    finish_cell(x, b, bin, scalars);
    ir_close_when(b, when);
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
    Inst **scalars = load_scalars(x, b, folds.keys + 1, ir_position(b));
    Conditional when = ir_open_when(b, is_real(b, bin));
    finish_cell(x, b, bin, scalars);
    ir_close_when(b, when);
    Node node = node_like(x->finish, NODE_MAP, b->function);
    node.domain = folds.shape;
    add_update(x, node);
}

typedef enum { WAY_OF_BINS, WAY_OF_STORES, WAY_OF_ATOMICS, WAY_OF_PAIRS, WAY_OF_HASHING, WAY_OF_SORTING } Way;

// A cooperative kernel keeps a single cell in registers, where only a map of that cell can write it.
static Way choose_way(const Expander *x) {
    if (field_is_single(x->p->graph, x->finish->first_field)) return WAY_OF_BINS;
    if (x->onto->stored) return WAY_OF_STORES;
    bool is_few = has_at_most(x->p, &x->scatter->domain, x->p->options.on_gpu ? FEW_ON_GPU : FEW_ON_CPU);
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
