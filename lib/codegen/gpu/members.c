// The forms that only the members of a cooperative kernel have.
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

#include "schedule/gpu/members.h"

// Every thread computes the one element for itself, unless it might then read what another has already updated.
void gpu_single(Emitter *e) {
    Val is_leader = is_int(e, bit_or(e, simt_block(e), simt_thread(e)), 0);
    Branch runs = begin_if(e, e->kernel->kernel->updates ? is_leader : NULL, "runs");
    Tile tile = tile_new(e, e->code->body, 1, 1);
    tile_place(&tile, 0, index_of(e, 0), NULL, NULL);
    tile_run_through(&tile);
    end_if(e, runs);
}

// A thread has few vectors here, so the last ones are masked rather than left to a loop that waits for each in turn.
static void sweep_share(Emitter *e, const Total *total) {
    int width = e->variant.width;
    int depth = e->variant.depth;
    Val zero = index_of(e, 0);
    Val *inside = NEW_ARRAY(e->arena, Val, depth);
    Val lane = mul_add(e, resize(e, simt_block(e), e->index), index_of(e, e->variant.block), thread_index(e));
    Val lanes = mul_int(e, resize(e, simt_grid(e), e->index), e->variant.block);
    bool in_order = total && !total->fold->commutative;
    Share share = share_steps(e, OWN(e, SweepArguments, vectors), lane, lanes, OWN(e, SweepArguments, vectors_a_thread),
                              in_order);
    Loop round = begin_for(e, share.first, share.end, mul_int(e, share.stride, depth), "round");
    Tile tile = tile_new(e, e->code->body, width, depth);
    for (int i = 0; i < depth; i++) {
        Val wanted = mul_add(e, share.stride, index_of(e, i), round.index);
        inside[i] = i ? less(e, wanted, share.end) : NULL;
        Val position = mul_int(e, i ? choose(e, inside[i], wanted, round.index) : wanted, width);
        tile_place(&tile, i, position, (Val[]){zero, position, zero}, inside[i]);
    }
    tile_run_through(&tile);
    for (int i = 0; total && i < tile.count; i++)
        total_add(e, *total, or_identity(e, total->fold, inside[i / width], item_results(&tile.items[i])));
    end_rolled_loop(e, round);
}

// A map, or a reduce of everything. Between that one's two launches comes a barrier, after which every block folds the
// totals of all for itself: one wait, where handing them to the last block would take two.
void gpu_sweep(Emitter *e) {
    const Fold *fold = e->code->fold;
    if (!fold) {
        sweep_share(e, NULL);
        return;
    }
    Val block = index_of(e, e->variant.block);
    Val grid = resize(e, simt_grid(e), e->index);
    Table parts = {fold, ADDRESS(e, scratch), grid, .across_blocks = true};
    Branch folding = begin_if(e, is_int(e, COMMON(e, launch), 0), "folding");
    Total total = total_new(e, fold);
    sweep_share(e, &total);
    Val *part = group_fold(e, fold, total_get(e, total), block);
    Branch leader = begin_if(e, is_int(e, simt_thread(e), 0), "leader");
    table_set(e, parts, simt_block(e), part);
    end_if(e, leader);
    begin_else(e, &folding);
    Val *of_thread = fold_entries(e, parts, index_of(e, 0), index_of(e, 1), grid, thread_index(e), block);
    Val *whole = group_fold(e, fold, of_thread, block);
    finish_folds(e, index_of(e, 0), 1, &whole);
    end_if(e, folding);
}
