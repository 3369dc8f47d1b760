#include "codegen/fold.h"

#include "codegen/tile.h"
#include "support/basics.h"

enum { GROUPED_OPERANDS = 4 };

Val *identity(Emitter *e, const Fold *fold) {
    Val *values = NEW_ARRAY(e->arena, Val, fold->count);
    for (int i = 0; i < fold->count; i++) values[i] = constant(e, fold->types[i], fold->identity[i]);
    return values;
}

Val *combine(Emitter *e, const Fold *fold, const Val *left, const Val *right) {
    Val *arguments = NEW_ARRAY(e->arena, Val, 2 * fold->count);
    for (int i = 0; i < fold->count; i++) {
        arguments[i] = left[i];
        arguments[fold->count + i] = right[i];
    }
    return apply(e, fold->combine, arguments);
}

Val *or_identity(Emitter *e, const Fold *fold, Val condition, Val *values) {
    if (!condition) return values;
    Val *chosen = identity(e, fold);
    for (int i = 0; i < fold->count; i++) chosen[i] = choose(e, condition, values[i], chosen[i]);
    return chosen;
}

Total total_new(Emitter *e, const Fold *fold) {
    Total total = {fold, NEW_ARRAY(e->arena, Var, fold->count)};
    const Val *start = identity(e, fold);
    for (int i = 0; i < fold->count; i++) total.vars[i] = var_new(e, start[i], "total");
    return total;
}

Val *total_get(Emitter *e, Total total) {
    Val *values = NEW_ARRAY(e->arena, Val, total.fold->count);
    for (int i = 0; i < total.fold->count; i++) values[i] = get(e, total.vars[i]);
    return values;
}

void total_set(Emitter *e, Total total, const Val *values) {
    for (int i = 0; i < total.fold->count; i++) set(e, total.vars[i], values[i]);
}

void total_add(Emitter *e, Total total, const Val *right) {
    total_set(e, total, combine(e, total.fold, total_get(e, total), right));
}

// A sum moves into the first operand. The others are left with -0.0, which costs nothing to add.
static void add_in_singles(Emitter *e, Val **operands, int count, int scalar) {
    LLVMTypeRef single = value_type(e, F32);
    Val sum = LLVMBuildFPTrunc(e->builder, operands[0][scalar], single, "");
    for (int i = 1; i < count; i++) {
        sum = LLVMBuildFAdd(e->builder, sum, LLVMBuildFPTrunc(e->builder, operands[i][scalar], single, ""), "");
        operands[i][scalar] = constant(e, F64, (Number){.f = -0.0});
    }
    operands[0][scalar] = LLVMBuildFPExt(e->builder, sum, value_type(e, F64), "");
}

void total_add_run(Emitter *e, Total total, Val *const *operands, int count) {
    const Fold *fold = total.fold;
    Val **run = NEW_ARRAY(e->arena, Val *, count);
    for (int i = 0; i < count; i++) run[i] = CLONE(e->arena, Val, operands[i], fold->count);
    for (int scalar = 0; fold->adds_in_singles && scalar < fold->count; scalar++)
        if (fold->adds_in_singles[scalar]) add_in_singles(e, run, count, scalar);
    // Among themselves, operands that carry their positions are known to be in order, which LLVM turns to account.
    bool is_grouped = fold->exact && fold->count > 1 && target_is_gpu(e->target);
    int group = is_grouped ? GROUPED_OPERANDS : 1;
    for (int first = 0; first < count; first += group) {
        Val *of_group = run[first];
        for (int i = first + 1; i < MIN(first + group, count); i++) of_group = combine(e, fold, of_group, run[i]);
        total_add(e, total, of_group);
    }
}

Val *total_step(Emitter *e, Total total, const Val *operands) {
    Val *before = total_get(e, total);
    total_add(e, total, operands);
    return total.fold->inclusive ? total_get(e, total) : before;
}

Val in_scan_order(Emitter *e, Val ordinal, Val count) {
    return code_runs_backwards(e->code) ? sub(e, add_int(e, count, -1), ordinal) : ordinal;
}

Val table_row(Emitter *e, Table table, int scalar) {
    Fold earlier = {.count = scalar, .types = table.fold->types};
    int bytes = table.is_packed ? fold_bytes(&earlier) : scalar * (int)sizeof(uint64_t);
    Val row = element_at(e, e->i8, table.base, mul_int(e, resize(e, table.count, e->i64), bytes));
    return table.first ? element_at(e, memory_type(e, table.fold->types[scalar]), row, table.first) : row;
}

Val *table_get(Emitter *e, Table table, Val index) {
    Val *values = NEW_ARRAY(e->arena, Val, table.fold->count);
    for (int i = 0; i < table.fold->count; i++) {
        LLVMTypeRef type = memory_type(e, table.fold->types[i]);
        values[i] = load(e, type, element_at(e, type, table_row(e, table, i), index));
        LLVMSetVolatile(values[i], table.across_blocks);
        if (table.fold->types[i] == BOOL) values[i] = resize(e, values[i], e->i1);
    }
    return values;
}

void table_set(Emitter *e, Table table, Val index, const Val *values) {
    for (int i = 0; i < table.fold->count; i++) {
        Val value = table.fold->types[i] == BOOL ? resize(e, values[i], e->i8) : values[i];
        LLVMSetVolatile(store(e, value, element_at(e, LLVMTypeOf(value), table_row(e, table, i), index)),
                        table.across_blocks);
    }
}

void finish_folds(Emitter *e, Val position, int width, Val *const *folds) {
    Tile tile = tile_new(e, e->code->finish, width, 1);
    tile_place(&tile, 0, position, NULL, NULL);
    for (int i = 0; i < width; i++) tile.items[i].arguments = folds[i];
    tile_run(&tile);
    tile_finish(&tile);
}
