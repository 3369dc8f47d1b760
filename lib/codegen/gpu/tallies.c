// The folds of a trip, one for each pass. They take a fixed order, and no tile waits for another:
//
//     each warp               writes its total of each pass to a table in scratch
//     a group's last tile     folds the entries of the group's tiles, a warp for each pass
//     the last group's        folds those of the groups likewise, and then one thread runs the trip's finish
#include "codegen/gpu/stages.h"

#define TALLY(e, member) OWN(e, TripArguments, member)

static Val warps_a_block(Emitter *e) {
    return index_of(e, e->variant.block / WARP);
}

// A pass has a row of the table: the warps' totals, then the groups', and then its own.
static Table table_of(Emitter *e) {
    Val entries = mul(e, TALLY(e, row_length), resize(e, TRIP_WORD(e, passes), e->index));
    return (Table){e->code->fold, ADDRESS(e, scratch), entries, .across_blocks = true};
}

static Val entry_at(Emitter *e, Val pass, Val place) {
    return mul_add(e, pass, TALLY(e, row_length), place);
}

Total *begin_totals(const Cells *c) {
    Emitter *e = c->e;
    Total *totals = NEW_ARRAY(e->arena, Total, c->trip->stages.count);
    for (int s = 0; s < c->trip->stages.count; s++) {
        const Stage *stage = &c->trip->stages.items[s];
        if (stage->kind == STAGE_FOLD) totals[s] = total_new(e, e->code->collectives.items[stage->fold]);
    }
    return totals;
}

static void hand_in(Emitter *e, const Val *of_lane, Val pass, Val place) {
    Val *of_warp = warp_fold(e, e->code->fold, of_lane, int32(e, WARP));
    Branch first = begin_if(e, is_int(e, simt_lane(e), 0), "first_lane");
    table_set(e, table_of(e), entry_at(e, pass, place), of_warp);
    end_if(e, first);
}

void hand_in_totals(const Cells *c, const Total *totals, const Pass *pass) {
    Emitter *e = c->e;
    if (!e->code->fold) return;
    Val *scalars = NEW_ARRAY(e->arena, Val, e->code->fold->count);
    for (int s = 0; s < c->trip->stages.count; s++)
        if (totals[s].fold)
            memcpy(scalars + first_scalar_of_fold(e, &c->trip->stages.items[s]), total_get(e, totals[s]),
                   (size_t)totals[s].fold->count * sizeof(Val));
    Val block = resize(e, simt_block(e), e->index);
    hand_in(e, scalars, pass->number, mul_add(e, block, warps_a_block(e), resize(e, simt_warp(e), e->index)));
}

static void fold_rows(Emitter *e, Val first, Val count, Val place) {
    Val passes = resize(e, TRIP_WORD(e, passes), e->index);
    Loop pass = begin_for(e, resize(e, simt_warp(e), e->index), passes, warps_a_block(e), "row");
    Val lane = resize(e, simt_lane(e), e->index);
    Val *of_lane =
        fold_entries(e, table_of(e), entry_at(e, pass.index, first), index_of(e, 1), count, lane, index_of(e, WARP));
    hand_in(e, of_lane, pass.index, place);
    end_rolled_loop(e, pass);
}

static Val last_place(Emitter *e) {
    return add_int(e, TALLY(e, row_length), -1);
}

static Val *fold_of_pass(Emitter *e, Val number) {
    return table_get(e, table_of(e), entry_at(e, number, last_place(e)));
}

static void run_finish(Emitter *e) {
    Branch first = begin_if(e, is_int(e, simt_thread(e), 0), "first_thread");
    trip_finish(e, fold_of_pass);
    end_if(e, first);
}

// The groups have the first tickets, and the one after those counts the groups.
void finish_tiles(const Cells *c) {
    Emitter *e = c->e;
    if (!e->code->finish) return;
    if (!e->code->fold) {
        Branch first = begin_if(e, is_int(e, simt_block(e), 0), "first_block");
        run_finish(e);
        end_if(e, first);
        return;
    }
    Val tiles = COMMON(e, units);
    Val groups = TALLY(e, groups);
    Val group = quotient(e, resize(e, simt_block(e), e->index), TALLY(e, group_size));
    Val first_tile = mul(e, group, TALLY(e, group_size));
    Val members = minimum(e, TALLY(e, group_size), sub(e, tiles, first_tile));
    Val first_group = mul(e, tiles, warps_a_block(e));

    Branch ends_group = begin_if(e, arrives_last(e, group, members), "ends_group");
    fold_rows(e, mul(e, first_tile, warps_a_block(e)), mul(e, members, warps_a_block(e)), add(e, first_group, group));
    Branch ends_all = begin_if(e, arrives_last(e, groups, groups), "ends_all");
    fold_rows(e, first_group, groups, last_place(e));
    simt_barrier(e);
    run_finish(e);
    end_if(e, ends_all);
    end_if(e, ends_group);
}
