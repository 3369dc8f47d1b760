// The stages of a trip whose cells are named by a list. Few tiles have any of those, and the others never come here.
//
// A warp looks at 32 entries at a time. Those that lie in its own patches are then taken in order, each by the thread
// that holds its cell. A register cannot be picked at run time, so that thread works on a copy in its stack.
#include "codegen/gpu/stages.h"

// --- Finding entries

// Where an entry lies, from the start of the tile.
typedef struct {
    Val is_in_tile;
    Val at[TILE_AXES];
} Spot;

// Past the end of the list, the last entry is looked at again.
static Spot find_spot(const Cells *c, const Stage *stage, Val entry, Val end, Faults faults) {
    Emitter *e = c->e;
    Val *arguments = trip_arguments(e, NULL, 0);
    arguments[ENTRY_ARGUMENT] = resize(e, minimum(e, entry, add_int(e, end, -1)), e->i64);
    Val *cell = trip_apply(e, stage->list.locate, arguments, faults);
    Spot spot = {bit_and(e, cell[0], less(e, entry, end)), {0}};
    for (int axis = 0; axis < TILE_AXES; axis++) {
        const PlacedAxis *a = &c->axes[axis];
        spot.at[axis] = sub(e, resize(e, cell[1 + axis], e->index), a->origin);
        spot.is_in_tile = bit_and(e, spot.is_in_tile, less(e, spot.at[axis], a->extent));
    }
    return spot;
}

static Val over_warp(Emitter *e, Val (*pick)(Emitter *, Val, Val), Val value) {
    for (int distance = 1; distance < WARP; distance *= 2) {
        Val partner = LLVMBuildXor(e->builder, simt_lane(e), int32(e, distance), "");
        value = pick(e, value, simt_shuffle(e, SHUFFLE_FROM, value, partner));
    }
    return value;
}

// The least and the end of some numbers.
typedef struct {
    Var first, end;
} Bracket;

static Bracket bracket_new(Emitter *e) {
    return (Bracket){var_new(e, LLVMConstAllOnes(e->index), "first"), var_new(e, index_of(e, 0), "end")};
}

static void bracket_add(Emitter *e, Bracket bracket, Val number) {
    set(e, bracket.first, minimum(e, get(e, bracket.first), number));
    set(e, bracket.end, maximum(e, get(e, bracket.end), add_int(e, number, 1)));
}

static Hits find_hits_of(const Cells *c, const Stage *stage) {
    Emitter *e = c->e;
    Val length = resize(e, trip_apply(e, stage->list.length, NULL, (Faults){0})[0], e->index);
    Bracket entries = bracket_new(e);
    Bracket planes = bracket_new(e);
    Faults faults = trip_faults(e, stage->list.locate);
    Loop loop = begin_for(e, resize(e, simt_lane(e), e->index), length, index_of(e, WARP), "entry");
    Spot spot = find_spot(c, stage, loop.index, length, faults);
    Branch inside = begin_if(e, spot.is_in_tile, "in_tile");
    bracket_add(e, entries, loop.index);
    if (c->streamed >= 0) bracket_add(e, planes, spot.at[c->streamed]);
    end_if(e, inside);
    end_rolled_loop(e, loop);
    trip_report(e, faults, index_of(e, 0), stage->step);
    Hits hits = {over_warp(e, minimum, get(e, entries.first)), over_warp(e, maximum, get(e, entries.end)), NULL, NULL};
    if (c->streamed < 0) return hits;
    hits.first_plane = over_warp(e, minimum, get(e, planes.first));
    hits.end_plane = over_warp(e, maximum, get(e, planes.end));
    return hits;
}

Hits *find_hits(const Cells *c) {
    Hits *hits = NEW_ARRAY(c->e->arena, Hits, c->trip->stages.count);
    for (int s = 0; s < c->trip->stages.count; s++)
        if (stage_has_list(&c->trip->stages.items[s])) hits[s] = find_hits_of(c, &c->trip->stages.items[s]);
    return hits;
}

Val misses_lists(const Cells *c, const Hits *hits, Val first, Val end) {
    Emitter *e = c->e;
    Val misses = LLVMConstAllOnes(e->i1);
    for (const Hits *of = hits; of < hits + c->trip->stages.count; of++) {
        if (!of->end) continue;
        Val meets = less(e, of->first, of->end);
        if (c->streamed >= 0) {
            Val starts_before = LLVMBuildICmp(e->builder, LLVMIntSLT, first, of->end_plane, "");
            meets = bit_and(e, starts_before, less(e, of->first_plane, end));
        }
        misses = bit_and(e, misses, bit_not(e, meets));
    }
    return misses;
}

// --- Visiting them

