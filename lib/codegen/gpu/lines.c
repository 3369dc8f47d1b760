// Scans in which one thread folds a whole line, in order. That is the only way for a recurrence, and the cheapest for a
// wide fold. But threads that each load their own row would waste most of every request to memory, and few threads
// cannot keep enough requests in flight. So a block takes its lines a tile at a time, and turns each tile around in
// shared memory:
//
//                 steps ──>
//     line 0      0  1  2  3  .       all threads run the body up to its collective, numbered as here so that
//     line 1      4  5  6  7  .       neighbours load neighbours, and stage the operands
//     line 2      8  9 10 11  .       thread k then steps along line k, and leaves each fold in its slot
//     line 3     12 13 14 15  .       all threads take those, and run the rest of the body
//
// With inner axes the lines are columns, and the threads are numbered down this picture. A block's phases do not
// overlap; the other blocks of its multiprocessor load while it steps.
//
// Too few rows are cut into more lines, if the fold associates. A first launch then totals each line and each block's
// lines, and the second starts each line from the totals before it (reduce-then-scan; Blelloch, 1990).
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

#include "codegen/shuttle.h"
#include "scalar/passes.h"
#include "schedule/gpu/lines.h"

enum {
    STEPS_IN_FLIGHT = 16, // The steps of a batch are written out, and all their operands wait in registers:
    BATCH_COST = 256,
    COST_OF_A_WORD = 5,
};

typedef struct {
    Emitter *e;
    int lines, steps; // of a tile
    Val memory;

    // Of the unit in hand:
    Val unit, first_line;
    Total *running; // by collective, in the threads that have lines
    Total total;    // of the body's results
    bool only_totals;
} Liner;

// A place in a tile.
typedef struct {
    Val line, step;
} Cell;

static Val slot_of(const Liner *s, Cell cell) {
    Emitter *e = s->e;
    if (has_inner_axes(e->kernel)) return add(e, mul_int(e, cell.step, s->lines), cell.line);
    return add(e, mul_int(e, cell.line, s->steps + 1), cell.step);
}

// Written as the thread's part and the item's, which are then the same in every tile, and a constant.
static Cell cell_of(const Liner *s, int item) {
    Emitter *e = s->e;
    int across = has_inner_axes(e->kernel) ? s->lines : s->steps;
    int64_t first = (int64_t)item * e->variant.block;
    Val fast = add_int(e, modulo(e, thread_index(e), index_of(e, across)), first % across);
    Val slow = add_int(e, quotient(e, thread_index(e), index_of(e, across)), first / across);
    return has_inner_axes(e->kernel) ? (Cell){fast, slow} : (Cell){slow, fast};
}

// Of one of the unit's lines. The last of all may be short, and those after it have no length.
static Val length_of(const Liner *s, Val line) {
    Emitter *e = s->e;
    Val length = OWN(e, LineArguments, length);
    Val number = add(e, s->first_line, line);
    Val remaining = sub(e, COMMON(e, positions), mul(e, number, length));
    if (!has_inner_axes(e->kernel)) length = minimum(e, length, remaining);
    return choose(e, less(e, number, OWN(e, LineArguments, lines)), length, index_of(e, 0));
}

// Where a step of one of the unit's lines lies in the domain, if anywhere.
typedef struct {
    Val position, exists;
} Spot;

static Spot spot_of(const Liner *s, Val line, Val step) {
    Emitter *e = s->e;
    Val number = add(e, s->first_line, line);
    Val length = OWN(e, LineArguments, length);
    Val is_on_line = less(e, step, length);
    if (has_inner_axes(e->kernel)) {
        Val position = mul_add(e, in_scan_order(e, step, length), COMMON(e, inner), top_of_column(e, number));
        return (Spot){position, bit_and(e, is_on_line, less(e, number, OWN(e, LineArguments, lines)))};
    }
    Val positions = COMMON(e, positions);
    Val ordinal = mul_add(e, number, length, step);
    return (Spot){in_scan_order(e, ordinal, positions), bit_and(e, is_on_line, less(e, ordinal, positions))};
}

// --- One tile

typedef struct {
    const Liner *s;
    Shuttle shuttle;
    Total running;
} Stepper;

static void take_steps(Emitter *e, void *context, const Val *steps, int count) {
    const Stepper *stepper = context;
    Val slots[STEPS_IN_FLIGHT];
    Val *operands[STEPS_IN_FLIGHT];
    for (int i = 0; i < count; i++) {
        slots[i] = slot_of(stepper->s, (Cell){thread_index(e), steps[i]});
        operands[i] = staged_operands(e, &stepper->shuttle, slots[i]);
    }
    for (int i = 0; i < count; i++) {
        const Val *fold = total_step(e, stepper->running, operands[i]);
        if (!stepper->s->only_totals) stage_fold(e, &stepper->shuttle, slots[i], fold);
    }
}

static Val has_line(const Liner *s) {
    return less(s->e, thread_index(s->e), index_of(s->e, s->lines));
}

static void step_along_lines(const Liner *s, Shuttle shuttle, Total running, Val first_step) {
    Emitter *e = s->e;
    Branch steps = begin_if(e, has_line(s), "has_line");
    Val remaining = sub(e, maximum(e, length_of(s, thread_index(e)), first_step), first_step);
    Share share = {index_of(e, 0), minimum(e, remaining, index_of(e, s->steps)), index_of(e, 1)};
    int cost = MAX(ir_cost(shuttle.fold->combine), COST_OF_A_WORD * fold_words(shuttle.fold));
    int64_t affordable = power_of_two_down(BATCH_COST / cost);
    walk(e, share, (int)MIN(affordable, MIN(STEPS_IN_FLIGHT, s->steps)), take_steps, &(Stepper){s, shuttle, running});
    end_if(e, steps);
}

