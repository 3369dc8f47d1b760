// Reductions. A commutative fold runs in many accumulators side by side, which makes its loop a plain map that LLVM
// vectorises whatever the operator:
//
//     along a row     lane k folds elements k, k + lanes, k + 2 lanes, ...; then the lanes are folded by halves
//     down columns    lane k is column k of a strip, and the rows are folded into the lanes in order
//
// A task takes whole rows or strips if there are enough. Otherwise each is split, and a second launch folds the splits'
// totals in order. The number of splits depends on the sizes alone, so any number of threads gives the same bits.
#include "codegen/cpu/reduce.h"

#include "codegen/cpu/extremes.h"
#include "codegen/cpu/schedules.h"
#include "scalar/passes.h"
#include "schedule/cpu/reduce.h"

// Folds either the body's results, or the operands of one collective given the totals of those before it.
typedef struct {
    const Fold *fold;
    const Inst *collective;
    Val **totals; // by collective
    Table lanes;
    Extreme extreme;
    Total total;
} Folder;

static void fold_item(Emitter *e, void *context, Item *item, Val lane) {
    const Folder *f = context;
    for (const Inst *collective; (collective = item_run(item)) != f->collective;)
        item_supply(item, f->totals[collective->index]);
    if (!f->fold) return;
    const Val *operands = f->collective ? item->operands : item_results(item);
    if (f->extreme.fold)
        extreme_add(e, &f->extreme, operands[0]);
    else if (f->lanes.base)
        lanes_add(e, f->lanes, lane, operands);
    else
        total_add(e, f->total, operands);
}

static void traverse_columns(Emitter *e, Folder *f, Val row, Val first, Val count) {
    Visitor visitor = {fold_item, f, .dry = f->collective != NULL, .repeatable = f->extreme.fold != NULL};
    traverse_run(e, mul_add(e, row, COMMON(e, along), first), (Val[]){row, first, index_of(e, 0)}, count, visitor);
}

static Val *halve_lanes(Emitter *e, Table lanes, Val count) {
    Var half = var_new(e, count, "half");
    Loop round = begin_loop(e, "halve");
    set(e, half, shift_right(e, get(e, half), index_of(e, 1)));
    leave_unless(e, round, less(e, index_of(e, 0), get(e, half)));
    Loop lane = begin_count(e, index_of(e, 0), get(e, half), "lane");
    lanes_add(e, lanes, lane.index, table_get(e, lanes, add(e, lane.index, get(e, half))));
    end_rolled_loop(e, lane);
    end_rolled_loop(e, round);
    return table_get(e, lanes, index_of(e, 0));
}

static Val extreme_of(Emitter *e, Folder f, Val row, Interval columns) {
    f.extreme = extreme_new(e, f.fold);
    traverse_columns(e, &f, row, columns.first, sub(e, columns.end, columns.first));
    return extreme_get(e, &f.extreme);
}

// Positions are costly to carry, so the extreme of each chunk is found first, and only the best chunk is searched.
static Interval where_to_search(Emitter *e, Folder f, Val row, Interval columns) {
    enum { CHUNK = 512 };
    Val length = index_of(e, CHUNK);
    Total best = total_new(e, f.fold);
    Branch is_long = begin_if(e, less(e, length, sub(e, columns.end, columns.first)), "long");
    Loop start = begin_for(e, columns.first, columns.end, length, "chunk");
    Interval chunk = {start.index, minimum(e, add(e, start.index, length), columns.end)};
    total_add(e, best, (Val[]){extreme_of(e, f, row, chunk), start.index});
    end_rolled_loop(e, start);
    end_if(e, is_long);
    // Positions that `where` skips yield the identity too, so that tells nothing.
    Val *found = total_get(e, best);
    Val unknown = equal(e, to_bits(e, found[0], e->i64), to_bits(e, identity(e, f.fold)[0], e->i64));
    return (Interval){choose(e, unknown, columns.first, found[1]),
                      choose(e, unknown, columns.end, minimum(e, add(e, found[1], length), columns.end))};
}

static Val *fold_row(Emitter *e, Folder f, Val row, Interval columns, Val lanes) {
    if (!lanes) {
        f.total = total_new(e, f.fold);
        traverse_columns(e, &f, row, columns.first, sub(e, columns.end, columns.first));
        return total_get(e, f.total);
    }
    if (is_float_extreme(f.fold)) return CLONE(e->arena, Val, (Val[]){extreme_of(e, f, row, columns)}, 1);
    bool may_run_twice = f.collective || !ir_count(e->code->body, IR_STORE);
    if (finds_extreme(f.fold) && may_run_twice) columns = where_to_search(e, f, row, columns);
    f.lanes = lanes_new(e, f.fold, lanes);
    Loop run = begin_for(e, columns.first, columns.end, lanes, "run");
    traverse_columns(e, &f, row, run.index, minimum(e, lanes, sub(e, columns.end, run.index)));
    end_rolled_loop(e, run);
    return halve_lanes(e, f.lanes, lanes);
}

Val *fold_along_row(Emitter *e, Val row, Interval columns, Val lanes) {
    return fold_row(e, (Folder){.fold = e->code->fold}, row, columns, lanes);
}

Table fold_down_strip(Emitter *e, Strip strip, Interval rows) {
    Folder f = {.fold = e->code->fold, .lanes = lanes_new(e, e->code->fold, strip.count)};
    traverse_strip(e, strip, rows, (Visitor){fold_item, &f, .dry = false});
    return f.lanes;
}

// --- Splits

// The `CpuSplitting splitting` among a form's arguments.
typedef struct {
    Val splits, split_length, results, parts;
} Splits;

