#include "codegen/gpu/team.h"

#include "codegen/gpu/relay.h"
#include "schedule/gpu/scan.h"
#include "support/basics.h"

#include <stddef.h>

enum {
    ENTRIES_IN_FLIGHT = 4,
    FOLD_WORDS_IN_FLIGHT = 64,
    PREFETCH_BYTES = 48 << 10, // ahead, for each multiprocessor; at twice this, lines are evicted before use
};

Val thread_index(Emitter *e) {
    return resize(e, simt_thread(e), e->index);
}

Loop begin_units(Emitter *e) {
    Val first = resize(e, simt_block(e), e->index);
    if (!e->variant.has_unit_loop) return (Loop){.index = first};
    return begin_for(e, first, COMMON(e, units), resize(e, simt_grid(e), e->index), "unit");
}

void end_units(Emitter *e, Loop units) {
    if (e->variant.has_unit_loop) end_rolled_loop(e, units);
}

// Thread 0 adds one to a counter, and every thread gets what it held. With `releases`, the first barrier puts the
// whole block's writes before the count.
static Val count_block(Emitter *e, LLVMTypeRef type, Val address, bool releases) {
    Val shared = simt_shared(e, 8, "broadcast");
    simt_barrier(e);
    Branch first = begin_if(e, is_int(e, simt_thread(e), 0), "first_thread");
    if (releases) simt_fence(e);
    store(e, atomic(e, IR_ADD, address, LLVMConstInt(type, 1, false)), shared);
    if (releases) simt_fence(e);
    end_if(e, first);
    simt_barrier(e);
    return load(e, type, shared);
}

Val take_ticket(Emitter *e) {
    return count_block(e, e->index, ADDRESS(e, scratch), false);
}

Val arrives_last(Emitter *e, Val counter, Val count) {
    Val tickets = element_at(e, e->i8, ADDRESS(e, state), int32(e, offsetof(RunState, tickets)));
    Val address = element_at(e, e->i32, tickets, counter);
    Val last = equal(e, add_int(e, count_block(e, e->i32, address, true), 1), resize(e, count, e->i32));
    Branch reset = begin_if(e, bit_and(e, last, is_int(e, simt_thread(e), 0)), "reset");
    store(e, int32(e, 0), address);
    end_if(e, reset);
    return last;
}

Arrangement arrange_block(Emitter *e, Val lanes_log2) {
    Val lanes = shift_left(e, index_of(e, 1), lanes_log2);
    Val thread = thread_index(e);
    return (Arrangement){.lanes = lanes,
                         .lane = bit_and(e, thread, add_int(e, lanes, -1)),
                         .rows = shift_right(e, index_of(e, e->variant.block), lanes_log2),
                         .row = shift_right(e, thread, lanes_log2)};
}

// --- Walking

Share share_steps(Emitter *e, Val steps, Val lane, Val lanes, Val steps_a_lane, bool in_order) {
    if (!in_order) return (Share){lane, steps, lanes};
    Val first = minimum(e, mul(e, lane, steps_a_lane), steps);
    return (Share){first, minimum(e, add(e, first, steps_a_lane), steps), index_of(e, 1)};
}

// Goes on from `next` for as long as `count` more steps lie in the share.
static void walk_in_batches(Emitter *e, Share share, Var next, int count, VisitSteps visit, void *context) {
    Val *steps = NEW_ARRAY(e->arena, Val, count);
    Loop loop = begin_loop(e, count > 1 ? "tiles" : "rest");
    steps[0] = get(e, next);
    for (int i = 1; i < count; i++) steps[i] = add(e, steps[i - 1], share.stride);
    Val last = steps[count - 1];
    leave_unless(e, loop, less(e, last, share.end));
    visit(e, context, steps, count);
    set(e, next, add(e, last, share.stride));
    end_rolled_loop(e, loop);
}

void walk(Emitter *e, Share share, int depth, VisitSteps visit, void *context) {
    Var next = var_new(e, share.first, "step");
    if (depth > 1) walk_in_batches(e, share, next, depth, visit, context);
    walk_in_batches(e, share, next, 1, visit, context);
}

