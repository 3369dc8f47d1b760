// The interior of a row is covered with chunks of `variant.width` cells, each of which LLVM makes straight vector code.
// They overlap where they have to, so that most are aligned and none leaves a tail:
//
//     the row     b i i i i i i i i i i i i i b      b: at a border, so computed alone
//     chunks        [-----]       [-----]
//                         [-----]     [-----]
//
// A chunk's results go to the stack first. That tells LLVM that they overlap no tap, and it then keeps them in
// registers. A chunk only notes that it faulted, and its cells are then gone over one by one for the details.
#include "codegen/cpu/stages.h"

#include "codegen/vectors.h"
#include "scalar/passes.h"

typedef struct {
    const Window *w;
    const Stage *stage;
    const Pass *pass;
    Table totals;
    Val *arguments; // but for those that differ along a row
    // Where the row in hand starts, for each tap and for each result.
    Val *tapped;
    Val *results;
} Row;

// As one that collects a few cells is, away from those.
static bool is_idle(const Stage *stage, const Function *body) {
    return stage->kind == STAGE_MAP && !stage->value_count && !ir_count(body, IR_STORE) && !ir_count(body, IR_CHECK);
}

static bool is_needed(const Row *row, int value) {
    return row->w->rings.of_values[value].is_read;
}

// --- Cells

static Val cell_in_row(const Window *w, int value, Val row, Val place) {
    return element_at(w->e, memory_type(w->e, type_of_value(w, value)), row, place);
}

static Val *run_cell(const Row *row, const Function *body, Val place, Faults faults) {
    Emitter *e = row->w->e;
    for (int i = 0; i < row->stage->taps.count; i++) {
        int value = row->stage->taps.items[i].value;
        Scalar type = type_of_value(row->w, value);
        Val tapped;
        read_vector(e, type, cell_in_row(row->w, value, row->tapped[i], place), 1, &tapped);
        row->arguments[FIRST_TAP_ARGUMENT + i] = to_held(e, type, tapped);
    }
    return trip_apply(e, body, row->arguments, faults);
}

static void store_results(const Row *row, const Val *results, const Val *rows, Val place) {
    for (int i = 0; i < row->stage->value_count; i++) {
        int value = row->stage->first_value + i;
        if (!is_needed(row, value)) continue;
        Scalar type = type_of_value(row->w, value);
        Val result = from_held(row->w->e, type, results[i]);
        write_vector(row->w->e, type, cell_in_row(row->w, value, rows[i], place), 1, &result);
    }
}

static void run_cells_alone(const Row *row, Interval places, Val shift) {
    Emitter *e = row->w->e;
    const Function *body = row->stage->bodies[ZONE_ANY];
    Faults faults = trip_faults(e, body);
    Loop place = begin_count(e, places.first, places.end, "cell");
    give_cell_arguments(row->w, LANE_AXIS, add(e, place.index, shift), row->arguments);
    Val *results = run_cell(row, body, place.index, faults);
    if (row->stage->kind == STAGE_FOLD) lanes_add(e, row->totals, index_of(e, 0), results);
    store_results(row, results, row->results, place.index);
    end_vector_loop(e, place, 1);
    trip_report(e, faults, row->pass->number, row->stage->step);
}

// --- Chunks

static void copy_chunk(const Row *row, const Val *staged, Val first) {
    Emitter *e = row->w->e;
    for (int i = 0; i < row->stage->value_count; i++) {
        int value = row->stage->first_value + i;
        if (!is_needed(row, value)) continue;
        Scalar type = type_of_value(row->w, value);
        Val chunk = load(e, LLVMVectorType(memory_type(e, type), (unsigned)e->variant.width), staged[i]);
        LLVMSetAlignment(chunk, (unsigned)scalar_bytes(type));
        Val stored = store(e, chunk, cell_in_row(row->w, value, row->results[i], first));
        LLVMSetAlignment(stored, (unsigned)scalar_bytes(type));
    }
}

static void run_chunk(const Row *row, const Function *body, Val first, Val shift, Var faulted) {
    Emitter *e = row->w->e;
    const Stage *stage = row->stage;
    Val *staged = NEW_ARRAY(e->arena, Val, stage->value_count);
    for (int i = 0; i < stage->value_count; i++)
        staged[i] =
            stack_array(e, memory_type(e, type_of_value(row->w, stage->first_value + i)), e->variant.width, "staged");
    Val enough = index_of(e, row->w->trip->margin[LANE_AXIS]);

    Loop lane = begin_count(e, index_of(e, 0), index_of(e, e->variant.width), "lane");
    Val place = add(e, first, lane.index);
    row->arguments[cell_argument(LANE_AXIS, CELL_INDEX)] = add(e, place, shift);
    row->arguments[cell_argument(LANE_AXIS, CELLS_BEFORE)] = enough;
    row->arguments[cell_argument(LANE_AXIS, CELLS_AFTER)] = enough;
    Faults faults = trip_faults(e, body);
    Val *results = run_cell(row, body, place, faults);
    if (stage->kind == STAGE_FOLD) lanes_add(e, row->totals, lane.index, results);
    store_results(row, results, staged, lane.index);
    set(e, faulted, bit_or(e, get(e, faulted), faults_any(e, faults)));
    end_vector_loop(e, lane, e->variant.width);
    copy_chunk(row, staged, first);
}

// A fold must not meet a cell twice, so its chunks do not overlap, and leave a tail.
static Val end_of_chunks(const Row *row, Stretch stretch) {
    Emitter *e = row->w->e;
    if (row->stage->kind != STAGE_FOLD) return stretch.middle;
    Val length = sub(e, stretch.middle, stretch.first);
    return add(e, stretch.first, bit_and(e, length, index_of(e, -e->variant.width)));
}

