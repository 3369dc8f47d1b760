// Copies a node's functions into a routine.
//
// In a slab, a value that locates a row has two forms. The block sees the one that counts from the start of the array,
// and a local load takes its twin, which counts from the slab's origin.
#include "plan/split/splitter.h"

#include "scalar/access.h"

typedef struct {
    Cloner *c;
    const Node *node;
    Inst **twins; // by the id of the original; NULL outside a slab
    CopyKind kind;
    int carry;
} Slicer;

static Inst *slab_value(const Slicer *k, Builder *b, SlabSymbol which) {
    return ir_dim(b, slab_size(k->c->s, which));
}

static Inst *local_row(const Slicer *k, Builder *b) {
    return ir_index(b, node_leading_axis(k->node), slab_value(k, b, SLAB_ROWS));
}

// How far the row is from its twin. A slab that wraps is shorter than the array.
static Inst *displacement(const Slicer *k, Builder *b) {
    Inst *origin = slab_value(k, b, SLAB_ORIGIN);
    Inst *rows = ir_dim(b, rows_of(k->node));
    if (!k->c->phase->wraps) return origin;
    Inst *before_the_end = ir_binary(b, IR_LT, local_row(k, b), ir_binary(b, IR_SUB, rows, origin));
    return ir_select(b, before_the_end, origin, ir_binary(b, IR_SUB, origin, rows));
}

static Inst *displaced(Builder *b, Inst *twin, Inst *by, Inst *end) {
    return ir_ternary(b, IR_BOUNDED, ir_binary(b, IR_ADD, twin, by), ir_int(b, I64, 0), end);
}

static Inst *rewrite_location(Slicer *k, Builder *b, const Inst *old, Inst **args) {
    const Shape *domain = &k->node->domain;
    Inst **twin = &k->twins[old->id];
    if (old->op == IR_INDEX && old->index == node_leading_axis(k->node))
        return displaced(b, *twin = local_row(k, b), displacement(k, b), args[0]);
    if (old->op == IR_POSITION) {
        Shape row = row_of(domain);
        Inst *by = ir_binary(b, IR_MUL, displacement(k, b), ir_element_count(b, &row));
        return displaced(b, *twin = ir_position(b), by, ir_element_count(b, domain));
    }
    if (old->op == IR_SELECT && old->args[1]->op == IR_OFFSET && k->twins[old->args[1]->id])
        *twin = ir_select(b, args[0], k->twins[old->args[1]->id], args[2]);
    if (old->op != IR_OFFSET || !k->twins[old->args[0]->id]) return NULL;
    *twin = ir_ternary(b, IR_OFFSET, k->twins[old->args[0]->id], args[1], args[2]);
    // It is no longer an offset in any array of the routine, so it may not be taken to be as small as those.
    return ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, args[0], args[1]), args[2]);
}

static Inst *offset_in_band(Builder *b, const Port *band, Inst *offset) {
    Access access = access_of(b, NULL, offset);
    Inst *row = ir_binary(b, IR_SUB, access.subscripts[0], ir_dim(b, dim_symbol(band->band.first)));
    Inst *local = ir_subscript(b, row, ir_dim(b, dim_symbol(band->band.count)));
    for (int axis = 1; axis < access.rank; axis++)
        local = ir_ternary(b, IR_OFFSET, local, access.sizes[axis], access.subscripts[axis]);
    for (; offset_is_guarded(offset); offset = offset->args[1]) local = ir_offset_if(b, offset->args[0], local);
    return local;
}

static Inst *rewrite_load(const Slicer *k, Builder *b, const Inst *old, Inst *offset) {
    int number = k->node ? placement_of(k->c->s, k->node)->band_of[old->id] : NO_BAND;
    const Port *band = routine_band(k->c, k->node, number, k->twins != NULL);
    if (band) return ir_load(b, old->type, band->inner, offset_in_band(b, band, offset));
    Shape row;
    bool local = k->twins && offset_is_local(k->node, old->args[0], &row);
    return ir_load(b, old->type, routine_field(k->c, old->index, local ? &row : NULL),
                   local ? k->twins[old->args[0]->id] : offset);
}

