// A trip that streams its tile along the leading axis, a plane at each step. All its passes are under way at once,
// each some planes behind the one before, so that no plane is computed twice but at the start (3.5-D blocking; Nguyen
// et al., 2010). For two passes of a stencil that reaches 1, at the step that loads plane 7:
//
//     plane      3   4   5   6   7   8
//     source             q   q   *   l        l: being loaded     *: new in this step     q: in its queue
//     pass 0         q   q   *
//     pass 1             *                    which is stored
//
// schedule/gpu/pipeline.h works out those delays and queues. The queues are in registers, as in AN5D (Matsumura et
// al., 2020). Rows that other threads need are published a step before they are read, into slots that take turns, so a
// star needs one barrier a step however deep it is. A stage that reads around a plane that is new needs one more.
//
// With one pass there may be nothing to gain from sharing rows. Then the tile has no halo and the block no barrier, and
// threads read the cells around their patches from memory, which the caches have.
//
// Steps whose planes are all midway run a copy that knows of no border along the stream, and of no list. Where
// threads read their rings from memory, tiles in the interior may have a third copy, which knows of no border at all.
#include "schedule/gpu/stream.h"
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/stages.h"
#include "support/basics.h"

typedef struct {
    Cells cells;
    Pipeline *pipeline;
    Pass *passes;
    Total **totals; // by pass, and then by stage
    Hits *hits;
    Var ***planes;  // by queue, by age from 1, and by cell
    Var **incoming; // by source, and then by vector
    Var step;
} Streamer;

// One step in the making.
typedef struct {
    Streamer *s;
    Val number;
    Zone zone;
    Ring ***rings;      // by queue and by age
    Val ***patches;     // likewise
    bool has_published; // since the last barrier
    bool has_met;       // at a barrier
} Step;

// With one pass the cache is busy enough with the halos. But a ring is loaded behind the next plane, and waits for it.
static bool prefetches(const Emitter *e) {
    return e->variant.passes > 1 || (e->variant.loads_rings && e->code->trip->repeats);
}

static void move_to(Step *step, int delay) {
    Emitter *e = step->s->cells.e;
    move_patch(&step->s->cells, sub(e, step->number, index_of(e, delay)), step->zone != ZONE_ANY);
}

// --- Queues

static Ring *ring_of(Step *step, int number, int age) {
    const Cells *c = &step->s->cells;
    Emitter *e = c->e;
    const Queue *queue = &step->s->pipeline->queues[number];
    if (step->rings[number][age]) return step->rings[number][age];
    Val shared = NULL;
    if (queue->slots) {
        Val turn = add_int(e, resize(e, step->number, e->i32), queue->slots - age % queue->slots);
        Val slot = modulo(e, turn, int32(e, queue->slots));
        Val offset = mul_int(e, slot, published_bytes(c->v, &queue->reach, queue->type));
        shared = element_at(e, e->i8, simt_dynamic_shared(e),
                            add_int(e, offset, queue_start(step->s->pipeline, c->v, number)));
    }
    Ring *ring = step->rings[number][age] = ring_new(c, queue->type, queue->reach, step->patches[number][age], shared);
    if (!c->v.loads_rings || number >= c->trip->sources.count) return ring;
    move_to(step, queue->delay + age);
    ring_take_from_memory(ring, number);
    return ring;
}

static void enqueue(Step *step, int number, Val *patch) {
    step->patches[number][0] = patch;
    if (!step->s->pipeline->queues[number].is_read_when_new) return;
    ring_publish(ring_of(step, number, 0));
    step->has_published = true;
}

static void read_queues(Step *step) {
    const Streamer *s = step->s;
    Emitter *e = s->cells.e;
    for (int q = 0; q < s->pipeline->queue_count; q++) {
        int depth = s->pipeline->queues[q].depth;
        step->rings[q] = NEW_ARRAY(e->arena, Ring *, depth + 1);
        step->patches[q] = NEW_ARRAY(e->arena, Val *, depth + 1);
        for (int age = 1; age <= depth; age++) {
            Val *patch = step->patches[q][age] = NEW_ARRAY(e->arena, Val, s->cells.count);
            for (int number = 0; number < s->cells.count; number++)
                patch[number] = get(e, s->planes[q][age - 1][number]);
        }
    }
}

static void age_queues(Step *step) {
    const Streamer *s = step->s;
    Emitter *e = s->cells.e;
    bool shares = false;
    for (int q = 0; q < s->pipeline->queue_count; q++) {
        const Queue *queue = &s->pipeline->queues[q];
        if (queue->slots && !queue->is_read_when_new) ring_publish(ring_of(step, q, queue->published_age));
        shares |= queue->slots > 0;
        for (int age = 0; age < queue->depth; age++)
            for (int number = 0; number < s->cells.count; number++)
                set(e, s->planes[q][age][number], step->patches[q][age][number]);
    }
    bool is_safe = s->pipeline->has_spare_slots && step->has_met && !step->has_published;
    if (shares && !is_safe) simt_barrier(e);
    if (!shares && !s->cells.v.loads_rings) simt_warp_barrier(e); // so that the assembler knows that shuffles meet
}

