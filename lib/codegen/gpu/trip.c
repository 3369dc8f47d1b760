// Several passes of a stencil loop over one tile, which stays in registers meanwhile. How tiles cover the array is
// drawn in schedule/gpu/trip.h, and how the loop became one body is told in plan/trips.c.
//
// Each thread holds a patch of cells. For a tile of rank 2, with 2 rows of 4 threads and patches of 2 rows of 2 cells:
//
//     0 0 | 1 1 | 2 2 | 3 3      the number of the thread that holds each cell
//     0 0 | 1 1 | 2 2 | 3 3      across a |, cells pass by shuffles, since a row of threads lies in one warp
//     ---------------------      across this line, rows pass through shared memory
//     4 4 | 5 5 | 6 6 | 7 7
//     4 4 | 5 5 | 6 6 | 7 7
//
// At each collective, threads publish the rows that others want, meet at a barrier, and fetch the ring around their
// patches; a corner is a shuffle of a row that was fetched. What would come from beyond the tile is whatever is there:
// that is how its halo goes stale. A row is cut into pieces of up to 16 bytes, and shared memory is indexed as
//
//     [side][value][row that is shared][piece][thread]
//
// so a warp's accesses meet in no bank. Exchanges alternate between two sides where there is room; with one side, a
// second barrier has to protect the exchange before. A tile far from every border runs a copy of the body that knows
// none.
//
// This is overlapped tiling (Holewinski et al., 2012). Like AN5D (Matsumura et al., 2020) it keeps the cells in
// registers, and uses shared memory only to exchange them; unlike AN5D it streams along no axis.
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

#include "schedule/gpu/trip.h"
#include "support/basics.h"

#include <stdlib.h>

enum { LAST = TILE_AXES - 1 };

#define AXIS_ARGUMENT(e, member, axis) resize(e, OWN_WORD(e, TripArguments, member, axis), (e)->index)

// Where a tile and the thread's patch lie along one axis. All but the indices count from the start of the tile.
typedef struct {
    Val size, halo, stride, tiles;
    Val origin, first;
    Val first_kept, end_kept;
    Val open_below, open_above; // whether the tile has a halo there
    Val end;                    // of the cells that exist
    Val *indices;               // of the patch's cells in the array
} PlacedAxis;

typedef struct {
    Emitter *e;
    const Trip *trip;
    Variant v;
    PlacedAxis axes[TILE_AXES];
    int cells;
    Var *held; // by cell, and then by what it holds
    Var side;  // of the double buffer, in bytes
    Val shared;
} Walker;

typedef struct {
    int at[TILE_AXES];
} Cell;

static Cell cell_of(const Walker *w, int number) {
    return (Cell){
        {number / w->v.patch[2] / w->v.patch[1], number / w->v.patch[2] % w->v.patch[1], number % w->v.patch[2]}};
}

static int number_of(const Walker *w, Cell cell) {
    return (cell.at[0] * w->v.patch[1] + cell.at[1]) * w->v.patch[2] + cell.at[2];
}

static Var *held_by(const Walker *w, int cell) {
    return w->held + (size_t)cell * (size_t)w->trip->held.count;
}

static int thread_stride(const Walker *w, int axis) {
    return axis == LAST ? 1 : w->v.threads[axis + 1] * thread_stride(w, axis + 1);
}

// --- Placing the tile

// Cells past the end repeat the last ones; or, if the axis wraps, the first.
static void find_indices(Walker *w, int axis, Val start) {
    Emitter *e = w->e;
    PlacedAxis *a = &w->axes[axis];
    int width = axis == LAST ? w->v.width : 1;
    Val first = add(e, start, a->first);
    Val wrapped = NULL; // the next index, or that plus the size
    if (w->trip->wraps[axis]) wrapped = add(e, modulo(e, first, a->size), AXIS_ARGUMENT(e, wrapped_origin, axis));
    a->indices = NEW_ARRAY(e->arena, Val, w->v.patch[axis]);
    for (int i = 0; i < w->v.patch[axis]; i++) {
        if (i % width) {
            a->indices[i] = add_int(e, a->indices[i - 1], 1);
        } else if (wrapped) {
            a->indices[i] = choose(e, less(e, wrapped, a->size), wrapped, sub(e, wrapped, a->size));
            wrapped = add_int(e, a->indices[i], width);
        } else {
            a->indices[i] = minimum(e, add_int(e, first, i), add_int(e, a->size, -width));
        }
    }
}

