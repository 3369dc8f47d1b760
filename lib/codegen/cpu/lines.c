// Sequential scans along rows. A step has to wait for the one before, so the vectors go across a band of rows, while
// the body's loads and stores want to go along them. A tile of the band is therefore turned around on the stack:
//
//     along each row      the body runs up to its collective, and stages the operands with the rows side by side
//     across the rows     one step after another, each of which is a loop that LLVM vectorises
//     along each row      the body runs again, in full, and takes its folds from the stage
//
// What only leads up to the operands is dead in the second run. Each further collective adds the first two of these.
#include "schedule/cpu/lines.h"
#include "codegen/cpu/scan.h"
#include "codegen/cpu/schedules.h"
#include "codegen/shuttle.h"

typedef struct {
    Shuttle *shuttles; // by collective
    Table *running;    // likewise, with an entry for each row
    Total total;       // of the body's results
    Interval rows, steps;

    // Of the run in hand:
    const Inst *stop; // the collective whose operands are staged, or NULL for the whole body
    Val row_in_band;
} Band;

static Val slot_of(Emitter *e, Val row_in_band, Val step) {
    return add(e, mul_int(e, step, e->variant.width), row_in_band);
}

static void visit_step(Emitter *e, void *context, Item *item, Val step) {
    const Band *band = context;
    Val slot = slot_of(e, band->row_in_band, step);
    for (const Inst *collective; (collective = item_run(item)) != band->stop;)
        supply_staged(e, &band->shuttles[collective->index], slot, item);
    if (band->stop)
        stage_operands(e, &band->shuttles[band->stop->index], slot, item);
    else if (band->total.fold)
        total_add(e, band->total, item_results(item));
}

static Val length_of(Emitter *e, Interval interval) {
    return sub(e, interval.end, interval.first);
}

static void run_along_rows(Emitter *e, Band *band, const Inst *stop) {
    Loop row = begin_count(e, band->rows.first, band->rows.end, "row");
    band->stop = stop;
    band->row_in_band = sub(e, row.index, band->rows.first);
    Val position = mul_add(e, row.index, COMMON(e, along), band->steps.first);
    traverse_run(e, position, (Val[]){row.index, band->steps.first, index_of(e, 0)}, length_of(e, band->steps),
                 (Visitor){visit_step, band, .dry = stop != NULL});
    end_rolled_loop(e, row);
}

static void step_across_rows(Emitter *e, const Band *band, int collective) {
    const Shuttle *shuttle = &band->shuttles[collective];
    Val rows = e->variant.width > 1 ? length_of(e, band->rows) : index_of(e, 1);
    Loop step = begin_count(e, index_of(e, 0), length_of(e, band->steps), "step");
    Loop lane = begin_count(e, index_of(e, 0), rows, "lane");
    Val slot = slot_of(e, lane.index, step.index);
    stage_fold(e, shuttle, slot,
               lanes_step(e, band->running[collective], lane.index, staged_operands(e, shuttle, slot)));
    end_rolled_loop(e, lane);
    end_rolled_loop(e, step);
}

static void scan_band(Emitter *e, Band *band) {
    Val along = COMMON(e, along);
    for (int i = 0; i < e->code->collectives.count; i++)
        band->running[i] = lanes_new(e, e->code->collectives.items[i], index_of(e, e->variant.width));
    Loop tile = begin_for(e, index_of(e, 0), along, index_of(e, e->variant.depth), "tile");
    band->steps = (Interval){tile.index, minimum(e, add(e, tile.index, tile.step), along)};
    EACH_INST (inst, e->code->body->body) {
        if (inst->op != IR_COLLECTIVE) continue;
        run_along_rows(e, band, inst);
        step_across_rows(e, band, inst->index);
    }
    run_along_rows(e, band, NULL);
    end_rolled_loop(e, tile);
}

void cpu_scan_lines(Emitter *e) {
    int count = e->code->collectives.count;
    int slots = e->variant.width * e->variant.depth;
    Band band = {.shuttles = NEW_ARRAY(e->arena, Shuttle, count), .running = NEW_ARRAY(e->arena, Table, count)};
    for (int i = 0; i < count; i++) {
        const Fold *fold = e->code->collectives.items[i];
        band.shuttles[i] = shuttle_new(e, fold, stack_array(e, e->i8, slots * fold_bytes(fold), "stage"), slots);
    }
    Branch scanning = begin_launch(e, 0);
    if (e->code->fold) band.total = total_new(e, e->code->fold);
    Interval rows = interval_part(e, up_to(e, COMMON(e, outer)), e->task, OWN(e, CpuLineArguments, rows_a_unit));
    Loop first = begin_for(e, rows.first, rows.end, index_of(e, e->variant.width), "band");
    band.rows = (Interval){first.index, minimum(e, add(e, first.index, first.step), rows.end)};
    scan_band(e, &band);
    end_rolled_loop(e, first);
    if (band.total.fold) table_set(e, final_parts(e), e->task, total_get(e, band.total));
    end_if(e, scanning);
    finish_final_parts(e, 1);
}
