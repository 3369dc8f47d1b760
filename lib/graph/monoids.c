// Making folds out of folds.
#include "graph/graph.h"

#include "scalar/passes.h"

#include <string.h>

static Fold *fold_new(Arena *arena, int count) {
    Fold fold = {.count = count, .types = NEW_ARRAY(arena, Scalar, count), .identity = NEW_ARRAY(arena, Number, count)};
    return CLONE(arena, Fold, &fold, 1);
}

static void take_scalars(Fold *whole, int first, const Fold *part) {
    for (int i = 0; i < part->count; i++) {
        whole->types[first + i] = part->types[i];
        whole->identity[first + i] = part->identity[i];
    }
}

Inst **fold_identity(Builder *b, const Fold *fold) {
    Inst **identity = NEW_ARRAY(b->arena, Inst *, fold->count);
    for (int i = 0; i < fold->count; i++) identity[i] = ir_const(b, fold->types[i], fold->identity[i]);
    return identity;
}

static Inst **fold_operands(Arena *arena, const Fold *fold, Inst *const *left, Inst *const *right) {
    Inst **operands = NEW_ARRAY(arena, Inst *, 2 * fold->count);
    for (int i = 0; i < fold->count; i++) {
        operands[i] = left[i];
        operands[fold->count + i] = right[i];
    }
    return operands;
}

static Inst **arguments(Builder *b, const Fold *fold) {
    Inst **all = NEW_ARRAY(b->arena, Inst *, 2 * fold->count);
    for (int i = 0; i < 2 * fold->count; i++) all[i] = ir_input(b, IR_ARGUMENT, fold->types[i % fold->count], i);
    return all;
}

static Inst **combine(Builder *b, const Fold *fold, Inst *const *left, Inst *const *right) {
    return ir_inline(b, fold->combine, fold_operands(b->arena, fold, left, right), NULL, NULL);
}

Fold *fold_of_atomics(Arena *arena, const Scalar *types, const Op *atomics, int count) {
    Fold *fold = fold_new(arena, count);
    fold->types = CLONE(arena, Scalar, types, count);
    fold->atomics = CLONE(arena, Op, atomics, count);
    fold->commutative = fold->exact = true;
    Builder *b = ir_begin(arena);
    Inst **x = arguments(b, fold);
    for (int i = 0; i < count; i++) {
        ir_result(b, ir_binary(b, atomics[i], x[i], x[count + i]));
        fold->exact &= !scalar_is_float(types[i]);
    }
    fold->combine = b->function;
    return fold;
}

const Fold *fold_of_counts(Arena *arena, bool tallies) {
    Fold *fold = fold_of_atomics(arena, (Scalar[]){I64}, (Op[]){IR_ADD}, 1);
    fold->tallies = tallies;
    return fold;
}

// The left operand is replaced, not the result, so that a function never sees values from two segments.
const Fold *fold_with_restarts(Arena *arena, const Fold *fold) {
    int flag = fold->count;
    Fold *whole = fold_new(arena, flag + 1);
    take_scalars(whole, 0, fold);
    whole->types[flag] = BOOL;
    whole->exact = fold->exact;

    Builder *b = ir_begin(arena);
    Inst **left = arguments(b, whole);
    Inst **right = left + whole->count;
    Inst **identity = fold_identity(b, fold);
    for (int i = 0; i < flag; i++) left[i] = ir_select(b, right[flag], identity[i], left[i]);
    Inst **combined = combine(b, fold, left, right);
    for (int i = 0; i < flag; i++) ir_result(b, combined[i]);
    ir_result(b, ir_binary(b, IR_OR, left[flag], right[flag]));
    whole->combine = b->function;
    return whole;
}

const Fold *fold_beside(Arena *arena, const Fold *a, const Fold *b) {
    Fold *whole = fold_new(arena, a->count + b->count);
    take_scalars(whole, 0, a);
    take_scalars(whole, a->count, b);
    whole->commutative = a->commutative && b->commutative;
    whole->exact = a->exact && b->exact;
    if (a->adds_in_singles || b->adds_in_singles) whole->adds_in_singles = NEW_ARRAY(arena, bool, whole->count);
    if (a->adds_in_singles) memcpy(whole->adds_in_singles, a->adds_in_singles, (size_t)a->count * sizeof(bool));
    if (b->adds_in_singles)
        memcpy(whole->adds_in_singles + a->count, b->adds_in_singles, (size_t)b->count * sizeof(bool));

    Builder *builder = ir_begin(arena);
    Inst **left = arguments(builder, whole);
    Inst **right = left + whole->count;
    Inst **first = combine(builder, a, left, right);
    Inst **second = combine(builder, b, left + a->count, right + a->count);
    for (int i = 0; i < whole->count; i++) ir_result(builder, i < a->count ? first[i] : second[i - a->count]);
    whole->combine = builder->function;
    return whole;
}

Inst **scan_segments(Builder *b, const Fold *fold, Inst *const *operands, Inst *restart, bool exclusive, int number) {
    InstVec collected = {0};
    for (int i = 0; i < fold->count; i++) PUSH(b->arena, collected, operands[i]);
    if (restart) PUSH(b->arena, collected, restart);
    Inst *collective = ir_collective(b, number, collected.items, collected.count);
    Inst **before = CLONE(b->arena, Inst *, collective->phis.items, fold->count);
    Inst **identity = fold_identity(b, fold);
    for (int i = 0; restart && i < fold->count; i++) before[i] = ir_select(b, restart, identity[i], before[i]);
    return exclusive ? before : combine(b, fold, before, operands);
}

int fold_words(const Fold *fold) {
    int words = 0;
    for (int i = 0; i < fold->count; i++) words += scalar_bytes(fold->types[i]) == 8 ? 2 : 1;
    return words;
}

int fold_bytes(const Fold *fold) {
    int bytes = 0;
    for (int i = 0; i < fold->count; i++) bytes += scalar_bytes(fold->types[i]);
    return bytes;
}
