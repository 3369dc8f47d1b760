// One pass of the radix sort, as in Onesweep (Adinets and Merrill, 2022): each element is read and written once. Where
// each digit's elements start in a row is known beforehand; see plan/sorts.c. A tile then takes these steps:
//
//     count    each warp counts its digits, in shared memory
//     publish  thread d sums digit d over the warps, and tells later tiles
//     rank     each element takes the next slot for its warp and digit, which sorts the tile stably in shared memory
//     look     thread d looks back for how many of digit d lie in earlier tiles of the row
//     store    threads take the slots in order, so that neighbours with one digit go to neighbouring addresses
//
// Ranking is the costly step. A pass that need not be stable skips it: the atomic that counts an element ranks it too.
//
// Unlike the paper it sorts many rows at once, and moves any number of fields: each takes its turn in the same slots.
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

#include "schedule/gpu/partition.h"
#include "support/basics.h"

typedef struct {
    Emitter *e;
    int warps, size; // of a tile
    Val counts;      // shared: for each warp and digit, how many; later, the first slot
    Val bases;       // shared: for each digit, where slot 0 would go
    Val staging;     // shared: one scalar of every element, by slot
    Val sums;        // shared: of the counts of each 32 digits
    Val number, row, tile_in_row, count;
    Tile tile;
    Val *slots; // of the thread's items, in the sorted tile
} Partition;

static Val digit_of(Emitter *e, Val key) {
    return resize(e, apply(e, e->code->finish, &key)[0], e->i32);
}

static Val count_at(const Partition *p, Val warp, Val digit) {
    return element_at(p->e, p->e->i32, p->counts, add(p->e, mul_int(p->e, warp, RADIX), digit));
}

// Spare items come last and take the last digit, so they end up after every real one.
static Val item_digit(const Partition *p, int i) {
    const Item *item = &p->tile.items[i];
    Val digit = digit_of(p->e, item_results(item)[p->e->code->key]);
    return item->active ? choose(p->e, item->active, digit, int32(p->e, RADIX - 1)) : digit;
}

// How many earlier lanes have the same digit as this one.
static Val rank_in_warp(Emitter *e, Val digit) {
    Val peers = add_int(e, shift_left(e, int32(e, 1), simt_lane(e)), -1);
    for (int bit = 0; bit < RADIX_BITS; bit += 2) {
        Val low = simt_agreeing(e, digit, 1 << bit);
        Val high = simt_agreeing(e, digit, 2 << bit);
        peers = simt_and_of_three(e, peers, low, high);
    }
    return popcount(e, peers);
}

static void count_in_warp(Partition *p) {
    Emitter *e = p->e;
    for (int i = 0; i < RADIX; i += WARP) store(e, int32(e, 0), count_at(p, simt_warp(e), add_int(e, simt_lane(e), i)));
    simt_warp_barrier(e);
    for (int i = 0; i < p->tile.count; i++)
        p->slots[i] = atomic(e, IR_ADD, count_at(p, simt_warp(e), item_digit(p, i)), int32(e, 1));
}

static void stage(const Partition *p, int item, int result) {
    Emitter *e = p->e;
    Val value = item_results(&p->tile.items[item])[result];
    if (LLVMTypeOf(value) == e->i1) value = resize(e, value, e->i8);
    store(e, value, element_at(e, LLVMTypeOf(value), p->staging, p->slots[item]));
}

// Every lane adds 1, which the hardware merges, so that none has to lead. A key is staged at once, to free its
// registers.
static void take_slots(Partition *p) {
    Emitter *e = p->e;
    for (int i = 0; i < p->tile.count; i++) {
        Val digit = item_digit(p, i);
        Val rank = rank_in_warp(e, digit);
        Val next_slot = count_at(p, simt_warp(e), digit);
        p->slots[i] = add(e, load(e, e->i32, next_slot), rank);
        simt_warp_barrier(e);
        atomic(e, IR_ADD, next_slot, int32(e, 1));
        simt_warp_barrier(e);
        stage(p, i, e->code->key);
    }
}

static void take_slots_as_counted(Partition *p) {
    Emitter *e = p->e;
    for (int i = 0; i < p->tile.count; i++) {
        p->slots[i] = add(e, p->slots[i], load(e, e->i32, count_at(p, simt_warp(e), item_digit(p, i))));
        stage(p, i, e->code->key);
    }
}

