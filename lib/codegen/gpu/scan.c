// Scans, which read and write each element once. A select is one too: it scans a count, and stores where that says.
//
// All rows are one sequence, whose fold starts afresh with each row, cut into tiles. Each warp holds a run of its tile
// as `depth` stripes of one vector a lane, so loads and stores are coalesced with no trip through shared memory:
//
//     warp 0                                        warp 1
//     stripe 0              stripe 1          ...   stripe 0 ...
//     lane 0 | 1 | ... 31   lane 0 | 1 | ... 31
//
// At a collective, what precedes an item is put together from four levels: earlier items of its vector; earlier lanes
// and stripes, by shuffles (Hillis and Steele, 1986); earlier warps, through shared memory; and earlier tiles, by the
// look-back in lookback.c. A block takes its tile's number from a counter, not from its own, so it waits only for
// blocks that have started. The body may have several collectives, and its results may feed a final fold.
//
// A scan in reverse has the same tiles, so that its vectors stay aligned, and takes them and all in them from the end.
//
// Where there are inner axes and many columns, the second form below is used instead. lines.c has a third.
#include "codegen/gpu/lookback.h"
#include "codegen/gpu/relay.h"
#include "codegen/gpu/schedules.h"

#include "scalar/passes.h"
#include "schedule/gpu/scan.h"

// Gives each stripe's fold of what precedes the lane's vector in the warp, and returns the warp's total.
static Val *scan_stripes(Emitter *e, const Fold *fold, const Tile *tile, Val **before) {
    Val *running = NULL;
    for (int vector = 0; vector < tile->depth; vector++) {
        Val *scanned = warp_scan(e, fold, fold_vector(e, fold, tile, vector), WARP);
        Val *earlier = lane_before(e, fold, scanned);
        Val *stripe = shuffle_all(e, fold, SHUFFLE_FROM, scanned, int32(e, WARP - 1));
        before[vector] = running ? combine(e, fold, running, earlier) : earlier;
        running = running ? combine(e, fold, running, stripe) : stripe;
    }
    return running;
}

// The same for operands of 0 or 1, one to a lane, where a ballot is a scan.
static Val *count_stripes(Emitter *e, const Tile *tile, Val **before) {
    Val running = int32(e, 0);
    Val earlier_lanes = add_int(e, shift_left(e, int32(e, 1), simt_lane(e)), -1);
    for (int vector = 0; vector < tile->depth; vector++) {
        Val ones = simt_ballot(e, resize(e, tile->items[vector].operands[0], e->i1));
        Val count = resize(e, add(e, running, popcount(e, bit_and(e, ones, earlier_lanes))), e->i64);
        before[vector] = CLONE(e->arena, Val, &count, 1);
        running = add(e, running, popcount(e, ones));
    }
    running = resize(e, running, e->i64);
    return CLONE(e->arena, Val, &running, 1);
}

// The fold of everything before this warp, in its own tile and in all earlier ones.
static Val *carry_into_warp(Emitter *e, const Fold *fold, const Val *warp_total, Val states, Val number) {
    int warps = e->variant.block / WARP;
    Val lane = simt_lane(e);
    Val warp = simt_warp(e);
    Val has_warp = less(e, lane, int32(e, warps));
    Relay totals = relay_new(e, fold, "warp_totals");
    Relay carries = relay_new(e, fold, "warp_carries");
    Branch first_lane = begin_if(e, is_int(e, lane, 0), "first_lane");
    relay_give(e, &totals, warp, warp_total);
    end_if(e, first_lane);
    Val *of_warp = relay_take(e, &totals, modulo(e, lane, int32(e, warps)));

    Branch first_warp = begin_if(e, is_int(e, warp, 0), "first_warp");
    Val *scanned = warp_scan(e, fold, or_identity(e, fold, has_warp, of_warp), warps);
    Total carry = total_new(e, fold);
    Branch several_tiles = begin_if(e, less(e, index_of(e, 1), COMMON(e, units)), "several_tiles");
    Val *tile_total = shuffle_all(e, fold, SHUFFLE_FROM, scanned, int32(e, warps - 1));
    total_set(e, carry, look_back(e, fold, states, number, tile_total));
    end_if(e, several_tiles);
    total_add(e, carry, lane_before(e, fold, scanned));
    Branch gives = begin_if(e, has_warp, "has_warp");
    relay_give(e, &carries, lane, total_get(e, carry));
    end_if(e, gives);
    end_if(e, first_warp);
    return relay_take(e, &carries, warp);
}

