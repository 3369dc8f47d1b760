// A tile publishes first its own total, and later the fold up to its end: its prefix. To find what precedes it, a warp
// reads the states of the 32 tiles before, and waits only until each after the latest prefix has a total:
//
//     tile      ...   5        6       7       8       9
//     state         prefix   prefix   total   total   (this one)     gives prefix(6) + total(7) + total(8)
//
// So no tile waits for a chain of others, and the latency hides behind the tiles that share its multiprocessor.
//
// It departs from Merrill and Garland in two ways. Each 32 bits of a value travel in one word with their tag, so a
// reader that finds all tags equal needs no fence, however wide the fold. And totals of floats are folded from left to
// right, so the result has the same bits whichever prefix the tile happens to meet.
#include "codegen/gpu/lookback.h"

enum { TAG_NONE, TAG_TOTAL, TAG_PREFIX };

typedef struct {
    Emitter *e;
    const Fold *fold;
    Val states, tile;
} Chain;

// What the warp finds in 32 neighbouring tiles, the latest in the last lane.
typedef struct {
    Val *values;
    Val found; // whether any lane has a prefix
    Val first; // the last lane that has one, or else lane 0
} Window;

static Val word_address(const Chain *c, Val tile, int word) {
    Emitter *e = c->e;
    return element_at(e, e->i64, c->states, add_int(e, mul_int(e, resize(e, tile, e->i64), fold_words(c->fold)), word));
}

static void publish(const Chain *c, const Val *values, int tag) {
    Emitter *e = c->e;
    Branch first_lane = begin_if(e, is_int(e, simt_lane(e), 0), "publish");
    for (int i = 0, word = 0; i < c->fold->count; i++) {
        Val bits = to_bits(e, values[i], e->i64);
        for (int shift = 0; shift < scalar_bits(c->fold->types[i]); shift += 32) {
            Val half = bit_and(e, shift_right(e, bits, int64(e, shift)), int64(e, UINT32_MAX));
            simt_publish(e, bit_or(e, half, int64(e, (int64_t)tag << 32)), word_address(c, c->tile, word++));
        }
    }
    end_if(e, first_lane);
}

// Returns the tag, which is TAG_NONE for a state that is being rewritten.
static Val observe(const Chain *c, Val tile, Val *values) {
    Emitter *e = c->e;
    Val tag = NULL;
    for (int i = 0, word = 0; i < c->fold->count; i++) {
        Val bits = int64(e, 0);
        for (int shift = 0; shift < scalar_bits(c->fold->types[i]); shift += 32) {
            Val tagged = simt_observe(e, e->i64, word_address(c, tile, word++));
            Val own_tag = resize(e, shift_right(e, tagged, int64(e, 32)), e->i32);
            tag = tag ? bit_and(e, tag, own_tag) : own_tag; // the two tags share no bit
            bits = bit_or(e, bits, shift_left(e, bit_and(e, tagged, int64(e, UINT32_MAX)), int64(e, shift)));
        }
        values[i] = from_bits(e, bits, value_type(e, c->fold->types[i]));
    }
    return tag;
}

// Waits until every tile after the window's last prefix has a total. Before the first tile lies an empty prefix.
static Window read_window(const Chain *c, Val windows_back) {
    Emitter *e = c->e;
    Val distance = sub(e, mul_int(e, windows_back, WARP), resize(e, simt_lane(e), e->index));
    Val exists = bit_not(e, less(e, c->tile, distance));
    Window window = {.values = NEW_ARRAY(e->arena, Val, c->fold->count)};
    Loop wait = begin_loop(e, "wait");
    Val tag = choose(e, exists, observe(c, choose(e, exists, sub(e, c->tile, distance), c->tile), window.values),
                     int32(e, TAG_PREFIX));
    Val prefixes = simt_ballot(e, is_int(e, tag, TAG_PREFIX));
    Val missing = simt_ballot(e, is_int(e, tag, TAG_NONE));
    leave_unless(e, wait, less(e, prefixes, missing)); // no lane is in both, so the greater holds the later lane
    simt_pause(e);
    end_rolled_loop(e, wait);
    window.found = bit_not(e, is_int(e, prefixes, 0));
    window.first = choose(e, window.found, sub(e, int32(e, WARP - 1), leading_zeros(e, prefixes)), int32(e, 0));
    window.values =
        or_identity(e, c->fold, bit_and(e, exists, bit_not(e, less(e, simt_lane(e), window.first))), window.values);
    return window;
}

static Val *gather_in_any_grouping(const Chain *c) {
    Emitter *e = c->e;
    Total prefix = total_new(e, c->fold);
    Var back = var_new(e, index_of(e, 1), "windows_back");
    Loop loop = begin_loop(e, "look_back");
    Window window = read_window(c, get(e, back));
    Val *folded =
        shuffle_all(e, c->fold, SHUFFLE_FROM, warp_fold(e, c->fold, window.values, int32(e, WARP)), int32(e, 0));
    total_set(e, prefix, combine(e, c->fold, folded, total_get(e, prefix)));
    leave_unless(e, loop, bit_not(e, window.found));
    set(e, back, add_int(e, get(e, back), 1));
    end_rolled_loop(e, loop);
    return total_get(e, prefix);
}

// Goes back to a prefix and then forward one tile at a time. Whichever prefix it meets, the result is the fold from
// left to right, so its bits do not depend on timing.
static Val *gather_left_to_right(const Chain *c) {
    Emitter *e = c->e;
    Total prefix = total_new(e, c->fold);
    Var back = var_new(e, index_of(e, 1), "windows_back");
    Var forward = var_new(e, LLVMConstNull(e->i1), "forward");
    Loop loop = begin_loop(e, "look_back");
    Window window = read_window(c, get(e, back));
    set(e, forward, bit_or(e, get(e, forward), window.found));
    Branch folding = begin_if(e, get(e, forward), "forward");
    total_set(e, prefix, or_identity(e, c->fold, bit_not(e, window.found), total_get(e, prefix)));
    Loop lane = begin_count(e, window.first, int32(e, WARP), "lane");
    total_add(e, prefix, shuffle_all(e, c->fold, SHUFFLE_FROM, window.values, lane.index));
    end_loop(e, lane);
    end_if(e, folding);
    set(e, back, add(e, get(e, back), choose(e, get(e, forward), index_of(e, -1), index_of(e, 1))));
    leave_unless(e, loop, bit_not(e, is_int(e, get(e, back), 0)));
    end_rolled_loop(e, loop);
    return total_get(e, prefix);
}

Val *look_back(Emitter *e, const Fold *fold, Val states, Val tile, const Val *total) {
    Chain chain = {e, fold, states, tile};
    publish(&chain, total, TAG_TOTAL);
    Val *prefix = fold->exact ? gather_in_any_grouping(&chain) : gather_left_to_right(&chain);
    publish(&chain, combine(e, fold, prefix, total), TAG_PREFIX);
    return prefix;
}