// A state is 0 until the tile has one, then its own count plus 1, and at last the count up to its end plus this.
static Val prefix_bias(const Partition *p) {
    return index_of(p->e, (int64_t)p->e->variant.block * p->e->variant.depth + 2);
}

static Val state_at(const Partition *p, Val number) {
    Emitter *e = p->e;
    Val states = scratch_at(e, int32(e, SCRATCH_HEADER));
    return element_at(e, e->index, states,
                      add(e, mul_int(e, resize(e, number, e->i64), RADIX), resize(e, simt_thread(e), e->i64)));
}

static Val scan_counts(Emitter *e, Val count) {
    for (int distance = 1; distance < WARP; distance *= 2) {
        Val other = simt_shuffle(e, SHUFFLE_UP, count, int32(e, distance));
        count = add(e, count, choose(e, less(e, simt_lane(e), int32(e, distance)), int32(e, 0), other));
    }
    return count;
}

// Thread d counts digit d over all warps, publishes that, and turns the counts into first slots.
static void find_first_slots(Partition *p, Var real_count, Var first_slot) {
    Emitter *e = p->e;
    Val digit = simt_thread(e);
    Val has_digit = less(e, digit, int32(e, RADIX));
    Val sums = p->sums;
    Branch branch = begin_if(e, has_digit, "count_digit");
    Val count = int32(e, 0);
    for (int warp = 0; warp < p->warps; warp++)
        count = add(e, count, load(e, e->i32, count_at(p, int32(e, warp), digit)));
    Val spare = choose(e, is_int(e, digit, RADIX - 1), sub(e, index_of(e, p->size), p->count), index_of(e, 0));
    set(e, real_count, sub(e, resize(e, count, e->index), spare));
    Val bias = choose(e, is_int(e, p->tile_in_row, 0), prefix_bias(p), index_of(e, 1));
    simt_publish(e, add(e, get(e, real_count), bias), state_at(p, p->number));
    Val scanned = scan_counts(e, count);
    set(e, first_slot, sub(e, scanned, count));
    Branch last_lane = begin_if(e, is_int(e, simt_lane(e), WARP - 1), "last_lane");
    store(e, scanned, element_at(e, e->i32, sums, simt_warp(e)));
    end_if(e, last_lane);
    end_if(e, branch);
    simt_barrier(e);

    branch = begin_if(e, has_digit, "place_digit");
    Val next = get(e, first_slot);
    for (int warp = 0; warp + 1 < RADIX / WARP; warp++) {
        Val is_earlier = less(e, int32(e, warp), simt_warp(e));
        Val sum = load(e, e->i32, element_at(e, e->i32, sums, int32(e, warp)));
        next = add(e, next, choose(e, is_earlier, sum, int32(e, 0)));
    }
    set(e, first_slot, next);
    for (int warp = 0; warp < p->warps; warp++) {
        Val address = count_at(p, int32(e, warp), digit);
        Val in_warp = load(e, e->i32, address);
        store(e, next, address);
        next = add(e, next, in_warp);
    }
    end_if(e, branch);
    simt_barrier(e);
}

// How many of the thread's digit lie in earlier tiles of the row.
static Val look_back_at_digit(const Partition *p, Val own_count) {
    Emitter *e = p->e;
    Var sum = var_new(e, index_of(e, 0), "earlier");
    Var looking = var_new(e, add_int(e, p->number, -1), "looking");
    Branch has_earlier = begin_if(e, bit_not(e, is_int(e, p->tile_in_row, 0)), "look_back");
    Loop loop = begin_loop(e, "look_back");
    Val state = simt_observe(e, e->index, state_at(p, get(e, looking)));
    Val is_partial = less(e, state, prefix_bias(p));
    Branch missing = begin_if(e, is_int(e, state, 0), "missing");
    simt_pause(e);
    begin_else(e, &missing);
    set(e, sum, add(e, get(e, sum), sub(e, state, choose(e, is_partial, index_of(e, 1), prefix_bias(p)))));
    set(e, looking, add_int(e, get(e, looking), -1));
    end_if(e, missing);
    leave_unless(e, loop, is_partial);
    end_rolled_loop(e, loop);
    simt_publish(e, add(e, add(e, get(e, sum), own_count), prefix_bias(p)), state_at(p, p->number));
    end_if(e, has_earlier);
    return get(e, sum);
}