static Inst *with_field(Builder *b, const Inst *old, Inst **args, int field) {
    Inst model = *old;
    model.index = field;
    return ir_remake(b, &model, args);
}

// A slab's count of what it selects is a fold of its own.
static Inst *rewrite_store(const Slicer *k, Builder *b, const Inst *old, Inst **args) {
    int which = old->index - k->node->first_field;
    if (k->twins && which == k->node->field_count - 1) return args[1];
    return with_field(b, old, args, k->c->routine->graph.fields.count + which);
}

static Inst *passes_in_slab(const Slicer *k, Builder *b) {
    return ir_input(b, IR_COUNTER, I64, slab_size(k->c->s, SLAB_COUNTER).symbol);
}

// To a routine, the loops around it stand still.
static Inst *rewrite_counter(const Slicer *k, Builder *b, int symbol) {
    Inst *value = ir_dim(b, dim_symbol(symbol));
    return k->c->loop && symbol == k->c->loop->counter ? ir_binary(b, IR_ADD, value, passes_in_slab(k, b)) : value;
}

static Inst *rewrite(void *slicer, Builder *b, const Inst *old, Inst **args) {
    Slicer *k = slicer;
    if (old->op == IR_COUNTER) return rewrite_counter(k, b, old->index);
    if (old->op == IR_LOAD) return rewrite_load(k, b, old, args[0]);
    if (old->op == IR_STORE) return rewrite_store(k, b, old, args);
    if (old->op == IR_NEIGHBOUR) {
        Shape row = row_of(&k->node->domain);
        return with_field(b, old, args, routine_field(k->c, old->index, k->twins ? &row : NULL));
    }
    return k->twins ? rewrite_location(k, b, old, args) : NULL;
}

// --- For whole fields

Inst **inline_for_whole(Cloner *c, Builder *b, const Function *function, Inst *const *arguments) {
    return ir_inline(b, function, arguments, rewrite, &(Slicer){.c = c});
}

const Function *function_for_whole(Cloner *c, const Node *node, const Function *function) {
    return ir_copy(ir_begin(c->s->p->arena), function, rewrite, &(Slicer){.c = c, .node = node});
}

const Fold *fold_for_whole(Cloner *c, const Fold *fold) {
    Fold *copy = CLONE(c->s->p->arena, Fold, fold, 1);
    copy->combine = function_for_whole(c, NULL, fold->combine);
    return copy;
}

// --- Scans

// The carry joins the slab's first row. Columns are scanned as one sequence, so that row also starts it afresh.
static Inst **scan_after_carry(const Slicer *k, Builder *b, Inst *const *operands) {
    const Node *scan = k->node;
    int count = scan->scan.fold->count;
    Shape columns = row_of(&scan->domain);
    Inst *indices[MAX_RANK];
    Inst **pair = NEW_ARRAY(b->arena, Inst *, 2 * count);
    for (int axis = 0; axis < columns.rank; axis++) indices[axis] = ir_domain_index(b, &scan->domain, 1 + axis);
    for (int i = 0; i < count; i++) {
        pair[i] = ir_load(b, scan->scan.fold->types[i], k->carry + i, ir_flatten(b, &columns, indices));
        pair[count + i] = operands[i];
    }
    Inst *is_first = ir_binary(b, IR_EQ, local_row(k, b), ir_int(b, I64, 0));
    Inst *scope = ir_open_scope(b);
    Inst *test = ir_open_if(b, is_first);
    Inst **joined = inline_for_whole(k->c, b, scan->scan.fold->combine, pair);
    if (columns.rank) joined[count - 1] = ir_bool(b, true);
    ir_jump(b, scope, joined, count);
    ir_close(b, test);
    ir_jump(b, scope, operands, count);
    ir_close(b, scope);
    const Inst *collective = ir_collective(b, 0, scope->phis.items, count);
    for (int i = 0; i < count; i++) pair[i] = ir_select(b, is_first, pair[i], collective->phis.items[i]);
    return pair;
}

