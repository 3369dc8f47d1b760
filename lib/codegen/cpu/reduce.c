// Reductions. A commutative fold runs in many accumulators side by side, which makes its loop a plain map that LLVM
// vectorises whatever the operator.
#include "codegen/cpu/extremes.h"
#include "codegen/cpu/schedules.h"
#include "codegen/cpu/sweep.h"
#include "scalar/passes.h"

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

static void sweep_columns(Emitter *e, Folder *f, Val row, Val first, Val count) {
    Visitor visitor = {fold_item, f, .dry = f->collective != NULL, .repeatable = f->extreme.fold != NULL};
    sweep_run(e, mul_add(e, row, slot(e, SLOT_ALONG), first), (Val[]){row, first, index_of(e, 0)}, count, visitor);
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
    sweep_columns(e, &f, row, columns.first, sub(e, columns.end, columns.first));
    return extreme_get(e, &f.extreme);
}

// Positions are costly to carry, so the extreme of each stretch is found first, and only the best stretch is searched.
static Interval where_to_search(Emitter *e, Folder f, Val row, Interval columns) {
    enum { STRETCH = 512 };
    Val span = index_of(e, STRETCH);
    Total best = total_new(e, f.fold);
    Branch is_long = begin_if(e, less(e, span, sub(e, columns.end, columns.first)), "long");
    Loop start = begin_for(e, columns.first, columns.end, span, "stretch");
    Interval stretch = {start.index, minimum(e, add(e, start.index, span), columns.end)};
    total_add(e, best, (Val[]){extreme_of(e, f, row, stretch), start.index});
    end_rolled_loop(e, start);
    end_if(e, is_long);
    // Positions that `where` skips yield the identity too, so that tells nothing.
    Val *found = total_get(e, best);
    Val unknown = equal(e, to_bits(e, found[0], e->i64), to_bits(e, identity(e, f.fold)[0], e->i64));
    return (Interval){choose(e, unknown, columns.first, found[1]),
                      choose(e, unknown, columns.end, minimum(e, add(e, found[1], span), columns.end))};
}

static Val *fold_row(Emitter *e, Folder f, Val row, Interval columns) {
    if (e->variant.width == 1) {
        f.total = total_new(e, f.fold);
        sweep_columns(e, &f, row, columns.first, sub(e, columns.end, columns.first));
        return total_get(e, f.total);
    }
    if (is_float_extreme(f.fold)) return CLONE(e->arena, Val, (Val[]){extreme_of(e, f, row, columns)}, 1);
    bool may_run_twice = f.collective || !ir_count(e->code->body, IR_STORE);
    if (finds_extreme(f.fold) && may_run_twice) columns = where_to_search(e, f, row, columns);
    Val count = shift_left(e, index_of(e, 1), slot(e, SLOT_LANES_LOG2));
    f.lanes = lanes_new(e, f.fold, count);
    Loop run = begin_for(e, columns.first, columns.end, count, "run");
    sweep_columns(e, &f, row, run.index, minimum(e, count, sub(e, columns.end, run.index)));
    end_rolled_loop(e, run);
    return halve_lanes(e, f.lanes, count);
}

static Interval all_of(Emitter *e, Slot size) {
    return (Interval){index_of(e, 0), slot(e, size)};
}

// The part of each row or column that falls to this task.
static Interval task_split(Emitter *e) {
    Val splits = slot(e, SLOT_SPLITS), span = quotient(e, add(e, slot(e, SLOT_ALONG), add_int(e, splits, -1)), splits);
    return interval_part(e, all_of(e, SLOT_ALONG), modulo(e, e->task, splits), span);
}

static Val result_count(Emitter *e) {
    return mul(e, slot(e, SLOT_OUTER), slot(e, SLOT_INNER));
}

static Table split_totals(Emitter *e) {
    return (Table){e->code->fold, slot(e, SLOT_SCRATCH), mul(e, result_count(e), slot(e, SLOT_SPLITS)), false};
}

static void deliver(Emitter *e, Val position, Val *total) {
    Val splits = slot(e, SLOT_SPLITS);
    Branch alone = begin_if(e, is_int(e, splits, 1), "alone");
    finish_folds(e, position, 1, &total);
    begin_else(e, &alone);
    table_set(e, split_totals(e), mul_add(e, modulo(e, e->task, splits), result_count(e), position), total);
    end_if(e, alone);
}

// The later splits are folded into the first, in order.
static void finish_splits(Emitter *e) {
    Table totals = split_totals(e);
    Interval results =
        interval_part(e, (Interval){index_of(e, 0), result_count(e)}, e->task, index_of(e, FINISHED_TOGETHER));
    Loop split = begin_count(e, index_of(e, 1), slot(e, SLOT_SPLITS), "split");
    Loop lane = begin_count(e, results.first, results.end, "lane");
    lanes_add(e, totals, lane.index, table_get(e, totals, mul_add(e, split.index, result_count(e), lane.index)));
    end_rolled_loop(e, lane);
    end_rolled_loop(e, split);
    Loop position = begin_count(e, results.first, results.end, "result");
    Val *total = table_get(e, totals, position.index);
    finish_folds(e, position.index, 1, &total);
    end_rolled_loop(e, position);
}

static Loop begin_task_rows(Emitter *e) {
    Interval rows =
        interval_part(e, all_of(e, SLOT_OUTER), quotient(e, e->task, slot(e, SLOT_SPLITS)), slot(e, SLOT_SPAN));
    return begin_count(e, rows.first, rows.end, "row");
}

void cpu_reduce_rows(Emitter *e) {
    Branch folding = begin_phase(e, 0);
    Interval columns = task_split(e);
    Loop row = begin_task_rows(e);
    deliver(e, row.index, fold_row(e, (Folder){.fold = e->code->fold}, row.index, columns));
    end_rolled_loop(e, row);
    begin_else(e, &folding);
    finish_splits(e);
    end_if(e, folding);
}

void cpu_reduce_columns(Emitter *e) {
    Branch folding = begin_phase(e, 0);
    Interval strips = unit_strips(e, quotient(e, e->task, slot(e, SLOT_SPLITS))), rows = task_split(e);
    Loop number = begin_count(e, strips.first, strips.end, "strip");
    Strip strip = strip_of(e, number.index);
    Folder f = {.fold = e->code->fold, .lanes = lanes_new(e, e->code->fold, strip.count)};
    sweep_strip(e, strip, rows, (Visitor){fold_item, &f, .dry = false});
    Loop lane = begin_count(e, index_of(e, 0), strip.count, "lane");
    deliver(e, add(e, mul_add(e, strip.outer, slot(e, SLOT_INNER), strip.inner), lane.index),
            table_get(e, f.lanes, lane.index));
    end_loop(e, lane);
    end_rolled_loop(e, number);
    begin_else(e, &folding);
    finish_splits(e);
    end_if(e, folding);
}

// The row stays in the cache, and is gone over once for each collective and once more for the stores.
void cpu_resident_rows(Emitter *e) {
    Val **totals = NEW_ARRAY(e->arena, Val *, e->code->collectives.count);
    Loop row = begin_task_rows(e);
    EACH_INST (inst, e->code->body->body) {
        if (inst->op != IR_COLLECTIVE) continue;
        Folder f = {.fold = e->code->collectives.items[inst->index], .collective = inst, .totals = totals};
        totals[inst->index] = fold_row(e, f, row.index, all_of(e, SLOT_ALONG));
    }
    sweep_columns(e, &(Folder){.totals = totals}, row.index, index_of(e, 0), slot(e, SLOT_ALONG));
    end_rolled_loop(e, row);
}
