#include "plan/serial_folds.h"

#include "plan/reduces.h"

typedef struct {
    Builder *b;
    const Node *reduce;
    const Function *body;
    const int *lengths;
    Inst *indices[MAX_RANK];
} Folder;

// A total that is narrower than its scalar is a sum in f32.
static Inst **add_term(const Folder *f, Inst *const *totals) {
    const Fold *fold = f->reduce->reduce.fold;
    Inst **operands = inline_at(f->b, f->body, &f->reduce->domain, f->indices);
    Inst **both = NEW_ARRAY(f->b->arena, Inst *, 2 * fold->count);
    for (int i = 0; i < fold->count; i++) {
        both[i] = ir_cast(f->b, fold->types[i], totals[i]);
        both[fold->count + i] = operands[i];
    }
    Inst **combined = ir_inline(f->b, fold->combine, both, NULL, NULL);
    for (int i = 0; i < fold->count; i++)
        if (totals[i]->type != fold->types[i])
            combined[i] = ir_binary(f->b, IR_ADD, totals[i], ir_cast(f->b, F32, operands[i]));
    return combined;
}

static Inst **fold_from(Folder *f, int axis, Inst **totals);

static Inst **fold_in_loop(Folder *f, int axis, Inst *size, Inst *const *totals) {
    Builder *b = f->b;
    int count = f->reduce->reduce.fold->count;
    Inst *one = ir_int(b, I64, 1);
    InstVec carried = {0};
    for (int i = 0; i < count; i++) PUSH(b->arena, carried, totals[i]);
    PUSH(b->arena, carried, ir_int(b, I64, 0));
    Inst *scope = ir_open_scope(b);
    Inst *loop = ir_open_loop(b, carried);
    Inst *counter = f->indices[axis] = ir_subscript(b, loop->phis.items[count], size);
    memcpy(carried.items, fold_from(f, axis + 1, loop->phis.items), (size_t)count * sizeof(Inst *));
    Inst *is_last = ir_open_if(b, ir_binary(b, IR_EQ, counter, ir_binary(b, IR_SUB, size, one)));
    ir_jump(b, scope, carried.items, count);
    ir_close(b, is_last);
    carried.items[count] = ir_binary(b, IR_ADD, counter, one);
    ir_jump(b, loop, carried.items, carried.count);
    ir_close(b, loop);
    ir_close(b, scope);
    return scope->phis.items;
}

static Inst **fold_from(Folder *f, int axis, Inst **totals) {
    if (axis == f->reduce->reduce.axes.end) return add_term(f, totals);
    Inst *size = ir_dim(f->b, f->reduce->domain.dims[axis]);
    if (!f->lengths[axis]) return fold_in_loop(f, axis, size, totals);
    for (int index = 0; index < f->lengths[axis]; index++) {
        f->indices[axis] = ir_subscript(f->b, ir_int(f->b, I64, index), size);
        totals = fold_from(f, axis + 1, totals);
    }
    return totals;
}

Inst **fold_serially(Builder *b, const Node *reduce, const Function *body, const Shape *results, const int *lengths) {
    const Fold *fold = reduce->reduce.fold;
    Folder f = {b, reduce, body, .lengths = lengths};
    find_kept_indices(b, reduce, results, f.indices);
    Inst **totals = fold_identity(b, fold);
    for (int i = 0; fold->adds_in_singles && i < fold->count; i++)
        if (fold->adds_in_singles[i]) totals[i] = ir_cast(b, F32, totals[i]);
    totals = fold_from(&f, reduce->reduce.axes.first, totals);
    Inst **scalars = NEW_ARRAY(b->arena, Inst *, fold->count);
    for (int i = 0; i < fold->count; i++) scalars[i] = ir_cast(b, fold->types[i], totals[i]);
    return scalars;
}
