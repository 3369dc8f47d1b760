// Scans, by reduce-then-scan (Blelloch, 1990). The sequence is cut into a unit for each task, and the body runs once
// for each collective and once more in full:
//
//     launch 0    each unit but the last totals its operands of collective 0, and stores nothing
//     launch 1    each starts from the totals before it, and so can total its operands of collective 1; and so on
//     then        each runs the whole body, and totals its results if they feed a final fold
//     last        one task folds those totals
//
// With inner axes no unit needs another's totals: a task takes strips of columns, with a running fold for each column.
#include "codegen/cpu/scan.h"

#include "codegen/cpu/extremes.h"
#include "codegen/cpu/schedules.h"
#include "scalar/passes.h"
#include "schedule/cpu/scan.h"

typedef struct {
    const Inst *stop; // the collective that is being totalled, or NULL for the whole body
    Total *running;   // by collective
    Table *lanes;     // instead, when columns are scanned side by side
    Total total;      // of that collective's operands, or else of the body's results
    Extreme extreme;  // takes its place where it can
    Val keys, origin; // of a chunk that is scanned in stages, and the ordinal of the first
} Scanner;

static void add_to_total(Emitter *e, const Scanner *s, const Val *operands) {
    if (s->extreme.fold)
        extreme_add(e, &s->extreme, operands[0]);
    else if (s->total.fold)
        total_add(e, s->total, operands);
}

static void scan_item(Emitter *e, void *context, Item *item, Val lane) {
    const Scanner *s = context;
    for (const Inst *collective; (collective = item_run(item)) != s->stop;) {
        int number = collective->index;
        item_supply(item, s->lanes ? lanes_step(e, s->lanes[number], lane, item->operands)
                                   : total_step(e, s->running[number], item->operands));
    }
    add_to_total(e, s, s->stop ? item->operands : item_results(item));
}

// --- A running extreme of floats is a slow chain. If the body is cheap, it runs once to note the operands of a
// chunk, which are scanned as vectors, and then again in full.

static bool scans_in_stages(const Code *code) {
    enum { COSTLIEST_BODY = 64 };
    return code->collectives.count == 1 && is_float_extreme(code->collectives.items[0]) &&
           ir_count(code->body, IR_COLLECTIVE) && !ir_count(code->body, IR_CHECK) &&
           ir_cost(code->body) <= COSTLIEST_BODY;
}

static LLVMTypeRef key_type(const Emitter *e) {
    return value_type(e, scalar_unsigned(e->code->collectives.items[0]->types[0]));
}

static Val key_before(Emitter *e, const Scanner *s, Val ordinal) {
    return element_at(e, key_type(e), s->keys, sub(e, ordinal, s->origin));
}

static Val ordinal_of(Emitter *e, const Item *item) {
    return in_scan_order(e, item->position, COMMON(e, positions));
}

static void note_key(Emitter *e, void *scanner, Item *item, UNUSED Val lane) {
    item_run(item);
    store(e, to_key(e, e->code->collectives.items[0], item->operands[0]),
          key_before(e, scanner, add_int(e, ordinal_of(e, item), 1)));
}

static void use_key(Emitter *e, void *scanner, Item *item, UNUSED Val lane) {
    item_run(item);
    Val key = load(e, key_type(e), key_before(e, scanner, ordinal_of(e, item)));
    item_supply(item, (Val[]){from_key(e, e->code->collectives.items[0], key)});
    item_run(item);
    add_to_total(e, scanner, item_results(item));
}

static void scan_in_stages(Emitter *e, Scanner *s, Interval positions) {
    enum { CHUNK = 256 };
    const Fold *fold = e->code->collectives.items[0];
    s->keys = stack_array(e, key_type(e), CHUNK + KEY_VECTOR, "keys");
    store(e, to_key(e, fold, total_get(e, s->running[0])[0]), s->keys);
    Loop start = begin_for(e, positions.first, positions.end, index_of(e, CHUNK), "chunk");
    Interval chunk = {start.index, minimum(e, add_int(e, start.index, CHUNK), positions.end)};
    s->origin = chunk.first;
    traverse(e, chunk, (Visitor){note_key, s, .dry = true});
    scan_keys(e, fold, key_type(e), s->keys, add_int(e, sub(e, chunk.end, chunk.first), 1));
    traverse(e, chunk, (Visitor){use_key, s, .dry = false});
    store(e, load(e, key_type(e), key_before(e, s, chunk.end)), s->keys);
    end_rolled_loop(e, start);
}