// What is known whatever the sizes stays a constant, which spares registers and tests.
static void read_cut(Walker *w, int axis) {
    Emitter *e = w->e;
    PlacedAxis *a = &w->axes[axis];
    bool is_absent = axis < TILE_AXES - e->kernel->kernel->domain.rank;
    bool has_halo = w->trip->reach.cells[axis] > 0;
    if (is_absent)
        a->size = index_of(e, 1);
    else
        a->size = axis == 0 ? COMMON(e, outer) : axis == 1 ? COMMON(e, along) : COMMON(e, inner);
    a->tiles = is_absent ? index_of(e, 1) : AXIS_ARGUMENT(e, tiles, axis);
    a->halo = has_halo ? AXIS_ARGUMENT(e, halo, axis) : index_of(e, 0);
    a->stride = has_halo ? AXIS_ARGUMENT(e, stride, axis) : index_of(e, tile_extent(w->v, axis));
}

static Val start_of_patch(const Walker *w, int axis) {
    Emitter *e = w->e;
    Val threads_before = quotient(e, thread_index(e), index_of(e, thread_stride(w, axis)));
    return mul_int(e, modulo(e, threads_before, index_of(e, w->v.threads[axis])), w->v.patch[axis]);
}

static void place_along(Walker *w, int axis, Val tile) {
    Emitter *e = w->e;
    PlacedAxis *a = &w->axes[axis];
    Val zero = index_of(e, 0);
    Val extent = index_of(e, tile_extent(w->v, axis));
    Val start = mul(e, tile, a->stride);
    Val is_last = equal(e, add_int(e, tile, 1), a->tiles);
    a->first = start_of_patch(w, axis);
    if (w->trip->wraps[axis]) {
        a->origin = sub(e, start, a->halo);
        a->open_below = a->open_above = LLVMConstAllOnes(e->i1);
        a->first_kept = a->halo;
    } else {
        // The last tile is moved back to end with the array, so that only the edges of patches ever meet a border.
        Val moved_back = minimum(e, start, sub(e, a->size, extent));
        a->origin = choose(e, is_int(e, a->tiles, 1), zero, moved_back);
        a->open_below = less(e, zero, tile);
        a->open_above = bit_not(e, is_last);
        a->first_kept = choose(e, a->open_below, sub(e, add(e, start, a->halo), a->origin), zero);
    }
    a->end = sub(e, a->size, a->origin);
    a->end_kept = choose(e, is_last, a->end, sub(e, extent, a->halo));
    find_indices(w, axis, w->trip->wraps[axis] ? start : a->origin);
}

static void place_tile(Walker *w, Val number) {
    for (int axis = LAST; axis >= 0; axis--) {
        read_cut(w, axis);
        place_along(w, axis, modulo(w->e, number, w->axes[axis].tiles));
        number = quotient(w->e, number, w->axes[axis].tiles);
    }
}

static Val is_interior(const Walker *w) {
    Emitter *e = w->e;
    Val interior = LLVMConstAllOnes(e->i1);
    for (int axis = 0; axis < TILE_AXES; axis++) {
        const PlacedAxis *a = &w->axes[axis];
        int margin = w->trip->margin.cells[axis];
        if (!margin) continue;
        // An origin before the start has wrapped, and so is not below the size.
        Val clears_start = bit_and(e, less(e, index_of(e, margin - 1), a->origin), less(e, a->origin, a->size));
        Val clears_end = less(e, index_of(e, tile_extent(w->v, axis) + margin - 1), a->end);
        interior = bit_and(e, interior, bit_and(e, clears_start, clears_end));
    }
    return interior;
}

static Val lies_between(const Walker *w, int axis, int at, Val first, Val end) {
    Val in_tile = add_int(w->e, w->axes[axis].first, at);
    return bit_and(w->e, bit_not(w->e, less(w->e, in_tile, first)), less(w->e, in_tile, end));
}

// --- Loading and storing

static Val to_held(Emitter *e, Scalar type, Val value) {
    return held_type(type) == type ? value : LLVMBuildIntCast2(e->builder, value, e->i32, scalar_is_signed(type), "");
}

static Val offset_of(const Walker *w, int number) {
    Val offset = index_of(w->e, 0);
    for (int axis = 0; axis < TILE_AXES; axis++)
        offset = mul_add(w->e, offset, w->axes[axis].size, w->axes[axis].indices[cell_of(w, number).at[axis]]);
    return offset;
}