WholeTiles whole_tiles_of(const Emitter *e, Val count) {
    return (WholeTiles){count, index_of(e, tile_size(e->variant))};
}

// With one item a thread the two kinds are as large, and the thin one serves for both.
void visit_cut(Emitter *e, WholeTiles whole_tiles, Val number, VisitCut visit, void *context) {
    Variant v = e->variant;
    int items = v.width * v.depth;
    Branch whole = begin_if(e, items > 1 ? less(e, number, whole_tiles.count) : LLVMConstNull(e->i1), "whole");
    if (items > 1) visit(e, context, (Cut){mul(e, number, whole_tiles.size), v.width, v.depth, .thin = false});
    begin_else(e, &whole);
    Val blocks_before =
        add(e, number, mul_int(e, whole_tiles.count, items - 1)); // a whole tile counts as `items` of them
    visit(e, context, (Cut){mul_int(e, blocks_before, v.block), 1, 1, .thin = true});
    end_if(e, whole);
}

Tile striped_tile(Emitter *e, Cut cut, Val first, Val end, Val (*position_of)(Emitter *e, Val ordinal)) {
    Tile tile = tile_new(e, e->code->body, cut.width, cut.depth);
    int64_t stripe = (int64_t)WARP * cut.width;
    Val in_tile = add(e, mul_int(e, simt_warp(e), stripe * cut.depth), mul_int(e, simt_lane(e), cut.width));
    if (cut.backwards) in_tile = sub(e, int32(e, ((int64_t)e->variant.block * cut.depth - 1) * cut.width), in_tile);
    first = add(e, add(e, first, cut.start), resize(e, in_tile, e->index));
    for (int vector = 0; vector < cut.depth; vector++) {
        Val wanted = add_int(e, first, vector * (cut.backwards ? -stripe : stripe));
        Val ordinal = cut.thin ? minimum(e, wanted, add_int(e, end, -1)) : wanted;
        Val position = position_of ? position_of(e, ordinal) : ordinal;
        tile_place(&tile, vector, position, NULL, cut.thin ? less(e, wanted, end) : NULL);
    }
    return tile;
}

int prefetched_bytes(const Emitter *e) {
    int bytes = 0;
    EACH (buffer, e->kernel->buffers) bytes += buffer->tile_loaded ? scalar_bytes(buffer->type) : 0;
    return bytes;
}

void prefetch_positions(Emitter *e, Val condition, Val first, int count) {
    Branch asks = begin_if(e, bit_and(e, is_int(e, simt_thread(e), 0), condition), "prefetch");
    for (int i = 0; i < e->kernel->buffers.count; i++) {
        const Buffer *buffer = &e->kernel->buffers.items[i];
        if (buffer->tile_loaded) simt_prefetch(e, buffer_at(e, i, first), count * scalar_bytes(buffer->type));
    }
    end_if(e, asks);
}

void prefetch_later_tile(Emitter *e, Cut cut, Val first) {
    int element_bytes = prefetched_bytes(e);
    int size = e->variant.block * cut.width * cut.depth;
    if (cut.thin || !element_bytes || has_inner_axes(e->kernel)) return;
    int64_t distance = round_up((int64_t)PREFETCH_BYTES * e->target->chip.multiprocessors / element_bytes, size);
    Val start = add(e, first, cut.start);
    Val later = add_int(e, start, cut.backwards ? -distance : distance);
    Val later_tile_exists = cut.backwards ? less(e, index_of(e, distance - 1), start)
                                          : less(e, add_int(e, later, size - 1), COMMON(e, positions));
    prefetch_positions(e, later_tile_exists, later, size);
}

typedef struct {
    VisitTile visit;
    void *context;
} TileWalk;

