#include "codegen/gpu/stages.h"

Val *arguments_in_cell(const StageRun *run, int number, int more) {
    const Cells *c = run->cells;
    const Stage *stage = run->stage;
    Cell cell = cell_of(c, number);
    Val *arguments = trip_arguments(c->e, run->pass, stage->taps.count + more);
    place_cell(c, cell, arguments);
    if (stage->guard == GUARD_KEPT) arguments[GUARD_ARGUMENT] = is_kept(c, cell);
    if (stage->guard == GUARD_FRESH) arguments[GUARD_ARGUMENT] = is_fresh(c, cell, run->pass, stage);
    for (int t = 0; t < stage->taps.count; t++) {
        Cell tapped = cell;
        for (int axis = 0; axis < TILE_AXES; axis++)
            if (axis != c->streamed) tapped.at[axis] += stage->taps.items[t].steps[axis];
        if (run->rings[t]) arguments[FIRST_TAP_ARGUMENT + t] = ring_value(run->rings[t], tapped);
    }
    return arguments;
}

static void add_to_total(const StageRun *run, Val **operands) {
    const Cells *c = run->cells;
    const Fold *fold = run->total.fold;
    // The cells of a vector are kept together, so one choice serves them all.
    for (int number = 0; number < c->count; number += c->v.width) {
        Val *of_vector = operands[number];
        for (int i = 1; i < c->v.width; i++) of_vector = combine(c->e, fold, of_vector, operands[number + i]);
        total_add(c->e, run->total, or_identity(c->e, fold, is_kept(c, cell_of(c, number)), of_vector));
    }
}

// Each cell runs as soon as it has its neighbours, which keeps few of them in registers at once.
Val **run_stage(const StageRun *run) {
    const Cells *c = run->cells;
    const Stage *stage = run->stage;
    Emitter *e = c->e;
    if (stage->kind == STAGE_SCATTER) return scatter_entries(run);
    if (stage->kind == STAGE_GATHER) {
        if (run->zone == ZONE_ANY) gather_entries(run);
        return NULL;
    }
    const Function *body = stage->bodies[run->zone];
    Faults faults = trip_faults(e, body);
    Val **results = NEW_ARRAY(e->arena, Val *, c->count);
    for (int number = 0; number < c->count; number++)
        results[number] = trip_apply(e, body, arguments_in_cell(run, number, 0), faults);
    trip_report(e, faults, run->pass->number, stage->step);
    if (stage->kind == STAGE_FOLD) add_to_total(run, results);

    Val **values = NEW_ARRAY(e->arena, Val *, stage->value_count);
    for (int i = 0; i < stage->value_count; i++) {
        values[i] = NEW_ARRAY(e->arena, Val, c->count);
        for (int number = 0; number < c->count; number++) values[i][number] = results[number][i];
    }
    return values;
}