static void load_patch(Walker *w) {
    Emitter *e = w->e;
    for (int h = 0; h < w->trip->held.count; h++) {
        Scalar type = w->trip->held.items[h].type;
        for (int number = 0; number < w->cells; number += w->v.width) {
            Val values[MAX_WIDTH];
            for (int i = 0; i < w->v.width; i++) values[i] = LLVMConstNull(value_type(e, type));
            if (e->code->sources.items[h] >= 0)
                load_elements(e, e->code->sources.items[h], offset_of(w, number), w->v.width, values);
            for (int i = 0; i < w->v.width; i++)
                held_by(w, number + i)[h] = var_new(e, to_held(e, type, values[i]), "held");
        }
    }
}

static void store_patch(Walker *w) {
    Emitter *e = w->e;
    for (int number = 0; number < w->cells; number += w->v.width) {
        Cell cell = cell_of(w, number);
        Val kept = LLVMConstAllOnes(e->i1);
        Val offset = index_of(e, 0);
        Val values[MAX_WIDTH];
        for (int axis = 0; axis < TILE_AXES; axis++) {
            const PlacedAxis *a = &w->axes[axis];
            kept = bit_and(e, kept, lies_between(w, axis, cell.at[axis], a->first_kept, a->end_kept));
            offset = mul_add(e, offset, a->size, add(e, add(e, a->origin, a->first), index_of(e, cell.at[axis])));
        }
        Branch branch = begin_if(e, kept, "kept");
        for (int h = 0; h < w->trip->held.count; h++) {
            Scalar type = w->trip->held.items[h].type;
            for (int i = 0; i < w->v.width; i++) {
                values[i] = get(e, held_by(w, number + i)[h]);
                if (held_type(type) != type) values[i] = resize(e, values[i], value_type(e, type));
            }
            if (e->code->sinks.items[h] >= 0) store_elements(e, e->code->sinks.items[h], offset, w->v.width, values);
        }
        end_if(e, branch);
    }
}

// --- Exchanges

// One value of an exchange, over the patch and the ring of cells around it.
typedef struct {
    const Exchanged *value;
    Val *known; // NULL until it is needed
    int *rows;  // by row of the patch: where it is in shared memory
} Ring;

static Val *known_at(const Walker *w, const Ring *ring, Cell cell) {
    int number = 0;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        int reach = ring->value->reach.cells[axis];
        number = number * (w->v.patch[axis] + 2 * reach) + cell.at[axis] + reach;
    }
    return &ring->known[number];
}

static int piece_length(const Walker *w, const Ring *ring) {
    return MIN(w->v.patch[LAST], VECTOR_BYTES / scalar_bytes(ring->value->type));
}

static LLVMTypeRef piece_type(const Walker *w, const Ring *ring) {
    return LLVMVectorType(value_type(w->e, ring->value->type), (unsigned)piece_length(w, ring));
}

static Val piece_at(const Walker *w, const Ring *ring, Cell cell, Val thread) {
    Emitter *e = w->e;
    int start = ring->rows[number_of(w, cell) / w->v.patch[LAST]] +
                cell.at[LAST] * scalar_bytes(ring->value->type) * w->v.block;
    return element_at(e, piece_type(w, ring), element_at(e, e->i8, w->shared, add_int(e, get(e, w->side), start)),
                      thread);
}

// Returns where shared memory is free again.
static int publish_rows(const Walker *w, Ring *ring, int start) {
    Emitter *e = w->e;
    int length = piece_length(w, ring);
    int bytes = scalar_bytes(ring->value->type);
    for (int number = 0; number < w->cells; number += length) {
        Cell cell = cell_of(w, number);
        if (!row_is_shared(w->v, ring->value->reach, cell.at[0], cell.at[1])) continue;
        if (!cell.at[LAST]) ring->rows[number / w->v.patch[LAST]] = start;
        Val piece = LLVMGetPoison(piece_type(w, ring));
        for (int i = 0; i < length; i++)
            piece = LLVMBuildInsertElement(e->builder, piece, known_at(w, ring, cell)[i], int32(e, i), "");
        LLVMSetAlignment(store(e, piece, piece_at(w, ring, cell, simt_thread(e))), (unsigned)(length * bytes));
        start += length * bytes * w->v.block;
    }
    return start;
}

