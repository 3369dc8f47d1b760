// A map, a reduce or a scan whose arrays are on the chip. Each block takes the positions, or the rows or columns, whose
// results lie in its own share (see schedule/gpu/homes.h), so no store leaves the block, and a light barrier is enough.
//
// In a fold of everything, each block of a cluster leaves its total in its own memory. After a barrier its first
// warp fetches them all, a lane each, and folds them for the block. A scan does likewise with those of the blocks
// before.
//
// The positions of an update do not line up with the elements that it stores. If they are few, every block goes through
// them all, and runs only those whose elements it holds.
#include "codegen/gpu/homes.h"
#include "codegen/gpu/members.h"
#include "codegen/gpu/relay.h"
#include "codegen/gpu/schedules.h"

#include "schedule/gpu/members.h"

static bool in_cluster(const Emitter *e) {
    return crew_is_cluster(e->lineup->crew);
}

// It may start past its end.
static Share share_of_block(Emitter *e) {
    Val count = OWN(e, ShareArguments, count);
    if (crew_is_one_block(e->lineup->crew)) return (Share){index_of(e, 0), count, index_of(e, 1)};
    Val share = OWN(e, ShareArguments, share);
    Val first = mul(e, simt_block(e), share);
    return (Share){first, minimum(e, add(e, first, share), count), index_of(e, 1)};
}

static Val divided_up(Emitter *e, Val count, int divisor) {
    return quotient(e, add_int(e, count, divisor - 1), index_of(e, divisor));
}

static Share share_of_thread(Emitter *e, bool in_order) {
    Share block = share_of_block(e);
    if (!in_order) return (Share){add(e, block.first, thread_index(e)), block.end, index_of(e, e->variant.block)};
    Val steps = divided_up(e, OWN(e, ShareArguments, share), e->variant.block);
    Val first = mul_add(e, thread_index(e), steps, block.first);
    return (Share){first, minimum(e, add(e, first, steps), block.end), index_of(e, 1)};
}

// --- Updates

// All stores have one offset. Whatever can fault on the way to it does so in the body too, where it is reported.
static Val holder_of_stores(Emitter *e, Val position) {
    Item item = item_new(e, e->code->body, faults_new(e));
    item.position = position;
    item.dry = true;
    item_run(&item);
    const Inst *store = e->code->body->body.first;
    while (store->op != IR_STORE) store = store->next;
    Val dealt = argument(e, first_buffer_argument(e->variant) + store->index);
    return holder_of_element(e, dealt, item.values[store->args[0]->id]);
}

static void update_own_elements(Emitter *e) {
    Val count = OWN(e, ShareArguments, count);
    Branch has_any = begin_if(e, less(e, thread_index(e), count), "has_any");
    Loop round = {.index = thread_index(e)};
    if (e->variant.has_unit_loop) round = begin_for(e, round.index, count, index_of(e, e->variant.block), "round");
    Branch is_own = begin_if(e, equal(e, holder_of_stores(e, round.index), simt_block(e)), "own");
    Tile tile = tile_new(e, e->code->body, 1, 1);
    tile_place(&tile, 0, round.index, NULL, NULL);
    tile_run_through(&tile);
    end_if(e, is_own);
    end_units(e, round);
    end_if(e, has_any);
}

// --- Folds

// Where a block leaves its total. The member's `launch` says whose turn its first fold has.
static Table total_of_block(Emitter *e, const Fold *fold, int number) {
    Val turn = bit_and(e, add_int(e, COMMON(e, launch), number), index_of(e, 1));
    Val base = element_at(e, e->i8, simt_dynamic_shared(e), mul_int(e, turn, TOTALS_BYTES / 2));
    return (Table){fold, base, .count = int32(e, 1)};
}

static void leave_total(Emitter *e, Table total, Val has_it, const Val *values) {
    Branch leader = begin_if(e, has_it, "leader");
    table_set(e, total, int32(e, 0), values);
    end_if(e, leader);
}

