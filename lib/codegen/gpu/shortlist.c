// The first few of each row; see codegen/shortlist.h. A warp makes each list by itself, with no barrier of the block.
//
// It keeps a pool of candidates in shared memory, in no order. For each tile of the row:
//
//     offer    each lane offers the best of its items. Those that pass the threshold take the pool's next slots, by a
//              ballot, and the lanes offer again until none passes. Usually that is at once.
//     trim     if another offer might not fit, the pool is sorted and cut back to the list's length, which tightens
//              the threshold
//
// This follows WarpSelect (Johnson, Douze and Jégou, 2017). That keeps its queues in registers, and so needs code for
// each length of list; here the length is an argument.
//
// Sorting a pool costs more than all of a short row, so many of those take the second form below.
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

#include "codegen/shortlist.h"
#include "schedule/gpu/shortlist.h"

typedef struct {
    Emitter *e;
    List list;
    Val slots;
    Var count; // an i32, as are all numbers of slots
    Var threshold;
} Pool;

static Val slot_at(const Pool *pool, Val slot) {
    return candidate_at(pool->e, pool->slots, slot);
}

// --- Trimming

// Compares the slots of each pair, whose numbers differ in the bits of `flipped`, the highest of which is `stride`.
static void order_pairs(const Pool *pool, Val stride, Val flipped) {
    Emitter *e = pool->e;
    Val count = get(e, pool->count);
    Loop pair = begin_for(e, simt_lane(e), count, int32(e, WARP), "pair");
    Val low = sub(e, mul_int(e, pair.index, 2), bit_and(e, pair.index, add_int(e, stride, -1)));
    Val high = LLVMBuildXor(e->builder, low, flipped, "");
    leave_unless(e, pair, less(e, low, count));
    Branch both = begin_if(e, less(e, high, count), "both");
    Val first = load(e, candidate_type(e), slot_at(pool, low));
    Val second = load(e, candidate_type(e), slot_at(pool, high));
    store(e, minimum(e, first, second), slot_at(pool, low));
    store(e, maximum(e, first, second), slot_at(pool, high));
    end_if(e, both);
    end_rolled_loop(e, pair);
    simt_warp_barrier(e);
}

// A bitonic network (Batcher, 1968). Each merge starts by mirroring one half, so that every comparison goes the same
// way and slots past the count can simply be left out.
static void sort_pool(const Pool *pool) {
    Emitter *e = pool->e;
    simt_warp_barrier(e);
    Var half = var_new(e, int32(e, 1), "half");
    Var stride = var_new(e, int32(e, 1), "stride");
    Loop stage = begin_loop(e, "sort");
    Val h = get(e, half);
    Val s = get(e, stride);
    leave_unless(e, stage, less(e, h, get(e, pool->count)));
    order_pairs(pool, s, choose(e, equal(e, s, h), add_int(e, mul_int(e, h, 2), -1), s));
    Val is_merged = is_int(e, s, 1);
    set(e, half, choose(e, is_merged, mul_int(e, h, 2), h));
    set(e, stride, choose(e, is_merged, mul_int(e, h, 2), shift_right(e, s, int32(e, 1))));
    end_rolled_loop(e, stage);
}

static void trim_if_full(const Pool *pool) {
    Emitter *e = pool->e;
    Val capacity = resize(e, OWN(e, ShortlistArguments, capacity), e->i32);
    Val length = resize(e, pool->list.length, e->i32);
    Branch full = begin_if(e, less(e, capacity, add_int(e, get(e, pool->count), WARP)), "full");
    sort_pool(pool);
    set(e, pool->count, length);
    set(e, pool->threshold, load(e, candidate_type(e), slot_at(pool, add_int(e, length, -1))));
    end_if(e, full);
}

// --- Offering

static void offer(const Pool *pool, const Var *candidates, int count) {
    Emitter *e = pool->e;
    Loop round = begin_loop(e, "offer");
    Val best = get(e, candidates[0]);
    for (int i = 1; i < count; i++) best = minimum(e, best, get(e, candidates[i]));
    Val passes = less(e, best, get(e, pool->threshold));
    Val passing = simt_ballot(e, passes);
    leave_unless(e, round, bit_not(e, is_int(e, passing, 0)));

    Val earlier_lanes = add_int(e, shift_left(e, int32(e, 1), simt_lane(e)), -1);
    Val slot = add(e, get(e, pool->count), popcount(e, bit_and(e, passing, earlier_lanes)));
    Branch enters = begin_if(e, passes, "enters");
    store(e, best, slot_at(pool, slot));
    end_if(e, enters);
    set(e, pool->count, add(e, get(e, pool->count), popcount(e, passing)));
    for (int i = 0; i < count; i++) {
        Val candidate = get(e, candidates[i]);
        set(e, candidates[i], choose(e, equal(e, candidate, best), no_candidate(e), candidate));
    }
    trim_if_full(pool);
    end_rolled_loop(e, round);
}

static void draw_from_body(const Pool *pool, Chunks chunk, const Var *candidates) {
    Emitter *e = pool->e;
    Val row = pool->list.row;
    Val lane = resize(e, simt_lane(e), e->index);
    Tile tile = tile_new(e, e->code->body, e->variant.width, e->variant.depth);
    for (int vector = 0; vector < tile.depth; vector++) {
        Val wanted = add(e, chunk.first, mul_int(e, add_int(e, lane, (int64_t)vector * WARP), tile.width));
        Val column = minimum(e, wanted, add_int(e, chunk.end, -tile.width));
        place_in_row(&tile, vector, row, column, less(e, wanted, chunk.end));
    }
    tile_run_through(&tile);
    for (int i = 0; i < tile.count; i++) {
        const Item *item = &tile.items[i];
        Val candidate = candidate_of(e, key_of_item(e, item), item->indices[1]);
        set(e, candidates[i], choose(e, item->active, candidate, no_candidate(e)));
    }
}