// --- A step

// How many planes at the start of a part only stale cells would read. A coefficient needs no halo.
static int planes_unread(const Cells *c, int source) {
    int unread = c->trip->reach[c->streamed];
    EACH (stage, c->trip->stages)
        EACH (tap, stage->taps)
            if (tap->value == c->trip->sources.items[source].value)
                unread = MIN(unread, stage->stale.back[c->streamed] + tap->steps[c->streamed]);
    return unread;
}

// In place of such planes it goes to the first that is read, which then comes from the cache.
static void move_to_source(Step *step, int source, int ahead) {
    Cells *c = &step->s->cells;
    Emitter *e = c->e;
    Val position = sub(e, step->number, index_of(e, step->s->pipeline->queues[source].delay - ahead));
    int unread = c->v.passes == 1 ? planes_unread(c, source) : 0;
    if (unread > 0) {
        Val first = choose(e, c->axes[c->streamed].open_below, index_of(e, unread), index_of(e, 0));
        position = call_intrinsic(e, "llvm.smax", e->index, 1, (Val[]){position, first}, 2);
    }
    move_patch(c, position, step->zone != ZONE_ANY);
}

static void load_next_planes(Step *step) {
    Streamer *s = step->s;
    Emitter *e = s->cells.e;
    for (int source = 0; source < s->cells.trip->sources.count; source++) {
        move_to_source(step, source, 1);
        Packed next = load_source(&s->cells, source);
        bool is_first = !s->incoming[source];
        if (is_first) s->incoming[source] = NEW_ARRAY(e->arena, Var, next.count);
        for (int i = 0; i < next.count; i++) {
            if (is_first) s->incoming[source][i] = var_new(e, next.vectors[i], "incoming");
            set(e, s->incoming[source][i], next.vectors[i]);
        }
        if (!prefetches(e)) continue;
        move_to_source(step, source, 2);
        prefetch_source(&s->cells, source);
    }
}

static void take_loaded_planes(Step *step) {
    const Cells *c = &step->s->cells;
    for (int source = 0; source < c->trip->sources.count; source++) {
        Packed packed = {.count = c->count / (c->trip->sources.items[source].is_dense ? c->v.width : 1)};
        packed.vectors = NEW_ARRAY(c->e->arena, Val, packed.count);
        for (int i = 0; i < packed.count; i++) packed.vectors[i] = get(c->e, step->s->incoming[source][i]);
        enqueue(step, source, unpack_source(c, source, packed));
    }
}

static void run_level(Step *step, int pass, int number, int *queues) {
    Streamer *s = step->s;
    const Cells *c = &s->cells;
    const Stage *stage = &c->trip->stages.items[number];
    const Level *level = &s->pipeline->levels[pass * c->trip->stages.count + number];
    const bool *used = taps_in_use(c->e->arena, stage, step->zone);
    Ring **rings = NEW_ARRAY(c->e->arena, Ring *, stage->taps.count);
    bool reads_new_rows = false;
    for (int t = 0; t < stage->taps.count; t++) {
        const Tap *tap = &stage->taps.items[t];
        int age = age_of_tap(s->pipeline, level, queues[tap->value], tap);
        if (used[t]) rings[t] = ring_of(step, queues[tap->value], age);
        reads_new_rows |= used[t] && !age && tap_needs_rows(s->pipeline, tap);
    }
    if (reads_new_rows && step->has_published) {
        simt_barrier(c->e);
        step->has_published = false;
        step->has_met = true;
    }
    move_to(step, level->delay);
    Val **values = run_stage(
        &(StageRun){c, stage, step->zone, &s->passes[pass], rings, &s->hits[number], s->totals[pass][number]});
    for (int i = 0; i < stage->value_count; i++) {
        queues[stage->first_value + i] = level->first_queue + i;
        enqueue(step, level->first_queue + i, values[i]);
    }
}

static void store_planes(Step *step, const int *queues) {
    const Cells *c = &step->s->cells;
    for (int sink = 0; sink < c->trip->sinks.count; sink++) {
        if (source_handed_on(c->e->kernel, c->v, sink) >= 0) continue;
        int queue = queues[c->trip->sinks.items[sink].value];
        move_to(step, step->s->pipeline->queues[queue].delay);
        store_sinks(c, sink, 1, &step->patches[queue][0]);
    }
}

static void run_step(Streamer *s, Zone zone) {
    const Trip *trip = s->cells.trip;
    Emitter *e = s->cells.e;
    int count = s->pipeline->queue_count;
    Step step = {s, get(e, s->step), zone, NEW_ARRAY(e->arena, Ring **, count),
                 .patches = NEW_ARRAY(e->arena, Val **, count)};
    read_queues(&step);
    take_loaded_planes(&step);
    load_next_planes(&step);

    int queues[MAX_VALUES];
    for (int pass = 0; pass < s->cells.v.passes; pass++) {
        find_queues_of_sources(trip, pass, queues);
        for (int number = 0; number < trip->stages.count; number++) run_level(&step, pass, number, queues);
    }
    store_planes(&step, queues);
    age_queues(&step);
    set(e, s->step, add_int(e, step.number, 1));
}

