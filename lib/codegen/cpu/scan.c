// Scans. The tasks first total their parts, one collective after another; then each starts from the totals before it.
#include "codegen/cpu/schedules.h"
#include "codegen/cpu/sweep.h"

typedef struct {
    const Inst *stop; // the collect that is being totalled, or NULL for the whole body
    Total *running;   // by collective
    Table *lanes;     // instead, when columns are scanned side by side
    Total total;      // of the body's results
} Scanner;

static void scan_item(Emitter *e, void *context, Item *item, Val lane) {
    const Scanner *s = context;
    for (const Inst *collect; (collect = item_run(item));) {
        int number = collect->index;
        item_supply(item, s->lanes ? table_get(e, s->lanes[number], lane) : total_get(e, s->running[number]));
        if (s->lanes)
            lanes_add(e, s->lanes[number], lane, item->operands);
        else
            total_add(e, s->running[number], item->operands);
        if (collect == s->stop) return;
    }
    if (s->total.fold) total_add(e, s->total, item_results(item));
}

// Scratch holds each unit's part of the final fold, and then its total for each collective.
static Table unit_totals(Emitter *e, int collective) {
    Table table = {e->code->fold, slot(e, SLOT_SCRATCH), slot(e, SLOT_UNITS), false};
    for (int i = 0; i <= collective; i++) {
        if (table.fold) table.base = table_end(e, table);
        table.fold = e->code->collectives.items[i];
    }
    return table;
}

enum { FINAL_FOLD = -1 };

static void finish_final_fold(Emitter *e, int phase) {
    if (!e->code->fold) return;
    Branch last = begin_phase(e, phase);
    Val *total = fold_table(e, unit_totals(e, FINAL_FOLD), index_of(e, 0), index_of(e, 1), slot(e, SLOT_UNITS));
    finish_folds(e, index_of(e, 0), 1, &total);
    end_if(e, last);
}

static void scan_phase(Emitter *e, const Inst *stop) {
    int count = e->code->collectives.count;
    Branch phase = begin_phase(e, stop ? stop->index : count);
    Scanner s = {.stop = stop, .running = NEW_ARRAY(e->arena, Total, count)};
    for (const Inst *inst = e->code->body->body.first; inst; inst = inst == stop ? NULL : inst->next) {
        if (inst->op != IR_COLLECT) continue;
        s.running[inst->index] = total_new(e, e->code->collectives.items[inst->index]);
        if (inst != stop)
            total_set(e, s.running[inst->index],
                      fold_table(e, unit_totals(e, inst->index), index_of(e, 0), index_of(e, 1), e->task));
    }
    if (!stop && e->code->fold) s.total = total_new(e, e->code->fold);
    sweep(e, task_positions(e), (Visitor){scan_item, &s, .dry = stop != NULL});
    if (stop) table_set(e, unit_totals(e, stop->index), e->task, total_get(e, s.running[stop->index]));
    if (s.total.fold) table_set(e, unit_totals(e, FINAL_FOLD), e->task, total_get(e, s.total));
    end_if(e, phase);
}

void cpu_scan(Emitter *e) {
    EACH_INST (inst, e->code->body->body)
        if (inst->op == IR_COLLECT) scan_phase(e, inst);
    scan_phase(e, NULL);
    finish_final_fold(e, e->code->collectives.count + 1);
}

void cpu_scan_columns(Emitter *e) {
    Branch scanning = begin_phase(e, 0);
    Scanner s = {.lanes = NEW_ARRAY(e->arena, Table, e->code->collectives.count)};
    if (e->code->fold) s.total = total_new(e, e->code->fold);
    Interval strips = unit_strips(e, e->task);
    Loop number = begin_count(e, strips.first, strips.end, "strip");
    Strip strip = strip_of(e, number.index);
    for (int i = 0; i < e->code->collectives.count; i++)
        s.lanes[i] = lanes_new(e, e->code->collectives.items[i], strip.count);
    sweep_strip(e, strip, (Interval){index_of(e, 0), slot(e, SLOT_ALONG)}, (Visitor){scan_item, &s, false});
    end_rolled_loop(e, number);
    if (s.total.fold) table_set(e, unit_totals(e, FINAL_FOLD), e->task, total_get(e, s.total));
    end_if(e, scanning);
    finish_final_fold(e, 1);
}