// Spare items follow every real one, so they cannot reach a real prefix. Only a function that could fault or loop
// has to be kept from meeting them. In reverse, they come first.
static void mask_spare_operands(Emitter *e, const Fold *fold, Tile *tile) {
    if (!fold->backwards && !ir_count(fold->combine, IR_CHECK) && !ir_count(fold->combine, IR_LOOP)) return;
    for (int i = 0; i < tile->count; i++)
        tile->items[i].operands = or_identity(e, fold, tile->items[i].active, tile->items[i].operands);
}

static void scan_tile(Emitter *e, const Fold *fold, Tile *tile, Val states, Val number) {
    mask_spare_operands(e, fold, tile);
    Val **before = NEW_ARRAY(e->arena, Val *, tile->depth);
    Val *warp_total = fold->tallies ? count_stripes(e, tile, before) : scan_stripes(e, fold, tile, before);
    Val *carry = carry_into_warp(e, fold, warp_total, states, number);
    for (int vector = 0; vector < tile->depth; vector++) {
        Val *running = combine(e, fold, carry, before[vector]);
        for (int i = 0; i < tile->width; i++) {
            Item *item = item_in_order(fold, tile, vector, i);
            item_supply(item, running);
            if (i + 1 < tile->width) running = combine(e, fold, running, item->operands);
        }
    }
}

// With inner axes, the sequence runs down one column after another.
static Val position_of(Emitter *e, Val ordinal) {
    if (!has_inner_axes(e->kernel)) return ordinal;
    Val along = COMMON(e, along);
    Val inner = COMMON(e, inner);
    Val column = quotient(e, ordinal, along);
    Val row = mul_add(e, quotient(e, column, inner), along, modulo(e, ordinal, along));
    return mul_add(e, row, inner, modulo(e, column, inner));
}

// Adds the tile's results to the thread's total; or, if their order matters, to the total of the warp's first lane.
static void fold_results(Emitter *e, const Tile *tile, Total total) {
    const Fold *fold = total.fold;
    for (int vector = 0; vector < tile->depth; vector++) {
        Val *part = NULL;
        for (const Item *item = vector_items(tile, vector); item < vector_items(tile, vector + 1); item++) {
            Val *result = or_identity(e, fold, item->active, item_results(item));
            part = part ? combine(e, fold, part, result) : result;
        }
        if (!fold->commutative)
            part = or_identity(e, fold, is_int(e, simt_lane(e), 0), warp_fold(e, fold, part, int32(e, WARP)));
        total_add(e, total, part);
    }
}

typedef struct {
    Val number;
    Total total;
} Unit;

static void scan_cut(Emitter *e, void *context, Cut cut) {
    const Unit *unit = context;
    cut.backwards = code_runs_backwards(e->code);
    Tile tile = striped_tile(e, cut, index_of(e, 0), COMMON(e, positions), position_of);
    for (int i = 0; i < tile.count; i++) {
        tile.items[i].room = OWN(e, ScanArguments, room);
        tile.items[i].is_not_last = !cut.backwards && i + 1 < tile.count;
    }
    tile_load(&tile);
    prefetch_later_tile(e, cut, index_of(e, 0));
    for (const Inst *collective; (collective = tile_run(&tile));) {
        Val states = scratch_at(e, OWN_WORD(e, ScanArguments, states, collective->index));
        scan_tile(e, e->code->collectives.items[collective->index], &tile, states, unit->number);
    }
    tile_finish(&tile);
    if (unit->total.fold) fold_results(e, &tile, unit->total);
}

void gpu_scan(Emitter *e) {
    bool by_block = folds_in_any_order(e->code);
    Unit unit = {.total = e->code->fold ? total_new(e, e->code->fold) : (Total){0}};
    Loop units = begin_units(e);
    Var ticket = var_new(e, index_of(e, 0), "tile");
    Branch several_tiles = begin_if(e, less(e, index_of(e, 1), COMMON(e, units)), "several_tiles");
    set(e, ticket, take_ticket(e));
    end_if(e, several_tiles);
    unit.number = get(e, ticket);
    if (e->code->fold && !by_block) total_set(e, unit.total, identity(e, e->code->fold));
    Branch any = begin_if(e, e->code->fold ? less(e, index_of(e, 0), COMMON(e, positions)) : NULL, "not_empty");
    Val tile = in_scan_order(e, unit.number, COMMON(e, units));
    visit_cut(e, whole_tiles_of(e, OWN(e, ScanArguments, whole_tiles)), tile, scan_cut, &unit);
    end_if(e, any);
    if (e->code->fold && !by_block) finish_final_fold(e, unit.total, unit.number, COMMON(e, units));
    end_units(e, units);
    if (by_block)
        finish_final_fold(e, unit.total, resize(e, simt_block(e), e->index), resize(e, simt_grid(e), e->index));
}

