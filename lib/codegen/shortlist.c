#include "codegen/shortlist.h"

// --- Candidates

LLVMTypeRef candidate_type(const Emitter *e) {
    return LLVMIntTypeInContext(e->context, (unsigned)candidate_bits(e->kernel));
}

Val no_candidate(const Emitter *e) {
    return LLVMConstAllOnes(candidate_type(e));
}

Val candidate_at(Emitter *e, Val base, Val number) {
    return element_at(e, candidate_type(e), base, number);
}

static Val bits_of_column(const Emitter *e) {
    return LLVMConstInt(candidate_type(e), (unsigned)candidate_bits(e->kernel) / 2, false);
}

Val key_of_item(Emitter *e, const Item *item) {
    return apply(e, e->code->finish, &item_results(item)[e->code->key])[0];
}

Val candidate_of(Emitter *e, Val key, Val column) {
    Val high = shift_left(e, resize(e, key, candidate_type(e)), bits_of_column(e));
    return bit_or(e, high, resize(e, column, candidate_type(e)));
}

static Val column_of(Emitter *e, Val candidate) {
    return resize(e, resize(e, candidate, candidate_bits(e->kernel) == 64 ? e->i32 : e->i64), e->index);
}

// --- Lists

#define LISTING(e, word, member)                                                                                       \
    resize(e, named_argument(e, COMMON_WORDS + (word) + WORD_OF(Listing, member), #member), (e)->index)

// What is left of some parts when they are merged 2^merged_log2 at a time.
static Val after_merging(Emitter *e, Val parts, Val merged_log2) {
    return add_int(e, shift_right(e, add_int(e, parts, -1), merged_log2), 1);
}

List list_of_number(Emitter *e, int word, Val number) {
    Val one = index_of(e, 1);
    Val launch = COMMON(e, launch);
    Val merged_log2 = LISTING(e, word, merged_log2);
    Val earlier_merges = sub(e, maximum(e, launch, one), one);
    Val parts_before = after_merging(e, LISTING(e, word, parts), mul(e, earlier_merges, merged_log2));
    Val parts = after_merging(e, LISTING(e, word, parts), mul(e, launch, merged_log2));

    List list = {.length = LISTING(e, word, length), .row = quotient(e, number, parts)};
    list.exists = less(e, list.row, COMMON(e, outer));
    list.is_merged = bit_not(e, is_int(e, launch, 0));
    list.is_final = is_int(e, parts, 1);
    Val in_row = choose(e, list.is_merged, mul(e, parts_before, list.length), COMMON(e, along));
    Val in_part = choose(e, list.is_merged, shift_left(e, list.length, merged_log2), LISTING(e, word, part_length));
    list.first = mul(e, modulo(e, number, parts), in_part);
    list.end = minimum(e, add(e, list.first, in_part), in_row);

    Val set_size = LISTING(e, word, set_size);
    Val own_set = mul(e, bit_and(e, launch, one), set_size);
    list.source = candidate_at(e, ADDRESS(e, scratch), mul_add(e, list.row, in_row, sub(e, set_size, own_set)));
    list.destination = candidate_at(e, ADDRESS(e, scratch), mul_add(e, number, list.length, own_set));
    return list;
}

void place_in_row(Tile *tile, int vector, Val row, Val column, Val active) {
    Emitter *e = tile->e;
    tile_place(tile, vector, mul_add(e, row, COMMON(e, along), column), (Val[]){row, column, index_of(e, 0)}, active);
}

void store_winner(Emitter *e, Val row, Val candidate, Val offset) {
    Tile tile = tile_new(e, e->code->body, 1, 1);
    place_in_row(&tile, 0, row, column_of(e, candidate), NULL);
    tile_run_through(&tile);
    const Val *results = item_results(&tile.items[0]);
    for (int i = 0; i < e->code->sinks.count; i++)
        if (e->code->sinks.items[i] >= 0) store_elements(e, e->code->sinks.items[i], offset, 1, &results[i]);
}

void deliver_candidate(Emitter *e, const List *list, Val rank, Val candidate) {
    Branch is_final = begin_if(e, list->is_final, "final");
    store_winner(e, list->row, candidate, mul_add(e, list->row, list->length, rank));
    begin_else(e, &is_final);
    store(e, candidate, candidate_at(e, list->destination, rank));
    end_if(e, is_final);
}

// --- Chunks

Chunks begin_chunks(Emitter *e, const List *list, int chunk_length) {
    Val one = index_of(e, 1);
    Val last = quotient(e, add_int(e, sub(e, list->end, list->first), -1), index_of(e, chunk_length));
    Val unused_bits = leading_zeros(e, bit_or(e, last, one));
    Val last_turn = shift_right(e, LLVMConstAllOnes(e->index), unused_bits);
    Chunks chunks = {.loop = begin_count(e, index_of(e, 0), add_int(e, last_turn, 1), "chunk")};
    Val reversed = call_intrinsic(e, "llvm.bitreverse", e->index, 1, &chunks.loop.index, 1);
    Val number = shift_right(e, reversed, unused_bits);
    chunks.exists = begin_if(e, bit_not(e, less(e, last, number)), "exists");
    chunks.first = add(e, list->first, mul_int(e, number, chunk_length));
    chunks.end = minimum(e, add_int(e, chunks.first, chunk_length), list->end);
    return chunks;
}

void end_chunks(Emitter *e, Chunks chunks) {
    end_if(e, chunks.exists);
    end_rolled_loop(e, chunks.loop);
}