static Inst **replace_collective(void *slicer, Builder *b, Inst *const *operands, int count) {
    const Slicer *k = slicer;
    if (k->kind == COPY_OPERANDS) {
        for (int i = 0; i < count; i++) ir_result(b, operands[i]);
        return NULL;
    }
    return k->kind == COPY_CARRIED ? scan_after_carry(k, b, operands)
                                   : ir_collective(b, 0, operands, count)->phis.items;
}

// --- Halos

static Inst *row_lies_in(const Slicer *k, Builder *b, Inst *first, Inst *end) {
    Inst *row = local_row(k, b);
    return ir_binary(b, IR_AND, ir_binary(b, IR_LE, first, row), ir_binary(b, IR_LT, row, end));
}

static Inst *row_is_fresh(const Slicer *k, Builder *b) {
    Inst *depth = k->c->reach == NO_SYMBOL ? ir_int(b, I64, 0) : ir_dim(b, dim_symbol(k->c->reach));
    if (k->c->loop)
        depth = ir_binary(b, IR_ADD, depth, ir_binary(b, IR_MUL, passes_in_slab(k, b), slab_value(k, b, SLAB_REACH)));
    Inst *before = ir_binary(b, IR_MUL, depth, slab_value(k, b, SLAB_STALE_BEFORE));
    Inst *after = ir_binary(b, IR_MUL, depth, slab_value(k, b, SLAB_STALE_AFTER));
    return row_lies_in(k, b, before, ir_binary(b, IR_SUB, slab_value(k, b, SLAB_ROWS), after));
}

// What a row that is left out yields instead of `values`.
static Inst **nothing_for(const Node *node, Builder *b, Inst **values) {
    if (node->kind == NODE_REDUCE) return fold_identity(b, node_fold(node));
    for (int i = 0; i < node->body->results.count; i++)
        values[i] = ir_int(b, values[i]->type, node->kind == NODE_SCATTER && !i ? -1 : 0);
    return values;
}

// A fold takes only the core. A map that could fault, or never end, leaves out the rows that have gone stale.
static Inst **inline_guarded(Slicer *k, Builder *b) {
    const Node *node = k->node;
    int count = node->body->results.count;
    Inst *wanted = node->kind == NODE_MAP
                       ? row_is_fresh(k, b)
                       : row_lies_in(k, b, slab_value(k, b, SLAB_CORE_FIRST), slab_value(k, b, SLAB_CORE_END));
    Inst *scope = ir_open_scope(b);
    Inst *test = ir_open_if(b, wanted);
    Inst **values = ir_inline(b, node->body, NULL, rewrite, k);
    ir_jump(b, scope, values, count);
    ir_close(b, test);
    ir_jump(b, scope, nothing_for(node, b, values), count);
    ir_close(b, scope);
    return scope->phis.items;
}

const Function *body_for_slab(Cloner *c, const Node *node, CopyKind kind, int carry) {
    Builder *b = ir_begin(c->s->p->arena);
    Slicer k = {c, node, NEW_ARRAY(b->arena, Inst *, node->body->inst_count), kind, carry};
    bool guarded =
        c->has_halo && (node->kind != NODE_MAP || ir_count(node->body, IR_CHECK) || ir_count(node->body, IR_LOOP));
    Inst **values =
        guarded ? inline_guarded(&k, b) : ir_inline_collectives(b, node->body, rewrite, replace_collective, &k);
    for (int i = 0; kind != COPY_OPERANDS && i < node->body->results.count; i++) ir_result(b, values[i]);
    return ir_finish(b->arena, b);
}
