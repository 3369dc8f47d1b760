// The scalars of a fold, as values, in variables and in memory.
#pragma once

#include "codegen/item.h"

Val *identity(Emitter *e, const Fold *fold);
Val *combine(Emitter *e, const Fold *fold, const Val *left, const Val *right);
// `values` where the condition holds, or is NULL; otherwise the identity.
Val *or_identity(Emitter *e, const Fold *fold, Val condition, Val *values);

typedef struct {
    const Fold *fold;
    Var *vars;
} Total;

Total total_new(Emitter *e, const Fold *fold); // starts as the identity
Val *total_get(Emitter *e, Total total);
void total_set(Emitter *e, Total total, const Val *values);
void total_add(Emitter *e, Total total, const Val *right);
// Adds some operands in order. Where the fold allows, they are summed in f32 first.
void total_add_run(Emitter *e, Total total, Val *const *operands, int count);
// One step of a scan. Returns what its collective gives: the total before the operands, or after if it is inclusive.
Val *total_step(Emitter *e, Total total, const Val *operands);
// Which of `count` things a scan comes to as its number `ordinal`, and the other way round.
Val in_scan_order(Emitter *e, Val ordinal, Val count);

// Rows of `count` values, one row for each scalar. Every value has 8 bytes of room, and the small ones use less.
typedef struct {
    const Fold *fold;
    Val base, count;
    bool across_blocks; // written by other blocks of the same launch
    bool is_packed;     // values have only the room that they need, and the count is a multiple of 8
    Val first;          // if not NULL, the value that counts as number 0
} Table;

// The address of the first of one scalar's values.
Val table_row(Emitter *e, Table table, int scalar);
Val *table_get(Emitter *e, Table table, Val index);
void table_set(Emitter *e, Table table, Val index, const Val *values);

// Runs the kernel's `finish` on `width` neighbouring folds, each a list of scalars.
void finish_folds(Emitter *e, Val position, int width, Val *const *folds);