static void draw_from_lists(const Pool *pool, Chunks chunk, const Var *candidates, int count) {
    Emitter *e = pool->e;
    Val first = add(e, chunk.first, resize(e, simt_lane(e), e->index));
    for (int i = 0; i < count; i++) {
        Val wanted = add_int(e, first, (int64_t)i * WARP);
        Val number = minimum(e, wanted, add_int(e, chunk.end, -1));
        Val candidate = load(e, candidate_type(e), candidate_at(e, pool->list.source, number));
        set(e, candidates[i], choose(e, less(e, wanted, chunk.end), candidate, no_candidate(e)));
    }
}

// --- Lists

static void fill_pool(const Pool *pool) {
    Emitter *e = pool->e;
    int count = e->variant.width * e->variant.depth;
    Var *candidates = NEW_ARRAY(e->arena, Var, count);
    for (int i = 0; i < count; i++) candidates[i] = var_new(e, no_candidate(e), "candidate");
    Chunks chunk = begin_chunks(e, &pool->list, WARP * count);
    Branch merges = begin_if(e, pool->list.is_merged, "merges");
    draw_from_lists(pool, chunk, candidates, count);
    begin_else(e, &merges);
    draw_from_body(pool, chunk, candidates);
    end_if(e, merges);
    offer(pool, candidates, count);
    end_chunks(e, chunk);
}

// The last part of a row may be shorter than a list.
static void deliver_pool(const Pool *pool) {
    Emitter *e = pool->e;
    Val count = resize(e, get(e, pool->count), e->index);
    Loop rank = begin_for(e, resize(e, simt_lane(e), e->index), pool->list.length, index_of(e, WARP), "rank");
    Val candidate = load(e, candidate_type(e), slot_at(pool, minimum(e, rank.index, add_int(e, count, -1))));
    deliver_candidate(e, &pool->list, rank.index, choose(e, less(e, rank.index, count), candidate, no_candidate(e)));
    end_rolled_loop(e, rank);
    simt_warp_barrier(e);
}

void gpu_shortlist(Emitter *e) {
    Val warp = resize(e, simt_warp(e), e->index);
    Val warps = OWN(e, ShortlistArguments, warps);
    Loop unit = begin_units(e);
    Pool pool = {.e = e,
                 .list = list_of_number(e, WORD_OF(ShortlistArguments, listing), mul_add(e, unit.index, warps, warp))};
    Branch has_list = begin_if(e, bit_and(e, less(e, warp, warps), pool.list.exists), "has_list");
    pool.slots = candidate_at(e, simt_dynamic_shared(e), mul(e, warp, OWN(e, ShortlistArguments, capacity)));
    pool.count = var_new(e, int32(e, 0), "count");
    pool.threshold = var_new(e, no_candidate(e), "threshold");
    fill_pool(&pool);
    sort_pool(&pool);
    deliver_pool(&pool);
    end_if(e, has_list);
    end_units(e, unit);
}

// --- A thread for each row, which keeps the list sorted in its registers. Every candidate sinks through all of it, as
// a test would seldom spare the whole warp. The thread's vectors lie side by side, and so make whole sectors.

typedef struct {
    Val row;
    Var *ranks;
} OwnList;

static void insert_vectors(Emitter *e, void *context, const Val *vectors, int count) {
    const OwnList *list = context;
    Tile tile = tile_new(e, e->code->body, e->variant.width, count);
    for (int i = 0; i < count; i++) place_in_row(&tile, i, list->row, mul_int(e, vectors[i], tile.width), NULL);
    tile_run_through(&tile);
    for (int i = 0; i < tile.count; i++) {
        Val sinking = candidate_of(e, key_of_item(e, &tile.items[i]), tile.items[i].indices[1]);
        for (int rank = 0; rank < e->variant.kept; rank++) {
            Val held = get(e, list->ranks[rank]);
            Val wins = less(e, sinking, held);
            set(e, list->ranks[rank], choose(e, wins, sinking, held));
            sinking = choose(e, wins, held, sinking);
        }
    }
}

// Registers cannot be indexed, so the list moves up by one after each.
static void store_winners(Emitter *e, const OwnList *list) {
    Val length = OWN(e, ThreadListArguments, length);
    Loop rank = begin_count(e, index_of(e, 0), length, "rank");
    store_winner(e, list->row, get(e, list->ranks[0]), mul_add(e, list->row, length, rank.index));
    for (int i = 1; i < e->variant.kept; i++) set(e, list->ranks[i - 1], get(e, list->ranks[i]));
    end_rolled_loop(e, rank);
}

void gpu_thread_lists(Emitter *e) {
    Loop unit = begin_units(e);
    OwnList list = {.row = add(e, mul_int(e, unit.index, e->variant.block), thread_index(e)),
                    .ranks = NEW_ARRAY(e->arena, Var, e->variant.kept)};
    Branch has_row = begin_if(e, less(e, list.row, COMMON(e, outer)), "has_row");
    for (int i = 0; i < e->variant.kept; i++) list.ranks[i] = var_new(e, no_candidate(e), "rank");
    Val vectors = quotient(e, COMMON(e, along), index_of(e, e->variant.width));
    walk(e, (Share){index_of(e, 0), vectors, index_of(e, 1)}, e->variant.depth, insert_vectors, &list);
    store_winners(e, &list);
    end_if(e, has_row);
    end_units(e, unit);
}
