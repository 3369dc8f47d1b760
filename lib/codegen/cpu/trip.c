// A trip on a CPU. Each task takes whole tiles, and moves a front through each. At every step of the front it loads a
// plane, takes each stage of each pass one plane further, and stores a plane of the last pass. All that lies between
// stays in rings of a few planes, which fit the cache.
//
//     schedule/cpu/rings.h    how far each stage is behind the front
//     window.h                which cells a tile computes in each pass
//     stages.c                how a row becomes vectors
//
// The passes are a loop at run time, so one kernel serves any depth and any size of tile. This is 3.5D blocking (Nguyen
// et al., 2010), except that threads do not share a tile, and so never wait for one another.
#include "codegen/cpu/schedules.h"
#include "codegen/cpu/stages.h"

typedef struct {
    Window w;
    Val shared;   // on the stack: a word for each value that the stages share, in each pass
    Table totals; // on the stack: the lanes of each pass
} Task;

// --- Sources and sinks

// Moves cells of a row between an array and a ring, which is given from place 0.
typedef struct {
    const Terminal *terminal;
    int buffer;
    bool loads;
    Val *arguments;
    Val row;
} Transfer;

// Gives the cell's offset in the array, and whether it has one.
static Val *locate(const Window *w, const Transfer *t, Val index) {
    give_cell_arguments(w, LANE_AXIS, index, t->arguments);
    return trip_apply(w->e, t->terminal->locate, t->arguments, (Faults){0});
}

static void copy_bytes(Emitter *e, Val to, Val from, Interval bytes) {
    LLVMBuildMemCpy(e->builder, element_at(e, e->i8, to, bytes.first), 1, element_at(e, e->i8, from, bytes.first), 1,
                    sub(e, bytes.end, bytes.first));
}

// Whole lines go past the cache, which would only have to read them first and then push rings out for them.
static void stream_bytes(Emitter *e, Val to, Val from, Val count) {
    static const char kind[] = "nontemporal";
    Val line = index_of(e, CACHE_LINE_BYTES);
    Val to_next_line = modulo(e, sub(e, line, LLVMBuildPtrToInt(e->builder, to, e->i64, "")), line);
    Val first = minimum(e, to_next_line, count);
    Val end = sub(e, count, modulo(e, sub(e, count, first), line));
    copy_bytes(e, to, from, up_to(e, first));
    Loop byte = begin_for(e, first, end, line, "line");
    Val cells =
        load(e, LLVMVectorType(e->i64, CACHE_LINE_BYTES / sizeof(int64_t)), element_at(e, e->i8, from, byte.index));
    LLVMSetAlignment(cells, 1);
    Val stored = store(e, cells, element_at(e, e->i8, to, byte.index));
    LLVMSetAlignment(stored, CACHE_LINE_BYTES);
    LLVMMetadataRef hint = LLVMValueAsMetadata(int32(e, 1));
    LLVMSetMetadata(stored, LLVMGetMDKindIDInContext(e->context, kind, strlen(kind)),
                    LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, &hint, 1)));
    end_rolled_loop(e, byte);
    copy_bytes(e, to, from, (Interval){end, count});
}

static void move_cells(const Window *w, const Transfer *t, Val place, Val shift, Val count) {
    Emitter *e = w->e;
    Scalar type = type_of_value(w, t->terminal->value);
    Val *located = locate(w, t, add(e, place, shift));
    Val in_array = buffer_at(e, t->buffer, located[0]);
    Val in_ring = element_at(e, memory_type(e, type), t->row, place);
    Val bytes = mul_int(e, count, scalar_bytes(type));
    Branch exists = begin_if(e, located[1], "exists");
    if (t->loads)
        copy_bytes(e, in_ring, in_array, up_to(e, bytes));
    else if (t->terminal->is_dense)
        stream_bytes(e, in_array, in_ring, bytes);
    else
        copy_bytes(e, in_array, in_ring, up_to(e, bytes));
    end_if(e, exists);
}

static void move_row(const Window *w, const Transfer *t, Interval places) {
    Emitter *e = w->e;
    Var next = var_new(e, places.first, "next");
    Loop pieces = begin_loop(e, "piece");
    Val first = get(e, next);
    leave_unless(e, pieces, less(e, first, places.end));
    Val index = index_at(w, LANE_AXIS, first);
    Val before_wrapping = minimum(e, sub(e, places.end, first), sub(e, w->axes[LANE_AXIS].size, index));
    Val count = t->terminal->is_dense ? before_wrapping : index_of(e, 1);
    move_cells(w, t, first, sub(e, index, first), count);
    set(e, next, add(e, first, count));
    end_rolled_loop(e, pieces);
}