// --- Launches

Table final_parts(Emitter *e) {
    return (Table){e->code->fold, ADDRESS(e, scratch), .count = COMMON(e, units)};
}

static Table unit_totals(Emitter *e, int collective) {
    return (Table){.fold = e->code->collectives.items[collective],
                   .base = scratch_at(e, OWN_WORD(e, CpuScanArguments, totals, collective)),
                   .count = COMMON(e, units)};
}

void finish_final_parts(Emitter *e, int launch) {
    if (!e->code->fold) return;
    Branch last = begin_launch(e, launch);
    Val *total = fold_table(e, final_parts(e), index_of(e, 0), index_of(e, 1), COMMON(e, units));
    finish_folds(e, index_of(e, 0), 1, &total);
    end_if(e, last);
}

static void scan_launch(Emitter *e, const Inst *stop) {
    int count = e->code->collectives.count;
    Branch launch = begin_launch(e, stop ? stop->index : count);
    Scanner s = {.stop = stop, .running = NEW_ARRAY(e->arena, Total, count)};
    for (const Inst *inst = e->code->body->body.first; inst != stop; inst = inst->next) {
        if (inst->op != IR_COLLECTIVE) continue;
        s.running[inst->index] = total_new(e, e->code->collectives.items[inst->index]);
        total_set(e, s.running[inst->index],
                  fold_table(e, unit_totals(e, inst->index), index_of(e, 0), index_of(e, 1), e->task));
    }
    Table totals = stop ? unit_totals(e, stop->index) : final_parts(e);
    if (totals.fold && is_float_extreme(totals.fold))
        s.extreme = extreme_new(e, totals.fold);
    else if (totals.fold)
        s.total = total_new(e, totals.fold);
    Interval positions = task_positions(e, OWN(e, CpuScanArguments, positions_a_task));
    if (!stop && scans_in_stages(e->code))
        scan_in_stages(e, &s, positions);
    else
        traverse(e, positions, (Visitor){scan_item, &s, .dry = stop != NULL});
    if (s.extreme.fold) table_set(e, totals, e->task, (Val[]){extreme_get(e, &s.extreme)});
    if (s.total.fold) table_set(e, totals, e->task, total_get(e, s.total));
    end_if(e, launch);
}

void cpu_scan(Emitter *e) {
    EACH_INST (inst, e->code->body->body)
        if (inst->op == IR_COLLECTIVE) scan_launch(e, inst);
    scan_launch(e, NULL);
    finish_final_parts(e, e->code->collectives.count + 1);
}

void cpu_scan_columns(Emitter *e) {
    Branch scanning = begin_launch(e, 0);
    Scanner s = {.lanes = NEW_ARRAY(e->arena, Table, e->code->collectives.count)};
    if (e->code->fold) s.total = total_new(e, e->code->fold);
    StripValues strips = OWN_STRIPS(e, CpuColumnScanArguments);
    Interval numbers = unit_strips(e, strips, e->task);
    Loop number = begin_count(e, numbers.first, numbers.end, "strip");
    Strip strip = strip_of(e, strips, number.index);
    for (int i = 0; i < e->code->collectives.count; i++)
        s.lanes[i] = lanes_new(e, e->code->collectives.items[i], strip.count);
    traverse_strip(e, strip, up_to(e, COMMON(e, along)), (Visitor){scan_item, &s, .dry = false});
    end_rolled_loop(e, number);
    if (s.total.fold) table_set(e, final_parts(e), e->task, total_get(e, s.total));
    end_if(e, scanning);
    finish_final_parts(e, 1);
}