// The fold of the totals of the first `count` blocks, or if that is NULL of all, in every thread. Each lane's load is a
// message of its own, so the cluster would choke if all warps made them.
static Val *fold_totals(Emitter *e, Table total, Val count) {
    Val blocks = int32(e, e->lineup->crew.blocks);
    Val zero = int32(e, 0);
    Relay relay = relay_new(e, total.fold, "cluster_total");
    simt_cluster_barrier(e, false);
    Branch first_warp = begin_if(e, is_int(e, simt_warp(e), 0), "first_warp");
    Val block = modulo(e, simt_lane(e), blocks);
    total.base = simt_in_block(e, total.base, block);
    Val *values = or_identity(e, total.fold, count ? less(e, block, count) : NULL, table_get(e, total, zero));
    values = warp_fold(e, total.fold, values, blocks);
    Branch leader = begin_if(e, is_int(e, simt_lane(e), 0), "leader");
    relay_give(e, &relay, zero, values);
    end_if(e, leader);
    end_if(e, first_warp);
    values = relay_take(e, &relay, zero);
    simt_barrier(e); // before another member takes the relay's memory
    return values;
}

// Takes a value from one lane of each warp, and gives each lane that of the warp with its number.
static Val *spread_over_lanes(Emitter *e, const Fold *fold, const Val *values, int giving_lane) {
    Relay relay = relay_new(e, fold, "warp_totals");
    Branch gives = begin_if(e, is_int(e, simt_lane(e), giving_lane), "gives");
    relay_give(e, &relay, simt_warp(e), values);
    end_if(e, gives);
    return relay_take(e, &relay, modulo(e, simt_lane(e), int32(e, e->variant.block / WARP)));
}

static Val *fold_across_cluster(Emitter *e, const Fold *fold, const Val *of_thread) {
    Table total = total_of_block(e, fold, 0);
    Val *of_warp = spread_over_lanes(e, fold, warp_fold(e, fold, of_thread, int32(e, WARP)), 0);
    Branch first_warp = begin_if(e, is_int(e, simt_warp(e), 0), "first_warp");
    Val *of_block = warp_fold(e, fold, of_warp, int32(e, e->variant.block / WARP));
    leave_total(e, total, is_int(e, simt_lane(e), 0), of_block);
    end_if(e, first_warp);
    return fold_totals(e, total, NULL);
}

static void fold_everything(Emitter *e, const Fold *fold) {
    Total total = total_new(e, fold);
    sweep_share(e, share_of_thread(e, !fold->commutative), NULL, &total);
    Val *own = total_get(e, total);
    Val block = index_of(e, e->variant.block);
    finish_in_all_threads(e, in_cluster(e) ? fold_across_cluster(e, fold, own) : group_fold(e, fold, own, block));
}

// Hands each thread's values to the one that has the same lane and row in another arrangement, a scalar at a time.
static Val *turn_totals(Emitter *e, const Fold *fold, Val *values, Arrangement from, Arrangement to) {
    Val memory = simt_shared(e, turning_bytes(e->variant), "turned_totals");
    Val pitch = index_of(e, e->variant.lines + 1);
    Val given = element_at(e, e->i64, memory, mul_add(e, from.lane, pitch, from.row));
    Val taken = element_at(e, e->i64, memory, mul_add(e, to.lane, pitch, to.row));
    for (int i = 0; i < fold->count; i++) {
        store(e, to_bits(e, values[i], e->i64), given);
        simt_barrier(e);
        values[i] = from_bits(e, load(e, e->i64, taken), LLVMTypeOf(values[i]));
        simt_barrier(e);
    }
    return values;
}

// A thread's part of one line, which has no length if it lies past the end.
static Val *fold_part_of_line(Emitter *e, const Fold *fold, Arrangement block, Val first_line, Val end) {
    Val number = add(e, first_line, block.row);
    Line line = {number, index_of(e, 0)};
    if (has_inner_axes(e->kernel)) {
        line.outer = e->kernel->kernel->axes.first ? quotient(e, number, COMMON(e, inner)) : index_of(e, 0);
        line.inner = sub(e, number, mul(e, line.outer, COMMON(e, inner)));
    }
    Val length = choose(e, less(e, number, end), COMMON(e, along), index_of(e, 0));
    Val steps_a_lane = divided_up(e, COMMON(e, along), e->variant.block / e->variant.lines);
    Total total = total_new(e, fold);
    sweep_share(e, share_steps(e, length, block.lane, block.lanes, steps_a_lane, !fold->commutative), &line, &total);
    return total_get(e, total);
}