static void move_plane(const Window *w, Transfer t, Val ring, Val plane) {
    Emitter *e = w->e;
    Interval places[TILE_AXES];
    for (int axis = 0; axis < TILE_AXES; axis++)
        places[axis] = t.loads ? fresh_places(w, axis, index_of(e, 0), NULL) : w->axes[axis].kept;
    Branch needed = begin_if(e, lies_in(e, plane, places[w->front_axis]), t.loads ? "load" : "store");
    t.arguments = trip_arguments(e, NULL, 0);
    give_cell_arguments(w, w->front_axis, index_at(w, w->front_axis, plane), t.arguments);
    Val in_ring = plane_in_ring(w, t.terminal->value, ring, plane);
    Loop row = begin_count(e, places[w->row_axis].first, places[w->row_axis].end, "row");
    give_cell_arguments(w, w->row_axis, index_at(w, w->row_axis, row.index), t.arguments);
    t.row = row_in_plane(w, t.terminal->value, in_ring, row.index);
    move_row(w, &t, places[LANE_AXIS]);
    end_rolled_loop(e, row);
    end_if(e, needed);
}

// --- What the stages share

static int count_shared(const Emitter *e) {
    return e->code->body->results.count - e->code->trip->scalar_count;
}

static Val shared_word(Emitter *e, Val shared, Val pass, int number) {
    return element_at(e, e->i64, shared, add_int(e, mul_int(e, pass, count_shared(e)), number));
}

// The front comes to each pass many times.
static Val tabulate_shared(Emitter *e) {
    Val shared = stack_array(e, e->i64, MOST_CPU_PASSES * count_shared(e), "shared");
    Var *scalars = trip_scalars(e);
    Loop passes = begin_count(e, index_of(e, 0), TRIP_WORD(e, passes), "share");
    Pass pass = trip_begin_pass(e, scalars, passes.index);
    for (int i = 0; i < count_shared(e); i++)
        store(e, to_bits(e, pass.shared[i], e->i64), shared_word(e, shared, passes.index, i));
    end_rolled_loop(e, passes);
    return shared;
}

static Pass recall_pass(Emitter *e, Val shared, Val number) {
    Pass pass = {number, add(e, TRIP_WORD(e, first_pass), number), NEW_ARRAY(e->arena, Val, count_shared(e))};
    Inst *const *results = e->code->body->results.items + e->code->trip->scalar_count;
    for (int i = 0; i < count_shared(e); i++) {
        Val word = load(e, e->i64, shared_word(e, shared, number, i));
        pass.shared[i] = from_bits(e, word, value_type(e, results[i]->type));
    }
    return pass;
}

// --- Folds

static Table begin_totals(Emitter *e) {
    const Fold *fold = e->code->fold;
    if (!fold) return (Table){0};
    int lanes = MOST_CPU_PASSES * e->variant.width;
    Table totals = {fold, stack_array(e, e->i64, lanes * fold->count, "totals"), .count = index_of(e, lanes)};
    Loop lane = begin_count(e, index_of(e, 0), mul_int(e, TRIP_WORD(e, passes), e->variant.width), "clear");
    table_set(e, totals, lane.index, identity(e, fold));
    end_vector_loop(e, lane, 1);
    return totals;
}

static Table totals_of_stage(Emitter *e, Table totals, const Stage *stage, Val pass) {
    if (stage->kind != STAGE_FOLD) return (Table){0};
    totals.fold = e->code->collectives.items[stage->fold];
    totals.base = element_at(e, e->i64, totals.base, mul_int(e, totals.count, first_scalar_of_fold(e, stage)));
    totals.first = mul_int(e, pass, e->variant.width);
    return totals;
}

// Scratch starts with each task's total of each pass.
static Table table_of_tasks(Emitter *e) {
    return (Table){e->code->fold, ADDRESS(e, scratch),
                   .count = mul(e, TRIP_WORD(e, passes), OWN(e, CpuTripArguments, tasks))};
}

