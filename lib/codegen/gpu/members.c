// The forms that only the members of a cooperative kernel have. One more is in shares.c.
#include "codegen/gpu/members.h"

#include "codegen/gpu/reduce.h"
#include "codegen/gpu/schedules.h"
#include "codegen/kernel.h"
#include "schedule/gpu/members.h"

static void keep_out_of_line(Emitter *e, Val function) {
    static const char inlined[] = "alwaysinline";
    unsigned kind = LLVMGetEnumAttributeKindForName(inlined, strlen(inlined));
    LLVMRemoveEnumAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex, kind);
    add_attribute(e, function, LLVMAttributeFunctionIndex, "noinline", 0);
}

void emit_members(Emitter *e, const char *name, const Cooperation *loop) {
    int most_shared = 0;
    e->lineup = &loop->lineup;
    e->members = NEW_ARRAY(e->arena, Val, loop->lineup.members.count);
    simt_begin_overlay(e);
    for (int i = 0; i < loop->lineup.members.count; i++) {
        const Member *member = e->member = &loop->lineup.members.items[i];
        e->members[i] = e->members[loop->seats[i].twin];
        if (e->members[i]) continue;
        e->shared_bytes = 0;
        const char *own_name = arena_format(e->arena, "%s_%s", name, member->code->kernel->name);
        e->members[i] = emit_schedule(e, own_name, member->code, member->variant);
        if (loop->seats[i].is_called) keep_out_of_line(e, e->members[i]);
        most_shared = MAX(most_shared, e->shared_bytes);
    }
    e->member = NULL;
    e->shared_bytes = most_shared;
    simt_end_overlay(e, name);
}

// Every thread computes the one element for itself, unless it might then read what another has already updated.
void gpu_single(Emitter *e) {
    Branch runs = begin_if(e, e->kernel->kernel->updates ? is_first_of_grid(e) : NULL, "runs");
    Tile tile = tile_new(e, e->code->body, 1, 1);
    tile_place(&tile, 0, index_of(e, 0), NULL, NULL);
    e->threads_are_alike = true;
    tile_run_through(&tile);
    e->threads_are_alike = false;
    end_if(e, runs);
}

void finish_in_all_threads(Emitter *e, Val *whole) {
    e->threads_are_alike = true;
    finish_folds(e, index_of(e, 0), 1, &whole);
    e->threads_are_alike = false;
}

static void place_on_line(Tile *tile, int vector, const Line *line, Val along, Val active) {
    Emitter *e = tile->e;
    Val zero = index_of(e, 0);
    Val position = line ? mul_add(e, line->outer, COMMON(e, along), along) : along;
    if (line && has_inner_axes(e->kernel)) position = mul_add(e, position, COMMON(e, inner), line->inner);
    tile_place(tile, vector, position, (Val[]){line ? line->outer : zero, along, line ? line->inner : zero}, active);
}

typedef struct {
    const Line *line;
    const Total *total;
} ShareWalk;

static void sweep_steps(Emitter *e, void *walk, const Val *steps, int count) {
    const ShareWalk *w = walk;
    Tile tile = tile_new(e, e->code->body, e->variant.width, count);
    for (int i = 0; i < count; i++) place_on_line(&tile, i, w->line, mul_int(e, steps[i], tile.width), NULL);
    tile_run_through(&tile);
    if (w->total) add_results(e, *w->total, &tile, 0, 1);
}

// With few vectors, the last ones are masked rather than left to a loop that waits for each in turn.
static void sweep_with_masks(Emitter *e, Share share, const Line *line, const Total *total) {
    int width = e->variant.width;
    int depth = e->variant.depth;
    Val *inside = NEW_ARRAY(e->arena, Val, depth);
    bool loops = e->variant.has_unit_loop;
    Branch has_any = begin_if(e, loops ? NULL : less(e, share.first, share.end), "has_any");
    Loop round = {.index = share.first};
    if (loops) round = begin_for(e, share.first, share.end, mul_int(e, share.stride, depth), "round");
    Tile tile = tile_new(e, e->code->body, width, depth);
    for (int i = 0; i < depth; i++) {
        Val wanted = mul_add(e, share.stride, index_of(e, i), round.index);
        inside[i] = i ? less(e, wanted, share.end) : NULL;
        place_on_line(&tile, i, line, mul_int(e, i ? choose(e, inside[i], wanted, round.index) : wanted, width),
                      inside[i]);
    }
    tile_run_through(&tile);
    for (int i = 0; total && i < tile.count; i++)
        total_add(e, *total, or_identity(e, total->fold, inside[i / width], item_results(&tile.items[i])));
    if (loops) end_rolled_loop(e, round);
    end_if(e, has_any);
}

void sweep_share(Emitter *e, Share share, const Line *line, const Total *total) {
    if (e->variant.has_long_shares)
        walk(e, share, e->variant.depth, sweep_steps, &(ShareWalk){line, total});
    else
        sweep_with_masks(e, share, line, total);
}

static void sweep_across_grid(Emitter *e, const Total *total) {
    Val lane = mul_add(e, resize(e, simt_block(e), e->index), index_of(e, e->variant.block), thread_index(e));
    Val lanes = mul_int(e, resize(e, simt_grid(e), e->index), e->variant.block);
    Val vectors = OWN(e, SweepArguments, vectors);
    bool in_order = total && !total->fold->commutative;
    sweep_share(e, share_steps(e, vectors, lane, lanes, OWN(e, SweepArguments, vectors_a_thread), in_order), NULL,
                total);
}

// A map, or a reduce of everything. Between that one's two launches comes a barrier, after which every block folds the
// totals of all for itself: one wait, where handing them to the last block would take two.
void gpu_sweep(Emitter *e) {
    const Fold *fold = e->code->fold;
    if (!fold) {
        sweep_across_grid(e, NULL);
        return;
    }
    Val block = index_of(e, e->variant.block);
    Val grid = resize(e, simt_grid(e), e->index);
    Table parts = {fold, ADDRESS(e, scratch), grid, .across_blocks = true};
    Branch folding = begin_if(e, is_int(e, COMMON(e, launch), 0), "folding");
    Total total = total_new(e, fold);
    sweep_across_grid(e, &total);
    Val *part = group_fold(e, fold, total_get(e, total), block);
    Branch leader = begin_if(e, is_int(e, simt_thread(e), 0), "leader");
    table_set(e, parts, simt_block(e), part);
    end_if(e, leader);
    begin_else(e, &folding);
    Val *of_thread = fold_entries(e, parts, index_of(e, 0), index_of(e, 1), grid, thread_index(e), block);
    finish_in_all_threads(e, group_fold(e, fold, of_thread, block));
    end_if(e, folding);
}
