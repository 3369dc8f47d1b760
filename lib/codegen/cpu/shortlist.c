// The first few of each row; see codegen/shortlist.h. The list is a heap on the stack, whose root is its worst
// candidate and so the threshold. It starts full, of candidates that are worse than any.
//
// The keys of a chunk are noted in a loop that LLVM vectorises. So is the best of each group of them found, and only
// where that passes are the group's keys offered one by one.
#include "schedule/cpu/shortlist.h"
#include "codegen/cpu/schedules.h"
#include "codegen/cpu/traverse.h"
#include "codegen/shortlist.h"

enum { GROUP = 64 };

typedef struct {
    Emitter *e;
    List list;
    Val heap, keys;
    LLVMTypeRef key_type;
} Lister;

// --- The heap

static Val heap_at(const Lister *s, Val slot) {
    return load(s->e, candidate_type(s->e), candidate_at(s->e, s->heap, slot));
}

// Puts a candidate in the place of the root of a heap of `count`.
static void replace_root(const Lister *s, Val candidate, Val count) {
    Emitter *e = s->e;
    Var hole = var_new(e, index_of(e, 0), "hole");
    Loop sift = begin_loop(e, "sift");
    Val left = add_int(e, mul_int(e, get(e, hole), 2), 1);
    leave_unless(e, sift, less(e, left, count));
    Val right = minimum(e, add_int(e, left, 1), add_int(e, count, -1));
    Val child = choose(e, less(e, heap_at(s, left), heap_at(s, right)), right, left);
    Val worse = heap_at(s, child);
    leave_unless(e, sift, less(e, candidate, worse));
    store(e, worse, candidate_at(e, s->heap, get(e, hole)));
    set(e, hole, child);
    end_rolled_loop(e, sift);
    store(e, candidate, candidate_at(e, s->heap, get(e, hole)));
}

static void offer(const Lister *s, Val candidate) {
    Branch passes = begin_if(s->e, less(s->e, candidate, heap_at(s, index_of(s->e, 0))), "passes");
    replace_root(s, candidate, s->list.length);
    end_if(s->e, passes);
}

// From the last rank to the first.
static void deliver_heap(const Lister *s) {
    Emitter *e = s->e;
    Loop taken = begin_count(e, index_of(e, 0), s->list.length, "rank");
    Val rank = sub(e, add_int(e, s->list.length, -1), taken.index);
    deliver_candidate(e, &s->list, rank, heap_at(s, index_of(e, 0)));
    replace_root(s, heap_at(s, rank), rank);
    end_rolled_loop(e, taken);
}

// --- Drawing candidates

static Val key_at(const Lister *s, Val number) {
    return element_at(s->e, s->key_type, s->keys, number);
}

static void note_key(Emitter *e, void *lister, Item *item, Val lane) {
    item_run(item);
    store(e, key_of_item(e, item), key_at(lister, lane));
}

static Val best_key(const Lister *s, Interval group) {
    Emitter *e = s->e;
    Var best = var_new(e, LLVMConstAllOnes(s->key_type), "best");
    Loop key = begin_count(e, group.first, group.end, "key");
    set(e, best, minimum(e, get(e, best), load(e, s->key_type, key_at(s, key.index))));
    end_rolled_loop(e, key);
    return get(e, best);
}

static void offer_group(const Lister *s, Val first_column, Interval group) {
    Emitter *e = s->e;
    Val at_best = candidate_of(e, best_key(s, group), add(e, first_column, group.first));
    Branch may_pass = begin_if(e, less(e, at_best, heap_at(s, index_of(e, 0))), "may_pass");
    Loop key = begin_count(e, group.first, group.end, "key");
    offer(s, candidate_of(e, load(e, s->key_type, key_at(s, key.index)), add(e, first_column, key.index)));
    end_rolled_loop(e, key);
    end_if(e, may_pass);
}

static void draw_from_body(Lister *s) {
    Emitter *e = s->e;
    Val row = s->list.row;
    Chunks chunk = begin_chunks(e, &s->list, LISTED_CHUNK);
    Val count = sub(e, chunk.end, chunk.first);
    traverse_run(e, mul_add(e, row, COMMON(e, along), chunk.first), (Val[]){row, chunk.first, index_of(e, 0)}, count,
                 (Visitor){note_key, s, .dry = true});
    Loop group = begin_for(e, index_of(e, 0), count, index_of(e, GROUP), "group");
    offer_group(s, chunk.first, (Interval){group.index, minimum(e, add_int(e, group.index, GROUP), count)});
    end_rolled_loop(e, group);
    end_chunks(e, chunk);
}

static void draw_from_lists(const Lister *s) {
    Emitter *e = s->e;
    Loop number = begin_count(e, s->list.first, s->list.end, "candidate");
    offer(s, load(e, candidate_type(e), candidate_at(e, s->list.source, number.index)));
    end_rolled_loop(e, number);
}

static void make_list(Lister *s) {
    Emitter *e = s->e;
    Loop slot = begin_count(e, index_of(e, 0), s->list.length, "clear");
    store(e, no_candidate(e), candidate_at(e, s->heap, slot.index));
    end_rolled_loop(e, slot);
    Branch merges = begin_if(e, s->list.is_merged, "merges");
    draw_from_lists(s);
    begin_else(e, &merges);
    draw_from_body(s);
    end_if(e, merges);
    deliver_heap(s);
}

void cpu_shortlist(Emitter *e) {
    Lister s = {.e = e, .key_type = value_type(e, e->code->finish->results.items[0]->type)};
    s.heap = stack_array(e, candidate_type(e), LONGEST_SHORTLIST, "heap");
    s.keys = stack_array(e, s.key_type, LISTED_CHUNK, "keys");
    Val lists_a_task = OWN(e, CpuShortlistArguments, lists_a_task);
    Val first = mul(e, e->task, lists_a_task);
    Loop number = begin_count(e, first, add(e, first, lists_a_task), "list");
    s.list = list_of_number(e, WORD_OF(CpuShortlistArguments, listing), number.index);
    leave_unless(e, number, s.list.exists);
    make_list(&s);
    end_rolled_loop(e, number);
}
