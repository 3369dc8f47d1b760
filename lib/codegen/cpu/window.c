#include "codegen/cpu/window.h"

#define OWN_ALONG(e, member, axis) OWN_WORD(e, CpuTripArguments, member, axis)

Window window_new(Emitter *e) {
    int rank = e->kernel->kernel->domain.rank;
    Window w = {e, e->code->trip, .front_axis = front_axis(rank), .row_axis = row_axis(rank)};
    plan_rings(w.trip, rank, &w.rings);
    Val start = mul_add(e, e->task, OWN(e, CpuTripArguments, bytes_a_task), OWN(e, CpuTripArguments, first_task_byte));
    w.memory = element_at(e, e->i8, ADDRESS(e, scratch), start);
    return w;
}

// --- Places and indices

// Tiles differ in length by one cell at most. An axis that the grid lacks is all constants, so its loops vanish.
static WindowAxis place_tile(const Window *w, int axis, Val tile) {
    Emitter *e = w->e;
    Val zero = index_of(e, 0);
    Val one = index_of(e, 1);
    if (axis < leading_tile_axis(e->kernel->kernel->domain.rank))
        return (WindowAxis){one, {zero, one}, {zero, one}, zero};
    Val size = axis == 0 ? COMMON(e, outer) : axis == 1 ? COMMON(e, along) : COMMON(e, inner);
    Val shortest = quotient(e, size, OWN_ALONG(e, tiles, axis));
    Val longer_tiles = modulo(e, size, OWN_ALONG(e, tiles, axis));
    Val start = mul_add(e, tile, shortest, minimum(e, tile, longer_tiles));
    Val length = add(e, shortest, resize(e, less(e, tile, longer_tiles), e->index));
    Val lead = OWN_ALONG(e, lead, axis);
    WindowAxis placed = {size, .kept = {lead, add(e, lead, length)}};
    if (w->trip->wraps[axis]) {
        placed.filled = up_to(e, index_of(e, INT64_MAX));
        placed.shift = add(e, start, sub(e, size, modulo(e, lead, size)));
    } else {
        placed.filled = (Interval){sub(e, lead, minimum(e, lead, start)), add(e, lead, sub(e, size, start))};
        placed.shift = sub(e, start, lead);
    }
    return placed;
}

Interval fresh_places(const Window *w, int axis, Val pass, const Reach *stale) {
    Emitter *e = w->e;
    const WindowAxis *a = &w->axes[axis];
    if (!w->trip->reach[axis]) return a->kept;
    Val halo = mul_int(e, sub(e, TRIP_WORD(e, passes), pass), w->trip->reach[axis]);
    Val first = add_int(e, sub(e, a->kept.first, halo), stale ? stale->back[axis] : 0);
    Val end = add_int(e, add(e, a->kept.end, halo), stale ? -stale->ahead[axis] : 0);
    return (Interval){maximum(e, first, a->filled.first), minimum(e, end, a->filled.end)};
}

Val index_at(const Window *w, int axis, Val place) {
    Val index = add(w->e, place, w->axes[axis].shift);
    return w->trip->wraps[axis] ? modulo(w->e, index, w->axes[axis].size) : index;
}

// The other axes are given no cells at all, which are clear of everything.
Val is_clear_along(const Window *w, int axis, Interval indices) {
    Emitter *e = w->e;
    Val arguments[2 * TILE_AXES];
    for (int along = 0; along < TILE_AXES; along++) {
        Interval cells = along == axis ? indices : (Interval){w->axes[along].size, index_of(e, 0)};
        arguments[zone_argument(along, false)] = cells.first;
        arguments[zone_argument(along, true)] = add_int(e, cells.end, -1);
    }
    return trip_apply(e, e->code->zone, arguments, (Faults){0})[1];
}

void give_cell_arguments(const Window *w, int axis, Val index, Val *arguments) {
    Emitter *e = w->e;
    Val enough = index_of(e, w->trip->margin[axis]);
    Val after = sub(e, add_int(e, w->axes[axis].size, -1), index);
    arguments[cell_argument(axis, CELL_INDEX)] = index;
    arguments[cell_argument(axis, CELLS_BEFORE)] = minimum(e, index, enough);
    arguments[cell_argument(axis, CELLS_AFTER)] = minimum(e, after, enough);
}

// --- Stretches

enum { STRETCH_WORDS = sizeof(Stretch) / sizeof(Val) };
_Static_assert(STRETCH_WORDS * sizeof(int64_t) == STRETCH_BYTES, "the host leaves room for each stretch");

static Val stretch_word(const Window *w, Val number, int word) {
    return element_at(w->e, w->e->i64, w->memory, add_int(w->e, mul_int(w->e, number, STRETCH_WORDS), word));
}

// By bisection, since a row may be long and is nearly all interior.
static Val end_of_interior(const Window *w, Val first, Val limit, Val shift) {
    Emitter *e = w->e;
    Var low = var_new(e, first, "clear");
    Var high = var_new(e, limit, "most");
    Loop search = begin_loop(e, "bisect");
    leave_unless(e, search, less(e, get(e, low), get(e, high)));
    Val half = shift_right(e, sub(e, get(e, high), get(e, low)), index_of(e, 1));
    Val trial = sub(e, get(e, high), half);
    Val is_clear = is_clear_along(w, LANE_AXIS, (Interval){add(e, first, shift), add(e, trial, shift)});
    set(e, low, choose(e, is_clear, trial, get(e, low)));
    set(e, high, choose(e, is_clear, get(e, high), add_int(e, trial, -1)));
    end_rolled_loop(e, search);
    return get(e, low);
}

