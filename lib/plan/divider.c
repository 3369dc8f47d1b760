// The axes of the result are dealt out among rows, columns and batches, so that no load depends on both a row and a
// column, and as few as possible are batches. Then whatever a branch on both holds is moved out in front of it, if that
// is safe, which leaves selects.
#include "plan/divider.h"

#include "graph/facts.h"
#include "plan/products.h"
#include "scalar/access.h"
#include "scalar/dependences.h"

void survey_dependences(Divider *d) {
    d->depends = ir_find_dependences(d->b->arena, d->b->function);
}

// --- The axes

typedef struct {
    const Divider *d;
    IntVec masks; // of the loads, each once
} LoadList;

static void note_load(void *list, Inst *inst) {
    LoadList *loads = list;
    if (inst->op == IR_LOAD) ints_add(loads->d->b->arena, &loads->masks, (int)loads->d->depends[inst->id]);
}

// 0 if some load depends on both, or if no load goes along the depth with either.
static int merit_of(IntVec loads, unsigned rows, unsigned columns, unsigned depth) {
    unsigned swept = 0;
    EACH (load, loads) {
        unsigned axes = (unsigned)*load;
        if (axes & rows && axes & columns) return 0;
        if (axes & depth) swept |= axes;
    }
    bool has_both = swept & rows && swept & columns;
    return has_both ? 2 * __builtin_popcount(rows | columns) + ((swept & columns) == columns) : 0;
}

// The result's last axis is a column's, so that a tile is stored in runs.
static bool deal_out_axes(Divider *d) {
    const Node *node = d->node;
    unsigned *axes = d->axes;
    unsigned results = 0;
    for (int axis = 0; axis < node->domain.rank; axis++) {
        bool is_folded = axis >= node->reduce.axes.first && axis < node->reduce.axes.end;
        if (is_folded) axes[DEPTH_INDEX] |= 1U << axis;
        if (!is_folded && !dim_stretches(node->domain.dims[axis])) results |= 1U << axis;
    }
    if (!results) return false;
    LoadList loads = {d, {0}};
    ir_walk(d->b->function, note_load, &loads);
    unsigned last = 1U << (31 - __builtin_clz(results));
    int best = 0;
    for (unsigned columns = results; columns & last; columns = (columns - 1) & results) {
        for (unsigned rows = results & ~columns; rows; rows = (rows - 1) & results & ~columns) {
            int merit = merit_of(loads.masks, rows, columns, axes[DEPTH_INDEX]);
            if (merit <= best) continue;
            best = merit;
            axes[ROW_INDEX] = rows;
            axes[COLUMN_INDEX] = columns;
        }
    }
    return best > 0;
}

// --- Branches on both sides

// A subscript may be in range only thanks to the condition around it.
static bool is_always_in_range(Prover *prover, Inst *offset) {
    Access access = access_of(NULL, NULL, offset);
    for (int axis = 0; axis < access.rank; axis++) {
        Inst *subscript = access.subscripts[axis];
        for (; subscript->op == IR_BOUNDED; subscript = subscript->args[0])
            if (!proves_within(prover, ir_subscript_itself(subscript), subscript->args[2])) return false;
        bool was_bounded = subscript != access.subscripts[axis];
        if (!was_bounded && subscript->op != IR_INDEX && !ir_is_const(subscript)) return false;
    }
    return true;
}

static bool can_move_out(Prover *prover, const Inst *inst) {
    for (int i = 0; i < inst->arg_count; i++)
        if (!is_outermost(inst->args[i])) return false;
    return inst->op == IR_LOAD ? is_always_in_range(prover, inst->args[0]) : op_is(inst->op, OP_PURE);
}

// `link` is where the next instruction that moves goes.
static Inst **move_out(Prover *prover, Region *from, Region *to, Inst **link) {
    for (Inst **at = &from->first; *at;) {
        Inst *inst = *at;
        if (inst->op != IR_LOOP) link = move_out(prover, &inst->body, to, link);
        if (!can_move_out(prover, inst)) {
            at = &inst->next;
            continue;
        }
        *at = inst->next;
        inst->home = to;
        inst->next = *link;
        *link = inst;
        link = &inst->next;
    }
    return link;
}

// The copy turns the emptied branches into selects, which may let more move.
static void flatten_mixed_branches(Divider *d) {
    enum { ROUNDS = 3 };
    for (int round = 0; round < ROUNDS && ir_count(d->b->function, IR_SCOPE); round++) {
        Prover prover = graph_prover(d->p->graph, d->b);
        Region *body = &d->b->function->body;
        for (Inst **link = &body->first; *link; link = &(*link)->next)
            if ((*link)->op == IR_SCOPE && is_mixed(d, *link)) link = move_out(&prover, &(*link)->body, body, link);
        const Function *moved = d->b->function;
        d->b = ir_begin(d->b->arena);
        ir_copy(d->b, moved, NULL, NULL);
        survey_dependences(d);
    }
}

// --- The whole body

static void note_indivisible(void *failed, Inst *inst) {
    *(bool *)failed |= inst->pinned || inst->op == IR_SCRATCH;
}

bool begin_dividing(Divider *d, const Function *body) {
    ir_copy(d->b, body, NULL, NULL);
    ir_walk(d->b->function, note_indivisible, &d->failed);
    survey_dependences(d);
    if (d->failed || !deal_out_axes(d)) return false;
    flatten_mixed_branches(d);
    return true;
}

const Function *yielding(const Divider *d, Arena *arena, InstVec results) {
    d->b->function->results = results;
    return ir_optimize(arena, d->b->function, MAX_ELEMENTS);
}

bool may_fuse_products(const Divider *d) {
    return d->p->graph->environment.contract && is_sum_of_doubles(d->node->reduce.fold);
}

// Arithmetic on half floats is in f32, and rounded afterwards.
static bool rounds_own_result(const Inst *value) {
    if (value->op != IR_CAST || !scalar_is_half(value->type)) return false;
    const Inst *exact = value->args[0];
    return (exact->op == IR_MUL || exact->op == IR_DIV) && widens(exact->args[0]) &&
           exact->args[0]->args[0]->type == value->type;
}

Inst *unrounded(Inst *value) {
    while (widens(value) || rounds_own_result(value)) value = value->args[0];
    return value;
}