static void run_cut(Emitter *e, void *context, Cut cut) {
    const TileWalk *w = context;
    Val first = add(e, cut.start, mul_int(e, thread_index(e), cut.width));
    Branch inside = begin_if(e, cut.thin ? less(e, first, COMMON(e, positions)) : NULL, "inside");
    Tile tile = tile_new(e, e->code->body, cut.width, cut.depth);
    for (int vector = 0; vector < cut.depth; vector++)
        tile_place(&tile, vector, add_int(e, first, (int64_t)vector * e->variant.block * cut.width), NULL, NULL);
    tile_run_through(&tile);
    if (w->visit) w->visit(e, w->context, &tile);
    end_if(e, inside);
}

void run_numbered_tile(Emitter *e, WholeTiles whole_tiles, Val number, VisitTile visit, void *context) {
    visit_cut(e, whole_tiles, number, run_cut, &(TileWalk){visit, context});
}

// --- Folding

Item *item_in_order(const Fold *fold, const Tile *tile, int vector, int ordinal) {
    return vector_items(tile, vector) + (fold->backwards ? tile->width - 1 - ordinal : ordinal);
}

Val *fold_vector(Emitter *e, const Fold *fold, const Tile *tile, int vector) {
    Val *total = item_in_order(fold, tile, vector, 0)->operands;
    for (int i = 1; i < tile->width; i++)
        total = combine(e, fold, total, item_in_order(fold, tile, vector, i)->operands);
    return total;
}

Val *shuffle_all(Emitter *e, const Fold *fold, Shuffle mode, const Val *values, Val lane) {
    Val *moved = NEW_ARRAY(e->arena, Val, fold->count);
    for (int i = 0; i < fold->count; i++) moved[i] = simt_shuffle(e, mode, values[i], lane);
    return moved;
}

// Lanes whose results are not needed combine with the identity, so that a function meets only real neighbours.
Val *warp_fold(Emitter *e, const Fold *fold, const Val *values, Val lanes) {
    Total total = total_new(e, fold);
    total_set(e, total, values);
    Var distance = var_new(e, int32(e, 1), "distance");
    Loop loop = begin_loop(e, "warp_fold");
    Val d = get(e, distance);
    leave_unless(e, loop, less(e, d, lanes));
    Val *other = shuffle_all(e, fold, SHUFFLE_DOWN, total_get(e, total), d);
    Val leads = is_int(e, bit_and(e, simt_lane(e), add_int(e, mul_int(e, d, 2), -1)), 0);
    total_add(e, total, or_identity(e, fold, leads, other));
    set(e, distance, mul_int(e, d, 2));
    end_loop(e, loop);
    return total_get(e, total);
}

Val *lanes_before(Emitter *e, const Fold *fold, const Val *values, Val distance) {
    Val *moved = shuffle_all(e, fold, SHUFFLE_UP, values, bit_and(e, distance, int32(e, WARP - 1)));
    return or_identity(e, fold, less(e, add_int(e, distance, -1), simt_lane(e)), moved);
}

Val *warp_scan(Emitter *e, const Fold *fold, Val *values, int lanes) {
    for (int distance = 1; distance < lanes; distance *= 2)
        values = combine(e, fold, lanes_before(e, fold, values, int32(e, distance)), values);
    return values;
}

Val *lane_before(Emitter *e, const Fold *fold, const Val *scanned) {
    return lanes_before(e, fold, scanned, int32(e, 1));
}

static Val first_of_group(Emitter *e, Val member, Val size) {
    return bit_and(e, member, bit_not(e, add_int(e, size, -1)));
}