static void fold_each_line(Emitter *e, const Fold *fold) {
    int lanes = e->variant.block / e->variant.lines;
    Arrangement block = arrange_block(e, index_of(e, log2_up(lanes)));
    Arrangement loading = block;
    if (e->variant.lies_across) {
        loading.row = modulo(e, thread_index(e), block.rows);
        loading.lane = quotient(e, thread_index(e), block.rows);
    }
    Share lines = share_of_block(e);
    Loop group = begin_for(e, lines.first, lines.end, block.rows, "lines");
    Val number = add(e, group.index, block.row);
    Val exists = less(e, number, lines.end);
    Val *part = fold_part_of_line(e, fold, loading, group.index, lines.end);
    if (e->variant.lies_across) part = turn_totals(e, fold, part, loading, block);
    Val *whole = (lanes > WARP ? group_fold : warp_fold)(e, fold, part, block.lanes);
    Branch leader = begin_if(e, bit_and(e, exists, is_int(e, block.lane, 0)), "leader");
    finish_folds(e, number, 1, &whole);
    end_if(e, leader);
    end_rolled_loop(e, group);
}

// --- Scans

// The fold of all that comes before a thread's items.
static Val *carry_into_thread(Emitter *e, const Fold *fold, int number, Val *of_thread) {
    int warps = e->variant.block / WARP;
    Val *in_warp = warp_scan(e, fold, of_thread, WARP);
    Val *of_warp =
        or_identity(e, fold, less(e, simt_lane(e), int32(e, warps)), spread_over_lanes(e, fold, in_warp, WARP - 1));
    Val *in_block = warp_scan(e, fold, of_warp, warps);
    Val *warps_before = shuffle_all(e, fold, SHUFFLE_FROM, lane_before(e, fold, in_block), simt_warp(e));
    Val *carry = combine(e, fold, warps_before, lane_before(e, fold, in_warp));
    if (!in_cluster(e)) {
        simt_barrier(e);
        return carry;
    }
    Table total = total_of_block(e, fold, number);
    leave_total(e, total, is_int(e, simt_thread(e), warps - 1), in_block);
    return combine(e, fold, fold_totals(e, total, simt_block(e)), carry);
}

static void scan_items(Emitter *e, Tile *tile, int number) {
    const Fold *fold = e->code->collectives.items[number];
    Val *of_thread = NULL;
    for (Item *item = tile->items; item < tile->items + tile->count; item++) {
        item->operands = or_identity(e, fold, item->active, item->operands);
        of_thread = of_thread ? combine(e, fold, of_thread, item->operands) : item->operands;
    }
    Val *running = carry_into_thread(e, fold, number, of_thread);
    for (int i = 0; i < tile->count; i++) {
        item_supply(&tile->items[i], running);
        if (i + 1 < tile->count) running = combine(e, fold, running, tile->items[i].operands);
    }
}

// A thread holds neighbouring positions. A block that has none is needed only at the barriers.
static void scan_share(Emitter *e) {
    Share block = share_of_block(e);
    Branch has_any = begin_if(e, less(e, block.first, block.end), "has_any");
    Tile tile = tile_new(e, e->code->body, 1, e->variant.depth);
    Val first = mul_add(e, thread_index(e), index_of(e, tile.count), block.first);
    for (int i = 0; i < tile.count; i++) {
        Val wanted = add_int(e, first, i);
        tile_place(&tile, i, minimum(e, wanted, add_int(e, block.end, -1)), NULL, less(e, wanted, block.end));
    }
    tile_load(&tile);
    for (const Inst *collective; (collective = tile_run(&tile));) scan_items(e, &tile, collective->index);
    tile_finish(&tile);
    begin_else(e, &has_any);
    for (int i = 0; in_cluster(e) && i < e->code->collectives.count; i++) simt_cluster_barrier(e, false);
    end_if(e, has_any);
}

// A small domain has a border in nearly every warp, so a stencil does without its copy for the interior.
void gpu_shares(Emitter *e) {
    Code *code = CLONE(e->arena, Code, e->code, 1);
    code->interior = code->zone = NULL;
    e->code = code;
    if (e->variant.by_owner)
        update_own_elements(e);
    else if (code->collectives.count)
        scan_share(e);
    else if (!code->fold)
        sweep_share(e, share_of_thread(e, false), NULL, NULL);
    else
        (e->variant.lines ? fold_each_line : fold_everything)(e, code->fold);
}