// --- The stream

static void begin_queues(Streamer *s) {
    Emitter *e = s->cells.e;
    s->planes = NEW_ARRAY(e->arena, Var **, s->pipeline->queue_count);
    for (int q = 0; q < s->pipeline->queue_count; q++) {
        const Queue *queue = &s->pipeline->queues[q];
        Val zero = LLVMConstNull(value_type(e, held_type(queue->type)));
        s->planes[q] = NEW_ARRAY(e->arena, Var *, queue->depth);
        for (int age = 0; age < queue->depth; age++) {
            s->planes[q][age] = NEW_ARRAY(e->arena, Var, s->cells.count);
            for (int number = 0; number < s->cells.count; number++)
                s->planes[q][age][number] = var_new(e, zero, "queued");
        }
    }
    s->incoming = NEW_ARRAY(e->arena, Var *, s->cells.trip->sources.count);
    load_next_planes(&(Step){s, index_of(e, -1), .zone = ZONE_ANY});
}

static void begin_passes(Streamer *s) {
    Emitter *e = s->cells.e;
    Var *scalars = trip_scalars(e);
    s->passes = NEW_ARRAY(e->arena, Pass, s->cells.v.passes);
    s->totals = NEW_ARRAY(e->arena, Total *, s->cells.v.passes);
    for (int pass = 0; pass < s->cells.v.passes; pass++) {
        s->passes[pass] = trip_begin_pass(e, scalars, index_of(e, pass));
        s->totals[pass] = begin_totals(&s->cells);
    }
}

static Val count_steps(const Streamer *s) {
    return add_int(s->cells.e, s->cells.axes[s->cells.streamed].end_kept, s->pipeline->delay);
}

// Whether there is a whole turn of steps left, which touch only planes in a zone.
static Val turn_lies_in(const Streamer *s, Zone zone) {
    const Cells *c = &s->cells;
    Emitter *e = c->e;
    int oldest = s->pipeline->delay;
    for (int q = 0; c->v.loads_rings && q < c->trip->sources.count; q++)
        oldest = MAX(oldest, s->pipeline->queues[q].delay + s->pipeline->queues[q].depth);
    Val is_whole = less(e, add_int(e, get(e, s->step), c->v.unrolled - 1), count_steps(s));
    Val first = sub(e, get(e, s->step), index_of(e, oldest));
    Val end = add_int(e, get(e, s->step), c->v.unrolled + 1 + prefetches(e));
    return bit_and(e, is_whole, bit_and(e, lies_in_zone(c, zone, first, end), misses_lists(c, s->hits, first, end)));
}

static void run_turns(Streamer *s, Zone zone) {
    Emitter *e = s->cells.e;
    Loop turns = begin_loop(e, zone == ZONE_INTERIOR ? "interior" : "midway");
    leave_unless(e, turns, turn_lies_in(s, zone));
    for (int i = 0; i < e->variant.unrolled; i++) run_step(s, zone);
    end_rolled_loop(e, turns);
}

static void run_in_nested_loops(Streamer *s) {
    Emitter *e = s->cells.e;
    CellCosts cell = survey_cell(&e->target->chip, e->kernel);
    Loop stream = begin_loop(e, "stream");
    if (has_interior_steps(e->variant, &cell)) run_turns(s, ZONE_INTERIOR);
    run_turns(s, ZONE_MIDWAY);
    leave_unless(e, stream, less(e, get(e, s->step), count_steps(s)));
    run_step(s, ZONE_ANY);
    end_rolled_loop(e, stream);
}

// This takes a few more instructions in each step, but fewer registers.
static void run_in_one_loop(Streamer *s) {
    Emitter *e = s->cells.e;
    Loop stream = begin_loop(e, "stream");
    Branch midway = begin_if(e, turn_lies_in(s, ZONE_MIDWAY), "midway");
    run_step(s, ZONE_MIDWAY);
    begin_else(e, &midway);
    run_step(s, ZONE_ANY);
    end_if(e, midway);
    leave_unless(e, stream, less(e, get(e, s->step), count_steps(s)));
    end_rolled_loop(e, stream);
}

void gpu_stream(Emitter *e) {
    int axis = leading_tile_axis(e->kernel->kernel->domain.rank);
    Streamer s = {place_cells(e, axis), NEW(e->arena, Pipeline), .step = var_new(e, index_of(e, 0), "step")};
    find_pipeline(e->kernel, e->variant, s.pipeline);
    begin_queues(&s);
    begin_passes(&s);
    s.hits = find_hits(&s.cells);
    (crowds_nested_loops(&e->target->chip, s.cells.trip, s.pipeline, e->variant) ? run_in_one_loop
                                                                                 : run_in_nested_loops)(&s);
    for (int pass = 0; pass < e->variant.passes; pass++) hand_in_totals(&s.cells, s.totals[pass], &s.passes[pass]);
    finish_tiles(&s.cells);
}