static Val start_of_interior(const Window *w, Val first, Val limit, Val shift) {
    Emitter *e = w->e;
    Loop place = begin_count(e, first, limit, "border");
    Val index = add(e, place.index, shift);
    leave_unless(e, place, bit_not(e, is_clear_along(w, LANE_AXIS, (Interval){index, add_int(e, index, 1)})));
    end_vector_loop(e, place, 1);
    return get(e, place.counter);
}

// All rows of a tile are cut alike.
static void find_stretches(Window *w) {
    Emitter *e = w->e;
    Interval row = fresh_places(w, LANE_AXIS, index_of(e, 0), NULL);
    Var next = var_new(e, row.first, "next");
    Var count = var_new(e, index_of(e, 0), "stretches");
    Loop stretches = begin_loop(e, "stretch");
    Val first = get(e, next);
    leave_unless(e, stretches, less(e, first, row.end));
    Val index = index_at(w, LANE_AXIS, first);
    Val shift = sub(e, index, first);
    Val limit = minimum(e, row.end, add(e, first, sub(e, w->axes[LANE_AXIS].size, index)));
    Val middle = end_of_interior(w, first, limit, shift);
    Val end = start_of_interior(w, middle, limit, shift);
    Val words[STRETCH_WORDS] = {first, middle, end, shift};
    for (int word = 0; word < STRETCH_WORDS; word++) store(e, words[word], stretch_word(w, get(e, count), word));
    set(e, count, add_int(e, get(e, count), 1));
    set(e, next, end);
    end_rolled_loop(e, stretches);
    w->stretch_count = get(e, count);
}

Loop begin_stretches(const Window *w, Interval places, Stretch *stretch) {
    Emitter *e = w->e;
    Loop loop = begin_count(e, index_of(e, 0), w->stretch_count, "stretch");
    Val words[STRETCH_WORDS];
    for (int word = 0; word < STRETCH_WORDS; word++) words[word] = load(e, e->i64, stretch_word(w, loop.index, word));
    Val *bounds[] = {&stretch->first, &stretch->middle, &stretch->end};
    for (int i = 0; i < COUNT_OF(bounds); i++) *bounds[i] = minimum(e, maximum(e, words[i], places.first), places.end);
    stretch->shift = words[STRETCH_WORDS - 1];
    return loop;
}

void window_move_to(Window *w, Val tile) {
    for (int axis = TILE_AXES - 1; axis >= 0; axis--) {
        Val tiles = OWN_ALONG(w->e, tiles, axis);
        w->axes[axis] = place_tile(w, axis, modulo(w->e, tile, tiles));
        tile = quotient(w->e, tile, tiles);
    }
    find_stretches(w);
}

// --- Rings

static Val depth_of_lasting_rings(const Window *w) {
    Val later_passes = add_int(w->e, TRIP_WORD(w->e, passes), -1);
    return add_int(w->e, mul_int(w->e, later_passes, w->rings.pass_lag), w->rings.first_lasting_depth);
}

// After the rings of the sources that do not last, and some bytes of those that do.
static Val past_lasting_rings(const Window *w, int bytes) {
    return add_int(w->e, mul_int(w->e, depth_of_lasting_rings(w), bytes), w->rings.source_bytes);
}

static Val ring_from(const Window *w, Val bytes_a_cell) {
    Emitter *e = w->e;
    return mul_add(e, bytes_a_cell, OWN(e, CpuTripArguments, plane_cells), OWN(e, CpuTripArguments, first_ring_byte));
}

Val first_ring_of_source(const Window *w, int value) {
    const Ring *ring = &w->rings.of_values[value];
    return ring_from(w, ring->lasts ? past_lasting_rings(w, ring->start) : index_of(w->e, ring->start));
}

Val ring_of_stage(const Window *w, int value, Val pass) {
    Emitter *e = w->e;
    Val of_pass = add(e, past_lasting_rings(w, w->rings.lasting_bytes), mul_int(e, pass, w->rings.pass_bytes));
    return ring_from(w, add_int(e, of_pass, w->rings.of_values[value].start));
}

Val plane_in_ring(const Window *w, int value, Val ring, Val place) {
    Emitter *e = w->e;
    const Ring *plan = &w->rings.of_values[value];
    Val slot = modulo(e, place, plan->lasts ? depth_of_lasting_rings(w) : index_of(e, plan->depth));
    Val cell = mul(e, slot, OWN(e, CpuTripArguments, plane_cells));
    return add(e, ring, mul_int(e, cell, scalar_bytes(type_of_value(w, value))));
}

Val row_in_plane(const Window *w, int value, Val plane, Val place) {
    Emitter *e = w->e;
    Val cell = mul(e, place, OWN(e, CpuTripArguments, row_cells));
    return element_at(e, e->i8, w->memory, add(e, plane, mul_int(e, cell, scalar_bytes(type_of_value(w, value)))));
}
