#include "codegen/cpu/traverse.h"

#include "codegen/cpu/chains.h"
#include "codegen/cpu/lockstep.h"
#include "scalar/passes.h"

#include <llvm-c/DebugInfo.h>

Interval interval_part(Emitter *e, Interval whole, Val number, Val length) {
    Val first = minimum(e, mul_add(e, number, length, whole.first), whole.end);
    return (Interval){first, minimum(e, add(e, first, length), whole.end)};
}

Interval up_to(Emitter *e, Val end) {
    return (Interval){index_of(e, 0), end};
}

Val lies_in(Emitter *e, Val number, Interval interval) {
    return less(e, sub(e, number, interval.first), sub(e, interval.end, interval.first));
}

Interval task_positions(Emitter *e, Val positions_a_task) {
    return interval_part(e, up_to(e, COMMON(e, positions)), e->task, positions_a_task);
}

Branch begin_launch(Emitter *e, int launch) {
    return begin_if(e, is_int(e, COMMON(e, launch), launch), "launch");
}

Val end_vector_loop(Emitter *e, Loop loop, int width) {
    LoopHint hints[] = {
        {"llvm.loop.vectorize.width", width}, {"llvm.loop.interleave.count", 1}, {"llvm.loop.unroll.count", 1}};
    Val back_edge = end_loop(e, loop);
    hint_loop(e, back_edge, hints, COUNT_OF(hints));
    return back_edge;
}

// Positions that differ only in their last index.
typedef struct {
    Val position;
    const Val *indices;
    Visitor visitor;
} Run;

static Item place_item(Emitter *e, const Run *run, const Function *body, Val lane) {
    int moving = has_inner_axes(e->kernel) ? 2 : 1;
    Item item = item_new(e, body, faults_new(e));
    item.dry = run->visitor.dry;
    item.position = add(e, run->position, lane);
    for (int part = 0; part < 3; part++)
        item.indices[part] = part == moving ? add(e, run->indices[part], lane) : run->indices[part];
    if (has_inner_axes(e->kernel)) return item;
    item.position = in_scan_order(e, item.position, COMMON(e, positions));
    item.indices[0] = in_scan_order(e, item.indices[0], COMMON(e, outer));
    item.indices[1] = in_scan_order(e, item.indices[1], COMMON(e, along));
    return item;
}

void load_overwritten(Emitter *e, Item *item) {
    item->loaded = NEW_ARRAY(e->arena, Val, e->kernel->buffers.count);
    for (int i = 0; i < e->kernel->buffers.count; i++)
        if (e->kernel->buffers.items[i].written && e->kernel->buffers.items[i].tile_loaded)
            load_elements(e, i, item->position, 1, &item->loaded[i]);
}

// With `faulted`, a fault only raises that flag, which a vector loop can do.
static void emit_lanes(Emitter *e, const Run *run, const Function *body, Interval lanes, const Var *faulted) {
    Loop lane = begin_count(e, lanes.first, lanes.end, "lane");
    Item item = place_item(e, run, body, lane.index);
    load_overwritten(e, &item);
    Val number = run->visitor.first_lane ? add(e, run->visitor.first_lane, lane.index) : lane.index;
    run->visitor.visit(e, run->visitor.context, &item, number);
    if (faulted)
        set(e, *faulted, bit_or(e, get(e, *faulted), faults_any(e, item.faults)));
    else
        faults_report(e, item.faults);
    spare_loop_analysis(e, body);
    end_loop(e, lane);
}

static bool may_repeat(const Emitter *e, Visitor visitor) {
    enum { COSTLIEST = 256 };
    bool may =
        visitor.repeatable && !e->kernel->kernel->updates && !e->kernel->has_loops && e->kernel->cost <= COSTLIEST;
    EACH (buffer, e->kernel->buffers) may &= !buffer->written || !buffer->tile_loaded;
    return may;
}

// An interior is often a few cells short of whole vectors, which would leave a long tail to scalar code. So it is then
// gone over in two parts that overlap.
static void emit_interior(Emitter *e, const Run *run, Interval lanes, const Var *faulted) {
    enum { WHOLE = 32, MOST_REPEATED = 8 };
    if (!may_repeat(e, run->visitor)) {
        emit_lanes(e, run, e->code->interior, lanes, faulted);
        return;
    }
    Val length = sub(e, lanes.end, lanes.first);
    Val tail = bit_and(e, length, index_of(e, WHOLE - 1));
    Val overlaps =
        bit_and(e, less(e, index_of(e, WHOLE), length), less(e, index_of(e, WHOLE - MOST_REPEATED - 1), tail));
    Var first = var_new(e, lanes.first, "first");
    Var end = var_new(e, choose(e, overlaps, sub(e, lanes.end, tail), lanes.end), "end");
    Loop part = begin_loop(e, "part");
    emit_lanes(e, run, e->code->interior, (Interval){get(e, first), get(e, end)}, faulted);
    leave_unless(e, part, less(e, get(e, end), lanes.end));
    set(e, first, add_int(e, lanes.end, -WHOLE));
    set(e, end, lanes.end);
    end_rolled_loop(e, part);
}

static void emit_zones(Emitter *e, const Run *run, Val count, const Var *faulted) {
    if (!e->code->zone) {
        emit_lanes(e, run, e->code->body, (Interval){index_of(e, 0), count}, faulted);
        return;
    }
    Var next = var_new(e, index_of(e, 0), "next");
    Loop zones = begin_loop(e, "zone");
    Val first = get(e, next);
    leave_unless(e, zones, less(e, first, count));
    Item probe = place_item(e, run, e->code->body, first);
    const Val *zone = item_zone(&probe);
    Interval lanes = {first, minimum(e, add(e, first, zone[1]), count)};
    Branch interior = begin_if(e, zone[0], "interior");
    emit_interior(e, run, lanes, faulted);
    begin_else(e, &interior);
    emit_lanes(e, run, e->code->body, lanes, faulted);
    end_if(e, interior);
    set(e, next, lanes.end);
    end_rolled_loop(e, zones);
}