static void hand_in_totals(Emitter *e, Table totals) {
    Val width = index_of(e, e->variant.width);
    Loop pass = begin_count(e, index_of(e, 0), TRIP_WORD(e, passes), "hand_in");
    Val *total = fold_table(e, totals, mul(e, pass.index, width), index_of(e, 1), width);
    table_set(e, table_of_tasks(e), mul_add(e, pass.index, OWN(e, CpuTripArguments, tasks), e->task), total);
    end_rolled_loop(e, pass);
}

static Val *fold_of_pass(Emitter *e, Val number) {
    Val tasks = OWN(e, CpuTripArguments, tasks);
    return fold_table(e, table_of_tasks(e), mul(e, number, tasks), index_of(e, 1), tasks);
}

// --- The front

static void run_pass(const Task *task, Val number, Val front, Val *rings) {
    const Window *w = &task->w;
    Emitter *e = w->e;
    Pass pass = recall_pass(e, task->shared, number);
    for (int s = 0; s < w->trip->stages.count; s++) {
        const Stage *stage = &w->trip->stages.items[s];
        for (int value = stage->first_value; value < stage->first_value + stage->value_count; value++)
            rings[value] = ring_of_stage(w, value, number);
        Val plane = add_int(e, front, -w->rings.stage_lags[s]);
        run_stage_in_plane(w, stage, &pass, rings, plane, totals_of_stage(e, task->totals, stage, number));
    }
}

static void store_sinks(const Window *w, Val front, const Val *rings) {
    for (int i = 0; i < w->trip->sinks.count; i++) {
        const Terminal *sink = &w->trip->sinks.items[i];
        Val plane = add_int(w->e, front, -w->rings.of_values[sink->value].lag);
        move_plane(w, (Transfer){sink, .buffer = w->e->code->sinks.items[i]}, rings[sink->value], plane);
    }
}

static void step_front(const Task *task, Val front) {
    const Window *w = &task->w;
    Emitter *e = w->e;
    const Terminal *sources = w->trip->sources.items;
    int source_count = w->trip->sources.count;
    Var *carried = NEW_ARRAY(e->arena, Var, source_count);
    for (int i = 0; i < source_count; i++) {
        Val ring = first_ring_of_source(w, sources[i].value);
        move_plane(w, (Transfer){&sources[i], e->code->sources.items[i], .loads = true}, ring, front);
        carried[i] = var_new(e, ring, "ring");
    }

    Val *rings = NEW_ARRAY(e->arena, Val, w->trip->values.count);
    Loop pass = begin_count(e, index_of(e, 0), TRIP_WORD(e, passes), "pass");
    Val front_of_pass = sub(e, front, mul_int(e, pass.index, w->rings.pass_lag));
    for (int i = 0; i < source_count; i++) rings[sources[i].value] = get(e, carried[i]);
    run_pass(task, pass.index, front_of_pass, rings);
    Branch is_last = begin_if(e, equal(e, add_int(e, pass.index, 1), TRIP_WORD(e, passes)), "last_pass");
    store_sinks(w, front_of_pass, rings);
    end_if(e, is_last);
    for (int i = 0; i < source_count; i++) set(e, carried[i], rings[sources[i].next]);
    end_rolled_loop(e, pass);
}

static void run_tile(Task *task, Val tile) {
    Window *w = &task->w;
    Emitter *e = w->e;
    window_move_to(w, tile);
    Interval loaded = fresh_places(w, w->front_axis, index_of(e, 0), NULL);
    Val lag_of_last_pass = mul_int(e, add_int(e, TRIP_WORD(e, passes), -1), w->rings.pass_lag);
    Val end = add_int(e, add(e, loaded.end, lag_of_last_pass), w->rings.longest_lag);
    Loop front = begin_count(e, loaded.first, end, "front");
    step_front(task, front.index);
    end_rolled_loop(e, front);
}

void cpu_trip(Emitter *e) {
    Branch tiles = begin_launch(e, 0);
    Task task = {.w = window_new(e)};
    task.shared = tabulate_shared(e);
    task.totals = begin_totals(e);
    Loop tile = begin_for(e, e->task, COMMON(e, units), OWN(e, CpuTripArguments, tasks), "tile");
    run_tile(&task, tile.index);
    end_rolled_loop(e, tile);
    // Stores that pass the cache keep no order with the one that says the task is done.
    LLVMBuildFence(e->builder, LLVMAtomicOrderingSequentiallyConsistent, false, "");
    if (e->code->fold) hand_in_totals(e, task.totals);
    begin_else(e, &tiles);
    if (e->code->finish) trip_finish(e, fold_of_pass);
    end_if(e, tiles);
}