#define OWN_SPLITS(e, Type)                                                                                            \
    ((Splits){OWN(e, Type, splitting.splits), OWN(e, Type, splitting.split_length), OWN(e, Type, splitting.results),   \
              OWN(e, Type, splitting.parts)})

static Val task_unit(Emitter *e, Splits s) {
    return quotient(e, e->task, s.splits);
}

// The part of each row or column that falls to this task.
static Interval task_split(Emitter *e, Splits s) {
    return interval_part(e, up_to(e, COMMON(e, along)), modulo(e, e->task, s.splits), s.split_length);
}

static Table split_totals(Emitter *e, Splits s) {
    return (Table){e->code->fold, ADDRESS(e, scratch), .count = s.parts};
}

static void deliver(Emitter *e, Splits s, Val position, Val *total) {
    Branch alone = begin_if(e, is_int(e, s.splits, 1), "alone");
    finish_folds(e, position, 1, &total);
    begin_else(e, &alone);
    table_set(e, split_totals(e, s), mul_add(e, modulo(e, e->task, s.splits), s.results, position), total);
    end_if(e, alone);
}

// The later splits are folded into the first, in order.
static void finish_splits(Emitter *e, Splits s) {
    Table totals = split_totals(e, s);
    Interval results = interval_part(e, up_to(e, s.results), e->task, index_of(e, FINISHED_TOGETHER));
    Loop split = begin_count(e, index_of(e, 1), s.splits, "split");
    Loop lane = begin_count(e, results.first, results.end, "lane");
    lanes_add(e, totals, lane.index, table_get(e, totals, mul_add(e, split.index, s.results, lane.index)));
    end_rolled_loop(e, lane);
    end_rolled_loop(e, split);
    Loop position = begin_count(e, results.first, results.end, "result");
    Val *total = table_get(e, totals, position.index);
    finish_folds(e, position.index, 1, &total);
    end_rolled_loop(e, position);
}

// --- Forms

static Val lanes_along_row(Emitter *e) {
    return e->variant.width > 1 ? OWN(e, CpuRowArguments, lanes) : NULL;
}

static Loop begin_unit_rows(Emitter *e, Val unit) {
    Interval rows = interval_part(e, up_to(e, COMMON(e, outer)), unit, OWN(e, CpuRowArguments, rows_a_unit));
    return begin_count(e, rows.first, rows.end, "row");
}

void cpu_reduce_rows(Emitter *e) {
    Splits splits = OWN_SPLITS(e, CpuRowArguments);
    Branch folding = begin_launch(e, 0);
    Interval columns = task_split(e, splits);
    Loop row = begin_unit_rows(e, task_unit(e, splits));
    deliver(e, splits, row.index, fold_along_row(e, row.index, columns, lanes_along_row(e)));
    end_rolled_loop(e, row);
    begin_else(e, &folding);
    finish_splits(e, splits);
    end_if(e, folding);
}

static void fold_strip(Emitter *e, Splits splits, Strip strip, Interval rows) {
    Table totals = fold_down_strip(e, strip, rows);
    Val first_result = mul_add(e, strip.outer, COMMON(e, inner), strip.inner);
    Loop lane = begin_count(e, index_of(e, 0), strip.count, "lane");
    deliver(e, splits, add(e, first_result, lane.index), table_get(e, totals, lane.index));
    end_loop(e, lane);
}

void cpu_reduce_columns(Emitter *e) {
    Splits splits = OWN_SPLITS(e, CpuColumnArguments);
    StripValues strips = OWN_STRIPS(e, CpuColumnArguments);
    Branch folding = begin_launch(e, 0);
    Interval numbers = unit_strips(e, strips, task_unit(e, splits));
    Interval rows = task_split(e, splits);
    Loop number = begin_count(e, numbers.first, numbers.end, "strip");
    fold_strip(e, splits, strip_of(e, strips, number.index), rows);
    end_rolled_loop(e, number);
    begin_else(e, &folding);
    finish_splits(e, splits);
    end_if(e, folding);
}

// The row stays in the cache, and is gone over once for each collective and once more for the stores, by `last`.
static void run_resident_rows(Emitter *e, Folder last) {
    last.totals = NEW_ARRAY(e->arena, Val *, e->code->collectives.count);
    Loop row = begin_unit_rows(e, e->task);
    EACH_INST (inst, e->code->body->body) {
        if (inst->op != IR_COLLECTIVE) continue;
        Folder f = {.fold = e->code->collectives.items[inst->index], .collective = inst, .totals = last.totals};
        last.totals[inst->index] = fold_row(e, f, row.index, up_to(e, COMMON(e, along)), lanes_along_row(e));
    }
    traverse_columns(e, &last, row.index, index_of(e, 0), COMMON(e, along));
    end_rolled_loop(e, row);
}

void cpu_resident_rows(Emitter *e) {
    run_resident_rows(e, (Folder){0});
}

// That last time over each row also adds its results to the task's totals of the columns.
void cpu_crosswise(Emitter *e) {
    Splits splits = OWN_SPLITS(e, CpuRowArguments);
    Branch folding = begin_launch(e, 0);
    Table own = split_totals(e, splits);
    own.first = mul(e, e->task, splits.results);
    Loop column = begin_count(e, index_of(e, 0), splits.results, "clear");
    table_set(e, own, column.index, identity(e, own.fold));
    end_rolled_loop(e, column);
    run_resident_rows(e, (Folder){.fold = own.fold, .lanes = own});
    begin_else(e, &folding);
    finish_splits(e, splits);
    end_if(e, folding);
}
