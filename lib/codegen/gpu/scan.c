// Scans. Each warp holds a run of its tile as `depth` stripes of one vector a lane, so that loads and stores are
// coalesced with no trip through shared memory.
#include "codegen/gpu/lookback.h"
#include "codegen/gpu/relay.h"
#include "codegen/gpu/schedules.h"

#include "scalar/passes.h"

// Gives each stripe's fold of what precedes the lane's vector in the warp, and returns the warp's total.
static Val *scan_stripes(Emitter *e, const Fold *fold, const Tile *tile, Val **before) {
    Val *running = NULL;
    for (int vector = 0; vector < tile->depth; vector++) {
        Val *scanned = warp_scan(e, fold, fold_vector(e, fold, tile, vector), WARP);
        Val *earlier = lane_before(e, fold, scanned),
            *stripe = shuffle_all(e, fold, SHUFFLE_FROM, scanned, int32(e, WARP - 1));
        before[vector] = running ? combine(e, fold, running, earlier) : earlier;
        running = running ? combine(e, fold, running, stripe) : stripe;
    }
    return running;
}

// The same for operands of 0 or 1, one to a lane, where a ballot is a scan.
static Val *count_stripes(Emitter *e, const Tile *tile, Val **before) {
    Val running = int32(e, 0), earlier_lanes = add_int(e, shift_left(e, int32(e, 1), simt_lane(e)), -1);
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
    Val lane = simt_lane(e), warp = simt_warp(e), has_warp = less(e, lane, int32(e, warps));
    Relay totals = relay_new(e, fold, "warp_totals");
    Relay carries = relay_new(e, fold, "warp_carries");
    Branch first_lane = begin_if(e, is_int(e, lane, 0), "first_lane");
    relay_give(e, &totals, warp, warp_total);
    end_if(e, first_lane);
    Val *of_warp = relay_take(e, &totals, modulo(e, lane, int32(e, warps)));

    Branch first_warp = begin_if(e, is_int(e, warp, 0), "first_warp");
    Val *scanned = warp_scan(e, fold, or_identity(e, fold, has_warp, of_warp), warps);
    Total carry = total_new(e, fold);
    Branch several_tiles = begin_if(e, less(e, index_of(e, 1), slot(e, SLOT_UNITS)), "several_tiles");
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
// has to be kept from meeting them.
static void mask_spare_operands(Emitter *e, const Fold *fold, Tile *tile) {
    if (!ir_count(fold->combine, IR_CHECK) && !ir_count(fold->combine, IR_LOOP)) return;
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
        for (Item *item = vector_items(tile, vector), *last = item + tile->width - 1; item <= last; item++) {
            item_supply(item, running);
            if (item < last) running = combine(e, fold, running, item->operands);
        }
    }
}