// A spare item repeats the tile's first, so that the rest of the body meets only real values.
static void scan_tile(const Liner *s, Val first_step) {
    Emitter *e = s->e;
    Val zero = index_of(e, 0);
    Val first = spot_of(s, zero, first_step).position;
    Tile tile = tile_new(e, e->code->body, 1, e->variant.depth);
    Val *slots = NEW_ARRAY(e->arena, Val, tile.count);
    for (int i = 0; i < tile.count; i++) {
        Cell cell = cell_of(s, i);
        Spot spot = spot_of(s, cell.line, add(e, first_step, cell.step));
        tile_place(&tile, i, choose(e, spot.exists, spot.position, first), NULL, spot.exists);
        tile.items[i].dry = s->only_totals;
        slots[i] = slot_of(s, cell);
    }
    tile_load(&tile);
    for (const Inst *collective; (collective = tile_run(&tile));) {
        const Fold *fold = e->code->collectives.items[collective->index];
        Shuttle shuttle = shuttle_new(e, fold, s->memory, line_slots(e->kernel, e->variant));
        simt_barrier(e); // all have taken what was staged before
        for (int i = 0; i < tile.count; i++) stage_operands(e, &shuttle, slots[i], &tile.items[i]);
        simt_barrier(e);
        step_along_lines(s, shuttle, s->running[collective->index], first_step);
        if (s->only_totals) break;
        simt_barrier(e);
        for (int i = 0; i < tile.count; i++)
            supply_staged(e, &shuttle, choose(e, tile.items[i].active, slots[i], zero), &tile.items[i]);
    }
    tile_finish(&tile);
    for (int i = 0; s->total.fold && i < tile.count; i++)
        total_add(e, s->total, or_identity(e, s->total.fold, tile.items[i].active, item_results(&tile.items[i])));
}

static void scan_lines(const Liner *s) {
    Emitter *e = s->e;
    Val zero = index_of(e, 0);
    Loop tile = begin_for(e, zero, length_of(s, zero), index_of(e, s->steps), "tile");
    scan_tile(s, tile.index);
    end_rolled_loop(e, tile);
}

// --- Rows that are cut

static Table line_totals(Emitter *e) {
    Val base = scratch_at(e, OWN_WORD(e, LineArguments, line_totals, 0));
    return (Table){e->code->collectives.items[0], base, .count = OWN(e, LineArguments, lines)};
}

static Table unit_totals(Emitter *e) {
    Val base = scratch_at(e, OWN_WORD(e, LineArguments, unit_totals, 0));
    return (Table){e->code->collectives.items[0], base, .count = COMMON(e, units)};
}

static Val has_real_line(const Liner *s) {
    Emitter *e = s->e;
    return bit_and(e, has_line(s), less(e, add(e, s->first_line, thread_index(e)), OWN(e, LineArguments, lines)));
}

static void total_lines(Liner s) {
    Emitter *e = s.e;
    s.only_totals = true;
    scan_lines(&s);
    Val *total = total_get(e, s.running[0]);
    Branch real = begin_if(e, has_real_line(&s), "has_line");
    table_set(e, line_totals(e), add(e, s.first_line, thread_index(e)), total);
    end_if(e, real);
    total = group_fold(e, s.running[0].fold, total, int32(e, s.lines));
    Branch leader = begin_if(e, is_int(e, simt_thread(e), 0), "leader");
    table_set(e, unit_totals(e), s.unit, total);
    end_if(e, leader);
}

static void start_from_totals(const Liner *s) {
    Emitter *e = s->e;
    Total running = s->running[0];
    Val zero = index_of(e, 0);
    Val one = index_of(e, 1);
    Val block = index_of(e, e->variant.block);
    Val *share = fold_entries(e, unit_totals(e), zero, one, s->unit, thread_index(e), block);
    total_set(e, running, group_fold(e, running.fold, share, block));
    Val earlier_lines = choose(e, has_real_line(s), thread_index(e), zero);
    total_add(e, running, fold_entries(e, line_totals(e), s->first_line, one, earlier_lines, zero, one));
}

// --- The kernel

static void scan_unit(Liner s) {
    Emitter *e = s.e;
    if (e->code->fold) s.total = total_new(e, e->code->fold);
    scan_lines(&s);
    if (e->code->fold) finish_final_fold(e, s.total, s.unit, COMMON(e, units));
}

static void scan_unit_of_cut_rows(Liner s) {
    Emitter *e = s.e;
    Val skipped = OWN(e, LineArguments, skipped_launches);
    Branch totalling = begin_if(e, is_int(e, add(e, COMMON(e, launch), skipped), 0), "total_lines");
    total_lines(s);
    begin_else(e, &totalling);
    Branch has_totals = begin_if(e, is_int(e, skipped, 0), "has_totals");
    start_from_totals(&s);
    end_if(e, has_totals);
    scan_unit(s);
    end_if(e, totalling);
}

void gpu_scan_lines(Emitter *e) {
    int collectives = e->code->collectives.count;
    Liner s = {.e = e,
               .lines = e->variant.lines,
               .steps = (int)tile_size(e->variant) / e->variant.lines,
               .memory = simt_shared(e, line_stage_bytes(e->kernel, e->variant), "stage"),
               .running = NEW_ARRAY(e->arena, Total, collectives)};
    Loop unit = begin_units(e);
    s.unit = unit.index;
    s.first_line = mul_int(e, unit.index, s.lines);
    for (int i = 0; i < collectives; i++) s.running[i] = total_new(e, e->code->collectives.items[i]);
    (may_cut_rows(e->kernel) ? scan_unit_of_cut_rows : scan_unit)(s);
    end_units(e, unit);
}