// Moves a cell into the patch along one axis, and returns how many patches away it was.
static int bring_home(const Walker *w, Cell *cell, int axis) {
    int length = w->v.patch[axis];
    int away = cell->at[axis] >= 0 ? cell->at[axis] / length : -(int)divide_up(-cell->at[axis], length);
    cell->at[axis] -= away * length;
    return w->v.threads[axis] > 1 ? away : 0;
}

// Fetches the whole piece that a cell is part of, from the thread that is some patches away along the first two axes.
static void fetch_piece(const Walker *w, const Ring *ring, Cell home, int planes, int rows, Val *known) {
    Emitter *e = w->e;
    int length = piece_length(w, ring);
    int within = home.at[LAST] % length;
    home.at[LAST] -= within;
    Val thread = add(e, simt_thread(e), int32(e, planes * thread_stride(w, 0) + rows * thread_stride(w, 1)));
    Val in_block = bit_and(e, thread, int32(e, w->v.block - 1));
    Val piece = load(e, piece_type(w, ring), piece_at(w, ring, home, in_block));
    LLVMSetAlignment(piece, (unsigned)(length * scalar_bytes(ring->value->type)));
    for (int i = 0; i < length; i++) known[i - within] = LLVMBuildExtractElement(e->builder, piece, int32(e, i), "");
}

static Val from_other_lane(Emitter *e, Val value, int lanes) {
    if (!lanes) return value;
    return simt_shuffle(e, lanes > 0 ? SHUFFLE_DOWN : SHUFFLE_UP, value, int32(e, MIN(abs(lanes), WARP - 1)));
}

static Val value_at(const Walker *w, const Ring *ring, Cell cell) {
    Val *known = known_at(w, ring, cell);
    if (*known) return *known;
    Cell home = cell;
    int lanes = bring_home(w, &home, LAST);
    if (home.at[LAST] != cell.at[LAST]) {
        *known = from_other_lane(w->e, value_at(w, ring, home), lanes);
        return *known;
    }
    int planes = bring_home(w, &home, 0);
    int rows = bring_home(w, &home, 1);
    if (planes || rows)
        fetch_piece(w, ring, home, planes, rows, known);
    else
        *known = *known_at(w, ring, home);
    return *known;
}

static Ring *make_rings(const Walker *w, const Exchange *exchange, const Tile *tile) {
    Ring *rings = NEW_ARRAY(w->e->arena, Ring, exchange->values.count);
    for (int i = 0; i < exchange->values.count; i++) {
        int count = 1;
        for (int axis = 0; axis < TILE_AXES; axis++)
            count *= w->v.patch[axis] + 2 * exchange->values.items[i].reach.cells[axis];
        rings[i] = (Ring){&exchange->values.items[i], NEW_ARRAY(w->e->arena, Val, count),
                          NEW_ARRAY(w->e->arena, int, w->cells)};
    }
    for (int number = 0; number < w->cells; number++)
        for (int t = 0; t < exchange->taps.count; t++)
            *known_at(w, &rings[exchange->taps.items[t].value], cell_of(w, number)) = tile->items[number].operands[t];
    return rings;
}

// Each cell runs on as soon as it has its neighbours, which keeps few of them in registers at once.
static const Inst *exchange_and_run(const Walker *w, const Exchange *exchange, Tile *tile) {
    Emitter *e = w->e;
    Ring *rings = make_rings(w, exchange, tile);
    int bytes = exchange_bytes(w->trip, w->v);
    int used = 0;
    if (bytes && !w->v.alternates) simt_barrier(e);
    if (bytes && w->v.alternates) set(e, w->side, sub(e, int32(e, bytes), get(e, w->side)));
    for (int i = 0; i < exchange->values.count; i++) used = publish_rows(w, &rings[i], used);
    if (bytes) simt_barrier(e);

    const Inst *next = NULL;
    Val *tapped = NEW_ARRAY(e->arena, Val, exchange->taps.count);
    for (int number = 0; number < w->cells; number++) {
        for (int t = 0; t < exchange->taps.count; t++) {
            const Tap *tap = &exchange->taps.items[t];
            Cell cell = cell_of(w, number);
            for (int axis = 0; axis < TILE_AXES; axis++) cell.at[axis] += tap->steps[axis];
            tapped[t] = value_at(w, &rings[tap->value], cell);
        }
        item_supply(&tile->items[number], tapped);
        next = item_run(&tile->items[number]);
    }
    return next;
}