// With inner axes, the sequence runs down one column after another.
static Val position_of(Emitter *e, Val ordinal) {
    if (!has_inner_axes(e->kernel)) return ordinal;
    Val along = slot(e, SLOT_ALONG), inner = slot(e, SLOT_INNER), column = quotient(e, ordinal, along);
    return mul_add(e, mul_add(e, quotient(e, column, inner), along, modulo(e, ordinal, along)), inner,
                   modulo(e, column, inner));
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

static Val scratch_after_header(Emitter *e) {
    return element_at(e, e->i64, slot(e, SLOT_SCRATCH), int32(e, SCRATCH_HEADER));
}

static void finish_part(Emitter *e, Total total, Val number, Val count) {
    Table parts = {total.fold, scratch_after_header(e), slot(e, SLOT_UNITS), true};
    finish_across_blocks(e, parts, index_of(e, 0), number, count,
                         group_fold(e, total.fold, total_get(e, total), int32(e, e->variant.block)));
}

static Val states_of(Emitter *e, int collective) {
    int words = e->code->fold ? e->code->fold->count : 0;
    for (int i = 0; i < collective; i++) words += fold_words(e->code->collectives.items[i]);
    return element_at(e, e->i64, scratch_after_header(e), mul_int(e, argument(e, SLOT_UNITS), words));
}

typedef struct {
    Val number;
    Total total;
} Unit;

static void scan_cut(Emitter *e, void *context, Cut cut) {
    const Unit *unit = context;
    Tile tile = striped_tile(e, cut, index_of(e, 0), slot(e, SLOT_END), position_of);
    tile_load(&tile);
    prefetch_later_tile(e, cut, index_of(e, 0));
    for (const Inst *collective; (collective = tile_run(&tile));)
        scan_tile(e, e->code->collectives.items[collective->index], &tile, states_of(e, collective->index),
                  unit->number);
    tile_finish(&tile);
    if (unit->total.fold) fold_results(e, &tile, unit->total);
}

void gpu_scan(Emitter *e) {
    bool by_block = folds_in_any_order(e->code);
    Unit unit = {.total = e->code->fold ? total_new(e, e->code->fold) : (Total){0}};
    Loop units = begin_units(e);
    Var ticket = var_new(e, index_of(e, 0), "tile");
    Branch several_tiles = begin_if(e, less(e, index_of(e, 1), slot(e, SLOT_UNITS)), "several_tiles");
    set(e, ticket, take_ticket(e));
    end_if(e, several_tiles);
    unit.number = get(e, ticket);
    if (e->code->fold && !by_block) total_set(e, unit.total, identity(e, e->code->fold));
    Branch any = begin_if(e, e->code->fold ? less(e, index_of(e, 0), slot(e, SLOT_END)) : NULL, "not_empty");
    visit_cut(e, slot(e, SLOT_END), unit.number, scan_cut, &unit);
    end_if(e, any);
    if (e->code->fold && !by_block) finish_part(e, unit.total, unit.number, slot(e, SLOT_UNITS));
    end_units(e, units);
    if (by_block) finish_part(e, unit.total, resize(e, simt_block(e), e->index), resize(e, simt_grid(e), e->index));
}

// --- Threads side by side, each walking down a part of one column. If columns are too few to fill the GPU whole,
// the parts are first totalled, in a launch for each collective.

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
        tile_place(&tile, i, mul_add(e, rows[i], slot(e, SLOT_INNER), column->top), NULL, NULL);
        tile.items[i].dry = column->stop != NULL;
    }
    tile_load(&tile);
    for (const Inst *collective; (collective = tile_run(&tile));) {
        for (int i = 0; i < count; i++) {
            item_supply(&tile.items[i], total_get(e, column->running[collective->index]));
            total_add(e, column->running[collective->index], tile.items[i].operands);
        }
        if (collective == column->stop) break;
    }
    tile_finish(&tile);
    for (int i = 0; column->total.fold && i < count; i++) total_add(e, column->total, item_results(&tile.items[i]));
}

static Val column_count(Emitter *e) {
    return mul(e, slot(e, SLOT_OUTER), slot(e, SLOT_INNER));
}

static Table part_totals(Emitter *e, int collective) {
    Table table = {.base = states_of(e, 0), .count = mul(e, column_count(e), slot(e, SLOT_SPLITS))};
    for (int i = 0; i <= collective; i++) {
        if (table.fold) table.base = table_end(e, table);
        table.fold = e->code->collectives.items[i];
    }
    return table;
}

static void walk_column(Emitter *e, Column *column) {
    Val exists = less(e, column->split, slot(e, SLOT_SPLITS)),
        earlier = choose(e, exists, column->split, index_of(e, 0));
    column->running = NEW_ARRAY(e->arena, Total, e->code->collectives.count);
    for (const Inst *inst = e->code->body->body.first; inst; inst = inst == column->stop ? NULL : inst->next) {
        if (inst->op != IR_COLLECTIVE) continue;
        Table totals = part_totals(e, inst->index);
        column->running[inst->index] = total_new(e, totals.fold);
        if (inst == column->stop) continue;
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

void gpu_scan_columns(Emitter *e) {
    Val along = slot(e, SLOT_ALONG), inner = slot(e, SLOT_INNER), splits = slot(e, SLOT_SPLITS);
    Loop unit = begin_units(e);
    Val thread = add(e, mul_int(e, unit.index, e->variant.block), thread_index(e));
    Column column = {.number = modulo(e, thread, column_count(e)), .split = quotient(e, thread, column_count(e))};
    column.top = mul_add(e, mul(e, quotient(e, column.number, inner), along), inner, modulo(e, column.number, inner));
    column.rows = share_steps(e, along, minimum(e, column.split, splits), splits, slot(e, SLOT_SPAN), true);
    Val phase = choose(e, is_int(e, splits, 1), index_of(e, e->code->collectives.count), slot(e, SLOT_PHASE));
    EACH_INST (inst, e->code->body->body) {
        if (inst->op != IR_COLLECTIVE) continue;
        Branch totalling = begin_if(e, is_int(e, phase, inst->index), "total_parts");
        column.stop = inst;
        walk_column(e, &column);
        end_if(e, totalling);
    }
    Branch scanning = begin_if(e, is_int(e, phase, e->code->collectives.count), "scan_parts");
    column.stop = NULL;
    if (e->code->fold) column.total = total_new(e, e->code->fold);
    walk_column(e, &column);
    if (e->code->fold) finish_part(e, column.total, unit.index, slot(e, SLOT_UNITS));
    end_if(e, scanning);
    end_units(e, unit);
}