static void run_chunks(const Row *row, Zone zone, Stretch stretch, Var faulted) {
    Emitter *e = row->w->e;
    const Function *body = row->stage->bodies[zone];
    if (is_idle(row->stage, body)) return;
    int width = e->variant.width;
    Val last = add_int(e, end_of_chunks(row, stretch), -width);
    Var next = var_new(e, stretch.first, "next");
    Loop chunks = begin_loop(e, "chunk");
    Val first = get(e, next);
    run_chunk(row, body, minimum(e, first, last), stretch.shift, faulted);
    Val aligned = row->stage->kind == STAGE_FOLD ? first : bit_and(e, first, index_of(e, -width));
    set(e, next, add_int(e, aligned, width));
    leave_unless(e, chunks, less(e, first, last));
    end_rolled_loop(e, chunks);
}

// --- Rows

static void run_stretch(const Row *row, Stretch stretch, Val row_is_clear) {
    Emitter *e = row->w->e;
    bool has_interior_copy = row->stage->bodies[ZONE_INTERIOR] != row->stage->bodies[ZONE_ANY];
    Var faulted = var_new(e, LLVMConstNull(e->i1), "faulted");
    Val is_long = less(e, index_of(e, e->variant.width - 1), sub(e, stretch.middle, stretch.first));
    Branch chunked = begin_if(e, is_long, "chunked");
    Branch interior = begin_if(e, has_interior_copy ? row_is_clear : NULL, "interior");
    run_chunks(row, ZONE_INTERIOR, stretch, faulted);
    if (has_interior_copy) {
        begin_else(e, &interior);
        run_chunks(row, ZONE_ANY, stretch, faulted);
    }
    end_if(e, interior);
    end_if(e, chunked);
    Val is_done = bit_and(e, is_long, bit_not(e, get(e, faulted)));
    run_cells_alone(row, (Interval){choose(e, is_done, end_of_chunks(row, stretch), stretch.first), stretch.end},
                    stretch.shift);
}

// What leaves the tile is computed only in the cells that it keeps.
static Interval places_of_stage(const Row *row, int axis) {
    bool is_for_kept = row->stage->kind == STAGE_FOLD || row->stage->guard == GUARD_KEPT;
    return is_for_kept ? row->w->axes[axis].kept : fresh_places(row->w, axis, row->pass->number, &row->stage->stale);
}

// Gives whether the plane or the row is in the interior.
static Val enter_place(const Row *row, int axis, Val place) {
    Val index = index_at(row->w, axis, place);
    give_cell_arguments(row->w, axis, index, row->arguments);
    return is_clear_along(row->w, axis, (Interval){index, add_int(row->w->e, index, 1)});
}

// That of each tap, and then that of each result.
static Val *find_planes(const Row *row, const Val *rings, Val plane) {
    const Window *w = row->w;
    Emitter *e = w->e;
    const Stage *stage = row->stage;
    Val *planes = NEW_ARRAY(e->arena, Val, stage->taps.count + stage->value_count);
    for (int i = 0; i < stage->taps.count; i++) {
        const Tap *tap = &stage->taps.items[i];
        planes[i] = plane_in_ring(w, tap->value, rings[tap->value], add_int(e, plane, tap->steps[w->front_axis]));
    }
    for (int i = 0; i < stage->value_count; i++)
        planes[stage->taps.count + i] = plane_in_ring(w, stage->first_value + i, rings[stage->first_value + i], plane);
    return planes;
}

static void find_rows(const Row *row, const Val *planes, Val place) {
    const Window *w = row->w;
    const Stage *stage = row->stage;
    for (int i = 0; i < stage->taps.count; i++) {
        const Tap *tap = &stage->taps.items[i];
        Val start = row_in_plane(w, tap->value, planes[i], add_int(w->e, place, tap->steps[w->row_axis]));
        row->tapped[i] = cell_in_row(w, tap->value, start, index_of(w->e, tap->steps[LANE_AXIS]));
    }
    for (int i = 0; i < stage->value_count; i++)
        row->results[i] = row_in_plane(w, stage->first_value + i, planes[stage->taps.count + i], place);
}

void run_stage_in_plane(const Window *w, const Stage *stage, const Pass *pass, const Val *rings, Val plane,
                        Table totals) {
    Emitter *e = w->e;
    Row row = {w,
               stage,
               pass,
               totals,
               trip_arguments(e, pass, stage->taps.count),
               NEW_ARRAY(e->arena, Val, stage->taps.count),
               NEW_ARRAY(e->arena, Val, stage->value_count)};
    row.arguments[GUARD_ARGUMENT] = LLVMConstAllOnes(e->i1);
    Branch needed = begin_if(e, lies_in(e, plane, places_of_stage(&row, w->front_axis)), "stage");
    Val plane_is_clear = enter_place(&row, w->front_axis, plane);
    bool is_idle_midway = e->kernel->kernel->domain.rank > 1 && is_idle(stage, stage->bodies[ZONE_MIDWAY]);
    Branch has_work = begin_if(e, is_idle_midway ? bit_not(e, plane_is_clear) : NULL, "has_work");
    const Val *planes = find_planes(&row, rings, plane);
    Interval rows = places_of_stage(&row, w->row_axis);
    Interval lanes = places_of_stage(&row, LANE_AXIS);

    Loop place = begin_count(e, rows.first, rows.end, "row");
    Val is_clear = bit_and(e, plane_is_clear, enter_place(&row, w->row_axis, place.index));
    find_rows(&row, planes, place.index);
    Stretch stretch;
    Loop stretches = begin_stretches(w, lanes, &stretch);
    run_stretch(&row, stretch, is_clear);
    end_rolled_loop(e, stretches);
    end_rolled_loop(e, place);
    end_if(e, has_work);
    end_if(e, needed);
}