// --- Passes

static Val is_fresh(const Walker *w, Cell cell, Val pass, Reach stage) {
    Emitter *e = w->e;
    Val fresh = LLVMConstAllOnes(e->i1);
    Val zero = index_of(e, 0);
    for (int axis = 0; axis < TILE_AXES; axis++) {
        const PlacedAxis *a = &w->axes[axis];
        Val stale = add_int(e, mul_int(e, pass, w->trip->reach.cells[axis]), stage.cells[axis]);
        Val end = choose(e, a->open_above, sub(e, index_of(e, tile_extent(w->v, axis)), stale), a->end);
        fresh = bit_and(e, fresh, lies_between(w, axis, cell.at[axis], choose(e, a->open_below, stale, zero), end));
    }
    return fresh;
}

static void place_cell(const Walker *w, int axis, int at, Val *arguments) {
    Emitter *e = w->e;
    int margin = w->trip->margin.cells[axis];
    Val index = w->axes[axis].indices[at];
    Val enough = index_of(e, margin);
    Val after = sub(e, add_int(e, w->axes[axis].size, -1), index);
    bool is_snug = w->v.snug & 1U << axis;
    bool clear_before = at >= margin && !w->trip->wraps[axis];
    bool clear_after = at + margin < w->v.patch[axis] && is_snug;
    arguments[CELL_INDEX] = resize(e, index, e->i64);
    arguments[CELLS_BEFORE] = resize(e, clear_before ? enough : minimum(e, index, enough), e->i64);
    arguments[CELLS_AFTER] = resize(e, clear_after ? enough : minimum(e, after, enough), e->i64);
}

static Val *cell_arguments(const Walker *w, int number, Val pass, const bool *used) {
    Emitter *e = w->e;
    const Trip *trip = w->trip;
    Cell cell = cell_of(w, number);
    Val *arguments = NEW_ARRAY(e->arena, Val, trip_fresh_argument(trip, trip->stages.count));
    for (int h = 0; h < trip->held.count; h++) arguments[h] = get(e, held_by(w, number)[h]);
    arguments[trip_counter_argument(trip)] = resize(e, add(e, OWN(e, TripArguments, first_pass), pass), e->i64);
    for (int axis = 0; axis < TILE_AXES; axis++)
        place_cell(w, axis, cell.at[axis], arguments + trip_cell_argument(trip, axis, 0));
    for (int stage = 0; stage < trip->stages.count; stage++)
        if (used[trip_fresh_argument(trip, stage)])
            arguments[trip_fresh_argument(trip, stage)] = is_fresh(w, cell, pass, trip->stages.items[stage]);
    return arguments;
}

static void run_passes(const Walker *w, const Function *body) {
    Emitter *e = w->e;
    bool *used = NEW_ARRAY(e->arena, bool, trip_fresh_argument(w->trip, w->trip->stages.count));
    EACH_INST (inst, body->entry)
        if (inst->op == IR_ARGUMENT) used[inst->index] = true;
    Tile tile = tile_new(e, body, 1, w->cells);
    Loop pass = begin_count(e, index_of(e, 0), OWN(e, TripArguments, passes), "pass");
    for (int number = 0; number < w->cells; number++)
        tile.items[number].arguments = cell_arguments(w, number, pass.index, used);
    for (const Inst *collective = tile_run(&tile); collective;)
        collective = exchange_and_run(w, &w->trip->exchanges.items[collective->index], &tile);
    for (int number = 0; number < w->cells; number++) {
        const Val *next = item_results(&tile.items[number]);
        for (int h = 0; h < w->trip->held.count; h++) set(e, held_by(w, number)[h], next[h]);
    }
    end_rolled_loop(e, pass);
    faults_report(e, tile.items->faults);
}

void gpu_trip(Emitter *e) {
    Walker w = {e, e->code->trip, e->variant, .cells = patch_cells(e->variant), .shared = simt_dynamic_shared(e)};
    w.held = NEW_ARRAY(e->arena, Var, w.cells * w.trip->held.count);
    w.side = var_new(e, int32(e, 0), "side");
    place_tile(&w, resize(e, simt_block(e), e->index));
    load_patch(&w);

    Branch interior = begin_if(e, is_interior(&w), "interior");
    run_passes(&w, e->code->interior);
    begin_else(e, &interior);
    run_passes(&w, e->code->body);
    end_if(e, interior);
    store_patch(&w);
}
