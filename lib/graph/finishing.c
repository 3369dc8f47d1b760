// From the folded scalars to the result: `init` comes in from the left, and an empty fold is a fault or an identity.
#include "graph/fold_parts.h"

// The sum is at least 1 unless it is empty, and its excess keeps its digits in an f32.
static Inst *logarithm_of_sum(Builder *b, Inst *const *x) {
    Inst *excess = ir_cast(b, x[0]->type, ir_binary(b, IR_SUB, x[1], ir_float(b, F64, 1)));
    return ir_binary(b, IR_ADD, x[0], ir_unary(b, IR_LOG1P, excess));
}

static Inst *unless_empty(Lowering *l, const Part *part, Inst *filled, Inst *value) {
    if (!filled) return value;
    const char *message = arena_format(l->arena, "there is nothing to fold, and an empty '%s' has no result%s",
                                       part_name(part), finds_position(part->op) ? "" : " without 'init'");
    return lower_check(l, filled, value, filled, part->place, message);
}

static void finish_part(const Folding *f, Lowering *l, const Part *part, Inst *const *x, Inst *const *init,
                        Inst *length, InstVec *leaves) {
    Builder *b = l->b;
    int count = part->type->leaves;
    Inst **carried = NEW_ARRAY(l->arena, Inst *, count + 1);
    Inst **result = NEW_ARRAY(l->arena, Inst *, count + 1);
    if (init) {
        for (int i = 0; i < count; i++) carried[i] = ir_cast(b, x[i]->type, init[i]);
        carried[count] = part->op == FOLD_LOGADDEXP ? ir_float(b, F64, 1) : ir_bool(b, true);
        combine_part(l, part, carried, x, result);
        x = result;
    }
    Inst *leaf = x[0];
    if (multiplies_complex(part)) {
        for (int i = 0; i < count; i++) PUSH(l->arena, *leaves, x[i]);
        return;
    }
    if (takes_whole(part)) {
        for (int i = 0; i < count; i++) PUSH(l->arena, *leaves, unless_empty(l, part, length ? x[count] : NULL, x[i]));
        return;
    }
    if (part->op == FOLD_MEAN)
        leaf = ir_binary(b, IR_DIV, leaf, ir_cast(b, F64, length));
    else if (part->op == FOLD_LOGADDEXP)
        leaf = logarithm_of_sum(b, x);
    else if (finds_position(part->op))
        leaf = unless_empty(l, part, ir_binary(b, IR_NE, x[1], ir_int(b, I64, INT64_MAX)), x[1]);
    else if (keeps_negative_zero(f, part->op, leaf->type) && !init && length)
        leaf = ir_select(b, ir_binary(b, IR_EQ, length, ir_int(b, I64, 0)), ir_float(b, leaf->type, 0), leaf);
    else if (!has_identity(part->op) && !init && length)
        leaf = unless_empty(l, part, ir_binary(b, IR_NE, length, ir_int(b, I64, 0)), leaf);
    PUSH(l->arena, *leaves, value_convert(l, value_scalar(l, leaf), part->type, part->place)->inst);
}

const Value *folding_finish(const Folding *f, Lowering *l, Inst *const *scalars, Inst *length) {
    InstVec init = {0};
    InstVec leaves = {0};
    if (f->onto)
        value_flatten(l, current_element(l, f->onto), &init);
    else if (blocks_given(&f->init))
        value_spread(l, lower_without_position(l, &f->init), f->type, f->init.place, &init);
    if (f->tally >= 0) length = scalars[f->tally];
    EACH (part, f->parts)
        finish_part(f, l, part, scalars + part->first, init.count ? init.items + leaves.count : NULL, length, &leaves);
    Inst *const *next = leaves.items;
    return value_of_leaves(l, f->type, &next);
}