static void find_bases(const Partition *p, Var real_count, Var first_slot) {
    Emitter *e = p->e;
    Branch has_digit = begin_if(e, less(e, simt_thread(e), int32(e, RADIX)), "base_of_digit");
    Val first_start =
        mul_add(e, p->row, OWN(e, PartitionArguments, starts_a_row), OWN(e, PartitionArguments, first_start));
    Val entry = add(e, first_start, thread_index(e));
    Val start;
    load_elements(e, e->code->starts, entry, 1, &start);
    Val destination = add(e, resize(e, start, e->index), look_back_at_digit(p, get(e, real_count)));
    store(e, sub(e, destination, resize(e, get(e, first_slot), e->index)),
          element_at(e, e->index, p->bases, simt_thread(e)));
    end_if(e, has_digit);
}

// The key goes first, and its digits give the destinations of all the other results.
static void store_staged(const Partition *p, int result, Val *destinations) {
    Emitter *e = p->e;
    Scalar type = e->code->body->results.items[result]->type;
    for (int i = 0; i < p->tile.count; i++) {
        Val at = add_int(e, thread_index(e), (int64_t)i * e->variant.block);
        Val value = load(e, memory_type(e, type), element_at(e, memory_type(e, type), p->staging, at));
        if (type == BOOL) value = resize(e, value, e->i1);
        if (result == e->code->key)
            destinations[i] = add(e, at, load(e, e->index, element_at(e, e->index, p->bases, digit_of(e, value))));
        if (e->code->sinks.items[result] < 0) continue;
        Branch real = begin_if(e, less(e, at, p->count), "real");
        store_elements(e, e->code->sinks.items[result], destinations[i], 1, &value);
        end_if(e, real);
    }
}

static void partition_cut(Emitter *e, void *context, Cut cut) {
    Partition *p = context;
    Val along = COMMON(e, along);
    Val row_start = mul(e, p->row, along);
    p->size = e->variant.block * cut.depth;
    p->count = cut.thin ? minimum(e, sub(e, along, cut.start), index_of(e, p->size)) : index_of(e, p->size);
    p->tile = striped_tile(e, cut, row_start, add(e, row_start, along), NULL);
    tile_run_through(&p->tile);
    prefetch_later_tile(e, cut, row_start);
    count_in_warp(p);
    simt_barrier(e);

    Var real_count = var_new(e, index_of(e, 0), "real_count");
    Var first_slot = var_new(e, int32(e, 0), "first_slot");
    find_first_slots(p, real_count, first_slot);
    // Spare items have to stay behind the real ones.
    (e->kernel->kernel->partition.may_shuffle && !cut.thin ? take_slots_as_counted : take_slots)(p);

    find_bases(p, real_count, first_slot);
    simt_barrier(e);

    Val *destinations = NEW_ARRAY(e->arena, Val, cut.depth);
    store_staged(p, e->code->key, destinations);
    for (int result = 0; result < e->code->sinks.count; result++) {
        if (result == e->code->key) continue;
        simt_barrier(e);
        for (int i = 0; i < p->tile.count; i++) stage(p, i, result);
        simt_barrier(e);
        store_staged(p, result, destinations);
    }
}

void gpu_partition(Emitter *e) {
    Variant v = e->variant;
    Partition p = {.e = e, .warps = v.block / WARP, .slots = NEW_ARRAY(e->arena, Val, v.depth)};
    PartitionShared bytes = partition_shared(e->kernel, v);
    p.counts = simt_shared(e, bytes.counts, "counts");
    p.bases = simt_shared(e, bytes.bases, "bases");
    p.staging = simt_shared(e, bytes.staging, "staging");
    p.sums = simt_shared(e, bytes.sums, "digit_sums");
    Val tiles_a_row = OWN(e, PartitionArguments, tiles_a_row);
    Loop unit = begin_units(e);
    p.number = take_ticket(e);
    p.row = e->kernel->kernel->axes.first ? quotient(e, p.number, tiles_a_row) : index_of(e, 0);
    p.tile_in_row = sub(e, p.number, mul(e, p.row, tiles_a_row));
    visit_cut(e, whole_tiles_of(e, OWN(e, PartitionArguments, whole_tiles_a_row)), p.tile_in_row, partition_cut, &p);
    end_units(e, unit);
}