// --- Threads side by side, each walking down a part of one column. If columns are too few to fill the GPU whole,
// the parts are first totalled, in a launch for each collective. Those of a sequential scan are never cut.

typedef struct {
    Val number, split; // of the column, and of the part
    Val top;           // the position of the column's first element
    Share rows;
    const Inst *stop; // the collective that is being totalled, or NULL for the whole body
    Total *running, total;
} Column;

static void scan_rows(Emitter *e, void *context, const Val *rows, int count) {
    const Column *column = context;
    Tile tile = tile_new(e, e->code->body, 1, count);
    for (int i = 0; i < count; i++) {
        Val row = in_scan_order(e, rows[i], COMMON(e, along));
        tile_place(&tile, i, mul_add(e, row, COMMON(e, inner), column->top), NULL, NULL);
        tile.items[i].dry = column->stop != NULL;
    }
    tile_load(&tile);
    for (const Inst *collective; (collective = tile_run(&tile));) {
        Total running = column->running[collective->index];
        for (int i = 0; i < count; i++) item_supply(&tile.items[i], total_step(e, running, tile.items[i].operands));
        if (collective == column->stop) break;
    }
    tile_finish(&tile);
    for (int i = 0; column->total.fold && i < count; i++) total_add(e, column->total, item_results(&tile.items[i]));
}

static Val column_count(Emitter *e) {
    return OWN(e, ColumnScanArguments, columns);
}

static Table part_totals(Emitter *e, int collective) {
    return (Table){.fold = e->code->collectives.items[collective],
                   .base = scratch_at(e, OWN_WORD(e, ColumnScanArguments, totals, collective)),
                   .count = OWN(e, ColumnScanArguments, parts)};
}

static void walk_column(Emitter *e, Column *column) {
    Val exists = less(e, column->split, OWN(e, ColumnScanArguments, splits));
    Val earlier = choose(e, exists, column->split, index_of(e, 0));
    column->running = NEW_ARRAY(e->arena, Total, e->code->collectives.count);
    for (const Inst *inst = e->code->body->body.first; inst; inst = inst == column->stop ? NULL : inst->next) {
        if (inst->op != IR_COLLECTIVE) continue;
        Table totals = part_totals(e, inst->index);
        column->running[inst->index] = total_new(e, totals.fold);
        if (inst == column->stop || code_is_sequential(e->code)) continue;
        total_set(e, column->running[inst->index],
                  fold_entries(e, totals, column->number, column_count(e), earlier, index_of(e, 0), index_of(e, 1)));
    }
    walk(e, column->rows, e->variant.depth, scan_rows, column);
    if (!column->stop) return;
    Branch real = begin_if(e, exists, "real");
    table_set(e, part_totals(e, column->stop->index), mul_add(e, column->split, column_count(e), column->number),
              total_get(e, column->running[column->stop->index]));
    end_if(e, real);
}

static Column place_thread(Emitter *e, Val unit) {
    Val along = COMMON(e, along);
    Val splits = OWN(e, ColumnScanArguments, splits);
    Val thread = add(e, mul_int(e, unit, e->variant.block), thread_index(e));
    Column column = {.number = modulo(e, thread, column_count(e)), .split = quotient(e, thread, column_count(e))};
    column.top = top_of_column(e, column.number);
    Val rows_a_split = OWN(e, ColumnScanArguments, rows_a_split);
    column.rows = share_steps(e, along, minimum(e, column.split, splits), splits, rows_a_split, true);
    return column;
}

void gpu_scan_columns(Emitter *e) {
    Loop unit = begin_units(e);
    Column column = place_thread(e, unit.index);
    Val stage = add(e, COMMON(e, launch), OWN(e, ColumnScanArguments, skipped_launches));
    EACH_INST (inst, e->code->body->body) {
        if (inst->op != IR_COLLECTIVE || code_is_sequential(e->code)) continue;
        Branch totalling = begin_if(e, is_int(e, stage, inst->index), "total_parts");
        column.stop = inst;
        walk_column(e, &column);
        end_if(e, totalling);
    }
    Branch scanning = begin_if(e, is_int(e, stage, e->code->collectives.count), "scan_parts");
    column.stop = NULL;
    if (e->code->fold) column.total = total_new(e, e->code->fold);
    walk_column(e, &column);
    if (e->code->fold) finish_final_fold(e, column.total, unit.index, COMMON(e, units));
    end_if(e, scanning);
    end_units(e, unit);
}