// `cell` is its number in the thread's patch.
typedef void (*VisitEntry)(const StageRun *run, void *context, Val entry, Val cell);

static Val lowest_lane(Emitter *e, Val lanes) {
    return popcount(e, bit_and(e, bit_not(e, lanes), sub(e, lanes, int32(e, 1))));
}

static void visit_entries(const StageRun *run, bool only_kept, VisitEntry visit, void *context) {
    const Cells *c = run->cells;
    Emitter *e = c->e;
    Loop batch = begin_for(e, run->hits->first, run->hits->end, index_of(e, WARP), "entries");
    Val entry = add(e, batch.index, resize(e, simt_lane(e), e->index));
    Spot spot = find_spot(c, run->stage, entry, run->hits->end, trip_faults(e, run->stage->list.locate));
    Val wanted = spot.is_in_tile;
    Val owner = int32(e, 0);
    Val cell = int32(e, 0);
    for (int axis = 0; axis < TILE_AXES; axis++) {
        const PlacedAxis *a = &c->axes[axis];
        Val is_kept = less(e, sub(e, spot.at[axis], a->first_kept), sub(e, a->end_kept, a->first_kept));
        if (only_kept) wanted = bit_and(e, wanted, is_kept);
        if (axis == c->streamed) {
            wanted = bit_and(e, wanted, equal(e, spot.at[axis], a->first));
            continue;
        }
        Val at = resize(e, spot.at[axis], e->i32);
        Val length = int32(e, c->v.patch[axis]);
        owner = mul_add(e, owner, int32(e, c->v.threads[axis]), quotient(e, at, length));
        cell = mul_add(e, cell, length, modulo(e, at, length));
    }
    Val is_of_warp = equal(e, quotient(e, owner, int32(e, WARP)), simt_warp(e));
    Var waiting = var_new(e, simt_ballot(e, bit_and(e, wanted, is_of_warp)), "waiting");

    Loop each = begin_loop(e, "hit");
    Val lanes = get(e, waiting);
    leave_unless(e, each, bit_not(e, is_int(e, lanes, 0)));
    Val lane = lowest_lane(e, lanes);
    set(e, waiting, bit_and(e, lanes, sub(e, lanes, int32(e, 1))));
    Val its_cell = simt_shuffle(e, SHUFFLE_FROM, cell, lane);
    Branch owns = begin_if(e, equal(e, simt_shuffle(e, SHUFFLE_FROM, owner, lane), simt_thread(e)), "owns");
    visit(run, context, resize(e, add(e, batch.index, resize(e, lane, e->index)), e->i64), its_cell);
    end_if(e, owns);
    end_rolled_loop(e, each);
    end_rolled_loop(e, batch);
}

static Val has_hits_here(const StageRun *run) {
    const Cells *c = run->cells;
    Emitter *e = c->e;
    const Hits *hits = run->hits;
    if (c->streamed < 0) return less(e, hits->first, hits->end);
    Val plane = c->axes[c->streamed].first;
    return bit_and(e, bit_not(e, less(e, plane, hits->first_plane)), less(e, plane, hits->end_plane));
}

// One scalar for each cell of the patch.
typedef struct {
    LLVMTypeRef type;
    Val cells;
} Copy;

static Copy copy_new(const Cells *c, LLVMTypeRef type) {
    return (Copy){type, stack_array(c->e, type, c->count, "cells")};
}

static Val in_copy(Emitter *e, Copy copy, Val cell) {
    return element_at(e, copy.type, copy.cells, cell);
}

// --- Gathers

static void gather_entry(const StageRun *run, void *copies, Val entry, Val cell) {
    Emitter *e = run->cells->e;
    const Stage *stage = run->stage;
    const Copy *taps = copies;
    Val *arguments = trip_arguments(e, run->pass, stage->taps.count);
    arguments[ENTRY_ARGUMENT] = entry;
    for (int t = 0; t < stage->taps.count; t++)
        if (run->rings[t]) arguments[FIRST_TAP_ARGUMENT + t] = load(e, taps[t].type, in_copy(e, taps[t], cell));
    Faults faults = trip_faults(e, stage->bodies[ZONE_ANY]);
    trip_apply(e, stage->bodies[ZONE_ANY], arguments, faults);
    trip_report(e, faults, run->pass->number, stage->step);
}

void gather_entries(const StageRun *run) {
    const Cells *c = run->cells;
    Emitter *e = c->e;
    Copy *taps = NEW_ARRAY(e->arena, Copy, run->stage->taps.count);
    Branch some = begin_if(e, has_hits_here(run), "gathers");
    for (int t = 0; t < run->stage->taps.count; t++) {
        if (!run->rings[t]) continue;
        taps[t] = copy_new(c, value_type(e, run->rings[t]->type));
        for (int number = 0; number < c->count; number++)
            store(e, ring_value(run->rings[t], cell_of(c, number)), in_copy(e, taps[t], int32(e, number)));
    }
    visit_entries(run, true, gather_entry, taps);
    end_if(e, some);
}