Val *group_fold(Emitter *e, const Fold *fold, const Val *values, Val lanes) {
    lanes = resize(e, lanes, e->i32);
    Val in_warp = minimum(e, lanes, int32(e, WARP));
    Val lane = simt_lane(e);
    Total total = total_new(e, fold);
    total_set(e, total, warp_fold(e, fold, values, in_warp));

    Branch several_warps = begin_if(e, less(e, int32(e, WARP), lanes), "several_warps");
    Relay totals = relay_new(e, fold, "warp_totals");
    Branch first_lane = begin_if(e, is_int(e, lane, 0), "first_lane");
    relay_give(e, &totals, simt_warp(e), total_get(e, total));
    end_if(e, first_lane);
    Val count = quotient(e, lanes, int32(e, WARP));
    Val place_in_group = bit_and(e, lane, add_int(e, count, -1));
    Val *of_warp = relay_take(e, &totals, add(e, first_of_group(e, simt_warp(e), count), place_in_group));
    total_set(e, total, warp_fold(e, fold, of_warp, count));
    simt_barrier(e);
    end_if(e, several_warps);
    return shuffle_all(e, fold, SHUFFLE_FROM, total_get(e, total), first_of_group(e, lane, in_warp));
}

typedef struct {
    Table table;
    Val first, stride;
    Total total;
} Entries;

static void add_entries(Emitter *e, void *context, const Val *steps, int count) {
    const Entries *entries = context;
    Val *values[ENTRIES_IN_FLIGHT];
    for (int i = 0; i < count; i++)
        values[i] = table_get(e, entries->table, mul_add(e, steps[i], entries->stride, entries->first));
    for (int i = 0; i < count; i++) total_add(e, entries->total, values[i]);
}

Val holds_in_any_thread(Emitter *e, Val condition, Val memory) {
    Val of_warp = simt_ballot(e, condition);
    Branch leader = begin_if(e, is_int(e, simt_lane(e), 0), "leader");
    store(e, of_warp, element_at(e, e->i32, memory, simt_warp(e)));
    end_if(e, leader);
    simt_barrier(e);
    Val warp = modulo(e, simt_lane(e), int32(e, e->variant.block / WARP));
    Val of_block = simt_ballot(e, bit_not(e, is_int(e, load(e, e->i32, element_at(e, e->i32, memory, warp)), 0)));
    simt_barrier(e);
    return bit_not(e, is_int(e, of_block, 0));
}

Val *fold_entries(Emitter *e, Table table, Val first, Val stride, Val count, Val lane, Val lanes) {
    Entries entries = {table, first, stride, total_new(e, table.fold)};
    Val entries_a_lane = quotient(e, add(e, count, add_int(e, lanes, -1)), lanes);
    Share share = share_steps(e, count, lane, lanes, entries_a_lane, !table.fold->commutative);
    walk(e, share, (int)clamp(FOLD_WORDS_IN_FLIGHT / fold_words(table.fold), 1, ENTRIES_IN_FLIGHT), add_entries,
         &entries);
    return total_get(e, entries.total);
}

void finish_across_blocks(Emitter *e, Table parts, Val position, Val part, Val part_count, Val *total) {
    Val first = mul(e, position, part_count);
    Val block = index_of(e, e->variant.block);
    Branch leader = begin_if(e, is_int(e, simt_thread(e), 0), "leader");
    table_set(e, parts, add(e, first, part), total);
    end_if(e, leader);
    Branch last = begin_if(e, arrives_last(e, position, part_count), "last_block");
    Val *of_thread = fold_entries(e, parts, first, index_of(e, 1), part_count, thread_index(e), block);
    total = group_fold(e, parts.fold, of_thread, block);
    leader = begin_if(e, is_int(e, simt_thread(e), 0), "leader");
    finish_folds(e, position, 1, &total);
    end_if(e, leader);
    end_if(e, last);
}

void finish_final_fold(Emitter *e, Total total, Val part, Val part_count) {
    Table parts = {total.fold, scratch_at(e, int32(e, FINAL_PARTS)), COMMON(e, units), .across_blocks = true};
    Val *of_block = group_fold(e, total.fold, total_get(e, total), int32(e, e->variant.block));
    finish_across_blocks(e, parts, index_of(e, 0), part, part_count, of_block);
}

Val top_of_column(Emitter *e, Val column) {
    Val inner = COMMON(e, inner);
    Val top_row = mul(e, quotient(e, column, inner), COMMON(e, along));
    return mul_add(e, top_row, inner, modulo(e, column, inner));
}
