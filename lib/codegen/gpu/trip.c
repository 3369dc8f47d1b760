// A trip whose whole tile stays in registers, for as many passes as the launch asks. How tiles cover the array is drawn
// in schedule/gpu/trip.h, and how threads reach one another's cells in rings.h.
//
// Before each stage the threads publish the rows that its taps need. Those exchanges alternate between two sides of
// shared memory where there is room; with one side, a second barrier has to protect the exchange before. A tile in the
// interior runs a copy of the passes that knows of no border, update or list.
//
// This is overlapped tiling (Holewinski et al., 2012). Like AN5D (Matsumura et al., 2020) it keeps the cells in
// registers, and uses shared memory only to exchange them. For the form that streams, see stream.c.
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/stages.h"

typedef struct {
    Cells cells;
    Var **held; // by value, and then by cell, of the sources
    Var side;   // of the double buffer, in bytes
    Hits *hits;
} Walker;

static void hold(const Walker *w, int value, const Val *patch) {
    Emitter *e = w->cells.e;
    bool is_new = !w->held[value];
    if (is_new) w->held[value] = NEW_ARRAY(e->arena, Var, w->cells.count);
    for (int number = 0; number < w->cells.count; number++) {
        if (is_new) w->held[value][number] = var_new(e, patch[number], "held");
        set(e, w->held[value][number], patch[number]);
    }
}

static Val *held_patch(const Walker *w, int value) {
    Val *patch = NEW_ARRAY(w->cells.e->arena, Val, w->cells.count);
    for (int number = 0; number < w->cells.count; number++) patch[number] = get(w->cells.e, w->held[value][number]);
    return patch;
}

// Gives a ring for each tap that is in use.
static Ring **exchange(const Walker *w, const Stage *stage, Zone zone, Val *const *patches) {
    const Cells *c = &w->cells;
    Emitter *e = c->e;
    const bool *used = taps_in_use(e->arena, stage, zone);
    Ring **rings = NEW_ARRAY(e->arena, Ring *, stage->taps.count);
    bool shares = stage_exchange_bytes(c->trip, stage, used, c->v) > 0;
    if (shares && !c->v.alternates) simt_barrier(e);
    if (shares && c->v.alternates) set(e, w->side, sub(e, int32(e, exchange_bytes(c->trip, c->v)), get(e, w->side)));

    Ring **by_value = NEW_ARRAY(e->arena, Ring *, c->trip->values.count);
    int taken = 0;
    for (int t = 0; t < stage->taps.count; t++) {
        int value = stage->taps.items[t].value;
        if (used[t] && !by_value[value]) {
            Scalar type = c->trip->values.items[value];
            Reach reach = reach_of_taps(stage, used, value);
            Val shared = element_at(e, e->i8, simt_dynamic_shared(e), add_int(e, get(e, w->side), taken));
            by_value[value] = ring_new(c, type, reach, patches[value], shared);
            ring_publish(by_value[value]);
            taken += published_bytes(c->v, &reach, type);
        }
        if (used[t]) rings[t] = by_value[value];
    }
    if (shares) simt_barrier(e);
    return rings;
}

// Fills in the patch of each value, from those of the sources.
static void run_pass(const Walker *w, Zone zone, const Pass *pass, Val **patches) {
    const Cells *c = &w->cells;
    Total *totals = begin_totals(c);
    for (int s = 0; s < c->trip->stages.count; s++) {
        const Stage *stage = &c->trip->stages.items[s];
        StageRun run = {c, stage, zone, pass, exchange(w, stage, zone, patches), &w->hits[s], totals[s]};
        Val **values = run_stage(&run);
        for (int i = 0; i < stage->value_count; i++) patches[stage->first_value + i] = values[i];
    }
    hand_in_totals(c, totals, pass);
}

static Val **patches_of_sources(const Walker *w) {
    Val **patches = NEW_ARRAY(w->cells.e->arena, Val *, w->cells.trip->values.count);
    EACH (source, w->cells.trip->sources) patches[source->value] = held_patch(w, source->value);
    return patches;
}

static void run_chain(const Walker *w, Zone zone) {
    const Cells *c = &w->cells;
    Val **patches = patches_of_sources(w);
    Pass pass = trip_begin_pass(c->e, NULL, index_of(c->e, 0));
    run_pass(w, zone, &pass, patches);
    Val **stored = NEW_ARRAY(c->e->arena, Val *, c->trip->sinks.count);
    for (int i = 0; i < c->trip->sinks.count; i++) stored[i] = patches[c->trip->sinks.items[i].value];
    store_sinks(c, 0, c->trip->sinks.count, stored);
}

static void run_passes(const Walker *w, Zone zone) {
    const Trip *trip = w->cells.trip;
    Emitter *e = w->cells.e;
    Var *scalars = trip_scalars(e);
    Loop loop = begin_count(e, index_of(e, 0), resize(e, TRIP_WORD(e, passes), e->index), "pass");
    Pass pass = trip_begin_pass(e, scalars, loop.index);
    Val **patches = patches_of_sources(w);
    run_pass(w, zone, &pass, patches);
    EACH (source, trip->sources) hold(w, source->value, patches[source->next]);
    end_rolled_loop(e, loop);
}

static void store_held(const Walker *w) {
    const Trip *trip = w->cells.trip;
    Val **stored = NEW_ARRAY(w->cells.e->arena, Val *, trip->sinks.count);
    for (int i = 0; i < trip->sinks.count; i++) stored[i] = held_patch(w, trip->sinks.items[i].next);
    store_sinks(&w->cells, 0, trip->sinks.count, stored);
}

void gpu_trip(Emitter *e) {
    const Trip *trip = e->code->trip;
    Walker w = {place_cells(e, -1), NEW_ARRAY(e->arena, Var *, trip->values.count), var_new(e, int32(e, 0), "side"),
                NULL};
    const Cells *c = &w.cells;
    Packed *loaded = NEW_ARRAY(e->arena, Packed, trip->sources.count);
    for (int i = 0; i < trip->sources.count; i++) loaded[i] = load_source(c, i);
    w.hits = find_hits(c);
    for (int i = 0; i < trip->sources.count; i++)
        hold(&w, trip->sources.items[i].value, unpack_source(c, i, loaded[i]));

    void (*run)(const Walker *, Zone) = trip->repeats ? run_passes : run_chain;
    Val is_ordinary = bit_and(e, lies_in_zone(c, ZONE_INTERIOR, NULL, NULL), misses_lists(c, w.hits, NULL, NULL));
    Branch interior = begin_if(e, is_ordinary, "interior");
    run(&w, ZONE_INTERIOR);
    begin_else(e, &interior);
    run(&w, ZONE_ANY);
    end_if(e, interior);
    if (trip->repeats) store_held(&w);
    finish_tiles(c);
}