void run_item(UNUSED Emitter *e, UNUSED void *context, Item *item, UNUSED Val lane) {
    item_run(item);
}

void traverse_run(Emitter *e, Val position, const Val indices[3], Val count, Visitor visitor) {
    const Function *body = e->code->body;
    if (e->variant.form == FORM_CPU_MAP && e->variant.width > 1) {
        run_in_lockstep(e, position, indices, count);
        return;
    }
    Run run = {position, indices, visitor};
    bool can_replay = !ir_count(body, IR_COLLECTIVE) && !ir_count(body, IR_LOOP) && !e->kernel->kernel->updates;
    if (!ir_count(body, IR_CHECK) || !can_replay) {
        emit_zones(e, &run, count, NULL);
        return;
    }
    // A run that faulted is gone over again, for the details.
    Var faulted = var_new(e, LLVMConstNull(e->i1), "faulted");
    emit_zones(e, &run, count, &faulted);
    Branch replay = begin_if(e, get(e, faulted), "replay");
    run.visitor = (Visitor){.visit = run_item, .dry = true};
    emit_lanes(e, &run, body, (Interval){index_of(e, 0), count}, NULL);
    end_if(e, replay);
}

void traverse(Emitter *e, Interval positions, Visitor visitor) {
    Val zero = index_of(e, 0);
    Val along = COMMON(e, along);
    if (!e->kernel->indexed || !e->kernel->kernel->axes.first) {
        traverse_run(e, positions.first, (Val[]){zero, positions.first, zero}, sub(e, positions.end, positions.first),
                     visitor);
        return;
    }
    Var next = var_new(e, positions.first, "next");
    Var row = var_new(e, quotient(e, positions.first, choose(e, is_int(e, along, 0), index_of(e, 1), along)), "row");
    Loop rows = begin_loop(e, "rows");
    Val position = get(e, next);
    Val start = mul(e, get(e, row), along);
    Val end = minimum(e, add(e, start, along), positions.end);
    leave_unless(e, rows, less(e, position, positions.end));
    traverse_run(e, position, (Val[]){get(e, row), sub(e, position, start), zero}, sub(e, end, position), visitor);
    set(e, next, end);
    set(e, row, add_int(e, get(e, row), 1));
    end_rolled_loop(e, rows);
}

Table lanes_new(Emitter *e, const Fold *fold, Val count) {
    Table lanes = {fold, stack_array(e, e->i64, e->variant.width * fold->count, "lanes"),
                   .count = index_of(e, e->variant.width)};
    Loop lane = begin_count(e, index_of(e, 0), count, "clear");
    table_set(e, lanes, lane.index, identity(e, fold));
    end_rolled_loop(e, lane);
    return lanes;
}

void lanes_add(Emitter *e, Table lanes, Val lane, const Val *right) {
    table_set(e, lanes, lane, combine(e, lanes.fold, table_get(e, lanes, lane), right));
}

Val *lanes_step(Emitter *e, Table lanes, Val lane, const Val *operands) {
    Val *before = table_get(e, lanes, lane);
    Val *after = combine(e, lanes.fold, before, operands);
    table_set(e, lanes, lane, after);
    return lanes.fold->inclusive ? after : before;
}

Val *fold_table(Emitter *e, Table table, Val first, Val stride, Val count) {
    Total total = total_new(e, table.fold);
    Loop entry = begin_count(e, index_of(e, 0), count, "entry");
    total_add(e, total, table_get(e, table, mul_add(e, entry.index, stride, first)));
    end_rolled_loop(e, entry);
    return total_get(e, total);
}

Interval unit_strips(Emitter *e, StripValues strips, Val unit) {
    return interval_part(e, up_to(e, strips.count), unit, strips.for_a_unit);
}

Strip strip_of(Emitter *e, StripValues strips, Val number) {
    Val inner = mul_int(e, modulo(e, number, strips.in_a_row), e->variant.width);
    Val remaining = sub(e, COMMON(e, inner), inner);
    return (Strip){quotient(e, number, strips.in_a_row), inner, minimum(e, remaining, index_of(e, e->variant.width))};
}

// A few rows at a time go across in pieces, so that the accumulators of a piece stay in the first cache.
void traverse_strip(Emitter *e, Strip strip, Interval rows, Visitor visitor) {
    enum { BAND = 8, PIECE = 128 };
    Loop band = begin_for(e, rows.first, rows.end, index_of(e, BAND), "band");
    Loop piece = begin_for(e, index_of(e, 0), strip.count, index_of(e, PIECE), "piece");
    Loop step = begin_count(e, band.index, minimum(e, add_int(e, band.index, BAND), rows.end), "row");
    Val row = in_scan_order(e, step.index, COMMON(e, along));
    Val column = add(e, strip.inner, piece.index);
    Val position = mul_add(e, mul_add(e, strip.outer, COMMON(e, along), row), COMMON(e, inner), column);
    visitor.first_lane = piece.index;
    traverse_run(e, position, (Val[]){strip.outer, row, column},
                 minimum(e, sub(e, strip.count, piece.index), piece.step), visitor);
    end_rolled_loop(e, step);
    end_rolled_loop(e, piece);
    end_rolled_loop(e, band);
}