// --- Scatters

typedef struct {
    const Fold *fold;
    Copy *totals; // by scalar. They are set when the thread gets its first deposit
    Var has_any;
} Bins;

static Val *bin_get(Emitter *e, const Bins *bins, Val cell) {
    Val *scalars = NEW_ARRAY(e->arena, Val, bins->fold->count);
    for (int i = 0; i < bins->fold->count; i++)
        scalars[i] = load(e, bins->totals[i].type, in_copy(e, bins->totals[i], cell));
    return scalars;
}

static void bin_set(Emitter *e, const Bins *bins, Val cell, const Val *scalars) {
    for (int i = 0; i < bins->fold->count; i++) store(e, scalars[i], in_copy(e, bins->totals[i], cell));
}

static void deposit_entry(const StageRun *run, void *context, Val entry, Val cell) {
    Emitter *e = run->cells->e;
    const Bins *bins = context;
    Branch first = begin_if(e, bit_not(e, get(e, bins->has_any)), "first_deposit");
    Loop clear = begin_count(e, int32(e, 0), int32(e, run->cells->count), "clear");
    bin_set(e, bins, clear.index, identity(e, bins->fold));
    end_rolled_loop(e, clear);
    set(e, bins->has_any, LLVMConstAllOnes(e->i1));
    end_if(e, first);

    const Function *deposit = run->stage->list.deposit;
    Val *arguments = trip_arguments(e, run->pass, 0);
    arguments[ENTRY_ARGUMENT] = entry;
    Faults faults = trip_faults(e, deposit);
    Val *operands = trip_apply(e, deposit, arguments, faults);
    trip_report(e, faults, run->pass->number, run->stage->step);
    bin_set(e, bins, cell, combine(e, bins->fold, bin_get(e, bins, cell), operands));
}

// A cell is finished once, from the fold of all its deposits.
static void finish_cells(const StageRun *run, const Bins *bins, Var **values) {
    const Cells *c = run->cells;
    Emitter *e = c->e;
    const Stage *stage = run->stage;
    Faults faults = trip_faults(e, stage->bodies[ZONE_ANY]);
    for (int number = 0; number < c->count; number++) {
        Val *arguments = arguments_in_cell(run, number, bins->fold->count);
        memcpy(arguments + FIRST_TAP_ARGUMENT + stage->value_count, bin_get(e, bins, int32(e, number)),
               (size_t)bins->fold->count * sizeof(Val));
        Val *results = trip_apply(e, stage->bodies[ZONE_ANY], arguments, faults);
        for (int i = 0; i < stage->value_count; i++) set(e, values[i][number], results[i]);
    }
    trip_report(e, faults, run->pass->number, stage->step);
}

static void scatter_into(const StageRun *run, Var **values) {
    const Cells *c = run->cells;
    Emitter *e = c->e;
    const Fold *fold = e->code->collectives.items[run->stage->fold];
    Bins bins = {fold, NEW_ARRAY(e->arena, Copy, fold->count), var_new(e, LLVMConstNull(e->i1), "has_deposits")};
    for (int i = 0; i < fold->count; i++) bins.totals[i] = copy_new(c, value_type(e, fold->types[i]));
    Branch some = begin_if(e, has_hits_here(run), "scatters");
    visit_entries(run, false, deposit_entry, &bins);
    Branch finishes = begin_if(e, get(e, bins.has_any), "finishes");
    finish_cells(run, &bins, values);
    end_if(e, finishes);
    end_if(e, some);
}

Val **scatter_entries(const StageRun *run) {
    const Cells *c = run->cells;
    Emitter *e = c->e;
    int count = run->stage->value_count;
    Var **cells = NEW_ARRAY(e->arena, Var *, count);
    for (int i = 0; i < count; i++) {
        cells[i] = NEW_ARRAY(e->arena, Var, c->count);
        for (int number = 0; number < c->count; number++)
            cells[i][number] = var_new(e, ring_value(run->rings[i], cell_of(c, number)), "onto");
    }
    if (run->zone == ZONE_ANY) scatter_into(run, cells);
    Val **values = NEW_ARRAY(e->arena, Val *, count);
    for (int i = 0; i < count; i++) {
        values[i] = NEW_ARRAY(e->arena, Val, c->count);
        for (int number = 0; number < c->count; number++) values[i][number] = get(e, cells[i][number]);
    }
    return values;
}
