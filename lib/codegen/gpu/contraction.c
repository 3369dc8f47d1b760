// A block makes one tile. Its panels go round a ring of stages in shared memory, with one barrier a step:
//
//     await step n, barrier    begin to fetch step n + stages - 1    fold step n into the patches    end that fetch
//
// The fetch goes to the stage of step n - 1, which the barrier has shown that all are done with. At the end the patches
// go through shared memory as well, so that one copy of the finish serves them all, and stores whole rows.
//
// Where the depth is split, blocks leave their tiles in scratch instead, and a second launch folds those in order.
#include "codegen/gpu/schedules.h"

#include "codegen/gpu/patches.h"
#include "codegen/gpu/team.h"
#include "scalar/passes.h"
#include "support/basics.h"

enum {
    TILES_IN_GROUP = 8, // down the rows, so that the tiles that run together share panels of both operands in the cache
    FINISHED_AT_ONCE = 8,
};

typedef struct {
    Emitter *e;
    Panel panels[SIDES];
    Val split;
    Patch patch;
    Val totals; // of its runs, if it has any
} Block;

static Table table_of_splits(Emitter *e) {
    Val entries = mul(e, OWN(e, ContractionArguments, splits), OWN(e, ContractionArguments, results));
    return (Table){e->code->fold, ADDRESS(e, scratch), .count = entries};
}

static void place_block(Block *b, Val unit) {
    Emitter *e = b->e;
    Val down = resize(e, OWN_WORD(e, ContractionArguments, tiles, LEFT), e->index);
    Val across = resize(e, OWN_WORD(e, ContractionArguments, tiles, RIGHT), e->index);
    Val tile = modulo(e, unit, mul(e, down, across));
    Val batch = quotient(e, unit, mul(e, down, across));
    if (e->variant.blocking.is_split) {
        b->split = quotient(e, batch, contraction_count(e, BATCH_INDEX));
        batch = modulo(e, batch, contraction_count(e, BATCH_INDEX));
    }
    Val in_group = modulo(e, tile, mul_int(e, across, TILES_IN_GROUP));
    Val top = mul_int(e, quotient(e, tile, mul_int(e, across, TILES_IN_GROUP)), TILES_IN_GROUP);
    Val height = minimum(e, sub(e, down, top), index_of(e, TILES_IN_GROUP));
    Val numbers[SIDES] = {add(e, top, modulo(e, in_group, height)), quotient(e, in_group, height)};
    for (Side side = LEFT; side < SIDES; side++)
        b->panels[side] = panel_new(e, side, batch, mul_int(e, numbers[side], tile_lines(e->variant.blocking, side)));
}

static Val lines_that_exist(const Panel *panel) {
    Emitter *e = panel->e;
    Val left = sub(e, panel->line_count, panel->first_line);
    return resize(e, minimum(e, left, index_of(e, panel->layout.lines)), e->i32);
}

// Each thread stops at its first, so this costs little unless it saves the tile.
static Val has_needed_result(const Block *b) {
    Emitter *e = b->e;
    Val pitch = int32(e, b->panels[RIGHT].layout.lines);
    Val end = mul(e, lines_that_exist(&b->panels[LEFT]), pitch);
    Var is_found = var_new(e, LLVMConstNull(e->i1), "is_found");
    Loop search = begin_for(e, simt_thread(e), end, int32(e, e->variant.block), "needed");
    Val row = quotient(e, search.index, pitch);
    Val column = minimum(e, modulo(e, search.index, pitch), add_int(e, lines_that_exist(&b->panels[RIGHT]), -1));
    Val indices[CONTRACTION_INDICES] = {b->panels->batch, add(e, b->panels[LEFT].first_line, resize(e, row, e->index)),
                                        add(e, b->panels[RIGHT].first_line, resize(e, column, e->index))};
    set(e, is_found, apply_at(e, e->code->is_needed, indices, NULL)[0]);
    leave_unless(e, search, bit_not(e, get(e, is_found)));
    end_rolled_loop(e, search);
    return holds_in_any_thread(e, get(e, is_found), simt_dynamic_shared(e));
}

// --- Along the depth

static void fill_stage(const Block *b, Val stage, Val first, Val end) {
    Fetch fetches[SIDES];
    for (Side side = LEFT; side < SIDES; side++) fetches[side] = begin_fetch(&b->panels[side], stage, first, end);
    simt_commit_copies(b->e);
    for (Side side = LEFT; side < SIDES; side++) end_fetch(&fetches[side]);
}

// The two fetches begin in different slices, since reads of shared memory queue behind them.
static void run_step(const Block *b, Slice slice, Val spent_stage) {
    Emitter *e = b->e;
    const Blocking *blocking = &e->variant.blocking;
    Val fetched_depth = add_int(e, slice.first, (int64_t)(blocking->stages - 1) * blocking->step);
    int slices = count_slices(e);
    int starts[SIDES] = {0, MIN(1, slices - 1)};
    Fetch fetches[SIDES] = {0};
    for (int number = 0; number < slices; number++) {
        patch_read(&b->patch, &slice, number);
        for (Side side = LEFT; side < SIDES; side++)
            if (number == starts[side])
                fetches[side] = begin_fetch(&b->panels[side], spent_stage, fetched_depth, slice.end);
        patch_fold(&b->patch, &slice);
    }
    simt_commit_copies(e);
    for (Side side = LEFT; side < SIDES; side++) end_fetch(&fetches[side]);
}

// There has to be a depth before `end`. Afterwards shared memory is free.
static void fold_depths(const Block *b, Val first, Val end) {
    Emitter *e = b->e;
    int step = e->variant.blocking.step;
    int ahead = e->variant.blocking.stages - 1;
    Loop filling = begin_count(e, int32(e, 0), int32(e, ahead), "filling");
    Val filled_depth = add(e, first, mul_int(e, resize(e, filling.index, e->index), step));
    fill_stage(b, stage_at(e, filling.index), filled_depth, end);
    end_rolled_loop(e, filling);

    Var stage = var_new(e, int32(e, 0), "stage");
    Var spent = var_new(e, int32(e, ahead), "spent_stage");
    Loop steps = begin_for(e, first, end, index_of(e, step), "step");
    simt_await_copies(e, ahead - 1);
    simt_barrier(e);
    Val current = get(e, stage);
    run_step(b, (Slice){stage_at(e, current), steps.index, .end = end}, stage_at(e, get(e, spent)));
    set(e, spent, current);
    set(e, stage, choose(e, is_int(e, current, ahead), int32(e, 0), add_int(e, current, 1)));
    end_rolled_loop(e, steps);
    patch_catch_up(&b->patch);
    simt_await_copies(e, 0);
    simt_barrier(e);
}

// Totals are volatile so that they stay in local memory, as they are seldom needed and registers are short.
static Val total_of_runs(const Block *b, int cell, int sum, Val replacement) {
    Emitter *e = b->e;
    Val address = element_at(e, value_type(e, F64), b->totals, int32(e, cell * e->code->fold->count + sum));
    Val access = replacement ? store(e, replacement, address) : load(e, value_type(e, F64), address);
    LLVMSetVolatile(access, true);
    return access;
}

static Val *totals_of_cell(const Block *b, int cell) {
    Emitter *e = b->e;
    if (!b->totals) return total_get(e, b->patch.cells[cell]);
    Val *totals = NEW_ARRAY(e->arena, Val, e->code->fold->count);
    for (int sum = 0; sum < e->code->fold->count; sum++) totals[sum] = total_of_runs(b, cell, sum, NULL);
    return totals;
}

static void fold_in_runs(Block *b, Val first, Val end) {
    Emitter *e = b->e;
    int cells = results_a_thread(e->variant);
    int sums = e->code->fold->count;
    b->totals = stack_array(e, value_type(e, F64), cells * sums, "totals");
    for (int cell = 0; cell < cells; cell++)
        for (int sum = 0; sum < sums; sum++) total_of_runs(b, cell, sum, identity(e, e->code->fold)[sum]);
    Loop runs = begin_for(e, first, end, index_of(e, LONGEST_SINGLE_RUN), "run");
    b->patch = patch_new(e, b->panels);
    fold_depths(b, runs.index, minimum(e, add_int(e, runs.index, LONGEST_SINGLE_RUN), end));
    for (int cell = 0; cell < cells; cell++) {
        for (int sum = 0; sum < sums; sum++) {
            Val run = LLVMBuildFPExt(e->builder, get(e, b->patch.cells[cell].vars[sum]), value_type(e, F64), "");
            total_of_runs(b, cell, sum, LLVMBuildFAdd(e->builder, total_of_runs(b, cell, sum, NULL), run, ""));
        }
    }
    end_rolled_loop(e, runs);
}

static void fold_tile(Block *b) {
    Emitter *e = b->e;
    Val first = index_of(e, 0);
    Val end = contraction_count(e, DEPTH_INDEX);
    if (b->split) {
        first = mul(e, b->split, OWN(e, ContractionArguments, split_depth));
        end = minimum(e, end, add(e, first, OWN(e, ContractionArguments, split_depth)));
    }
    if (e->code->is_needed) end = choose(e, has_needed_result(b), end, first);
    if (e->variant.blocking.has_runs) {
        fold_in_runs(b, first, end);
        return;
    }
    b->patch = patch_new(e, b->panels);
    Branch has_depth = begin_if(e, less(e, first, end), "has_depth");
    fold_depths(b, first, end);
    end_if(e, has_depth);
}

// --- Finishing

typedef struct {
    const Block *block;
    BandLayout layout;
    Table table;
    Val top;           // its first row, in the tile
    Val rows, columns; // of it that exist
} Band;

static void write_band(const Band *band) {
    const Block *b = band->block;
    Emitter *e = b->e;
    bool is_only = band->layout.rows == b->panels[LEFT].layout.lines;
    for (int row = 0; row < b->patch.counts[LEFT]; row++) {
        Val in_band = sub(e, patch_line(&b->patch, LEFT, row), band->top);
        Branch inside = begin_if(e, is_only ? NULL : less(e, in_band, int32(e, band->layout.rows)), "in_band");
        for (int column = 0; column < b->patch.counts[RIGHT]; column++) {
            int cell = row * b->patch.counts[RIGHT] + column;
            Val entry = add(e, mul_int(e, in_band, band->layout.pitch), patch_line(&b->patch, RIGHT, column));
            table_set(e, band->table, entry, totals_of_cell(b, cell));
        }
        end_if(e, inside);
    }
}

// An item past an edge repeats a real result.
static void place_result(const Band *band, Item *item, Val row, Val column) {
    const Block *b = band->block;
    Emitter *e = b->e;
    item->active = bit_and(e, less(e, row, band->rows), less(e, column, band->columns));
    row = minimum(e, row, add_int(e, band->rows, -1));
    column = minimum(e, column, add_int(e, band->columns, -1));
    item->indices[BATCH_INDEX] = b->panels->batch;
    item->indices[ROW_INDEX] = add(e, b->panels[LEFT].first_line, resize(e, add(e, band->top, row), e->index));
    item->indices[COLUMN_INDEX] = add(e, b->panels[RIGHT].first_line, resize(e, column, e->index));
    item->arguments = table_get(e, band->table, add(e, mul_int(e, row, band->layout.pitch), column));
    for (int sum = 0; band->table.fold != e->code->fold && sum < e->code->fold->count; sum++)
        item->arguments[sum] = LLVMBuildFPExt(e->builder, item->arguments[sum], value_type(e, F64), "");
}

static void leave_in_scratch(const Block *b, const Item *item) {
    Emitter *e = b->e;
    Val entry = b->split;
    for (ContractionIndex index = BATCH_INDEX; index < DEPTH_INDEX; index++)
        entry = mul_add(e, entry, contraction_count(e, index), item->indices[index]);
    Branch active = begin_if(e, item->active, "active");
    table_set(e, table_of_splits(e), entry, item->arguments);
    end_if(e, active);
}

static void deliver(const Block *b, Tile *tile) {
    Emitter *e = b->e;
    bool may_be_whole = e->variant.blocking.may_be_whole;
    Val has_others = may_be_whole ? less(e, index_of(e, 1), OWN(e, ContractionArguments, splits)) : NULL;
    Branch is_partial = begin_if(e, has_others, "partial");
    for (int i = 0; b->split && i < tile->count; i++) leave_in_scratch(b, &tile->items[i]);
    if (may_be_whole) begin_else(e, &is_partial);
    if (may_be_whole || !b->split) {
        tile_run(tile);
        tile_finish(tile);
    }
    end_if(e, is_partial);
}

static int results_at_once(const Emitter *e, const Band *band) {
    enum { MOST_COST = 512 };
    int each = band->layout.rows * band->block->panels[RIGHT].layout.lines / e->variant.block;
    int affordable = (int)power_of_two_down(MOST_COST / MAX(1, ir_cost(e->code->finish)));
    return (int)clamp(each, 1, MIN(affordable, FINISHED_AT_ONCE));
}

static void finish_band(const Band *band) {
    const Block *b = band->block;
    Emitter *e = b->e;
    int columns = b->panels[RIGHT].layout.lines;
    int count = results_at_once(e, band);
    int stride = count * e->variant.block;
    Loop loop = begin_for(e, int32(e, 0), mul_int(e, band->rows, columns), int32(e, stride), "results");
    Tile tile = tile_new(e, e->code->finish, 1, count);
    for (int i = 0; i < count; i++) {
        Val own = add_int(e, simt_thread(e), (int64_t)i * e->variant.block);
        Val number = add(e, loop.index, own);
        Val column = modulo(e, stride % columns ? number : own, int32(e, columns));
        place_result(band, &tile.items[i], quotient(e, number, int32(e, columns)), column);
    }
    deliver(b, &tile);
    end_rolled_loop(e, loop);
}

static void finish_tile(const Block *b) {
    Emitter *e = b->e;
    BandLayout layout = band_layout(e->kernel, e->variant);
    Val entries = int32(e, (int64_t)layout.rows * layout.pitch);
    Band band = {.block = b,
                 .layout = layout,
                 .table = {tile_fold(e->kernel, e->variant), simt_dynamic_shared(e), entries, .is_packed = true},
                 .columns = lines_that_exist(&b->panels[RIGHT])};
    Val rows = lines_that_exist(&b->panels[LEFT]);
    Loop bands = begin_for(e, int32(e, 0), rows, int32(e, layout.rows), "band");
    band.top = bands.index;
    band.rows = minimum(e, sub(e, rows, band.top), int32(e, layout.rows));
    write_band(&band);
    simt_barrier(e);
    finish_band(&band);
    simt_barrier(e);
    end_rolled_loop(e, bands);
}

// --- Joining the splits

static void finish_result(Emitter *e, Val result, Val *total) {
    Tile tile = tile_new(e, e->code->finish, 1, 1);
    Item *item = tile.items;
    Val row = quotient(e, result, contraction_count(e, COLUMN_INDEX));
    item->indices[COLUMN_INDEX] = modulo(e, result, contraction_count(e, COLUMN_INDEX));
    item->indices[ROW_INDEX] = modulo(e, row, contraction_count(e, ROW_INDEX));
    item->indices[BATCH_INDEX] = quotient(e, row, contraction_count(e, ROW_INDEX));
    item->arguments = total;
    tile_run(&tile);
    tile_finish(&tile);
}

// Each row of threads takes a result. One past the last has no splits.
static void join_splits(Emitter *e) {
    Arrangement block = arrange_block(e, OWN(e, ContractionArguments, joining_lanes_log2));
    Val results = OWN(e, ContractionArguments, results);
    Val first = mul(e, resize(e, simt_block(e), e->index), block.rows);
    Loop group = begin_for(e, first, results, mul(e, resize(e, simt_grid(e), e->index), block.rows), "joining");
    Val result = add(e, group.index, block.row);
    Val exists = less(e, result, results);
    Val splits = choose(e, exists, OWN(e, ContractionArguments, splits), index_of(e, 0));
    Val *part = fold_entries(e, table_of_splits(e), result, results, splits, block.lane, block.lanes);
    Val *total = warp_fold(e, e->code->fold, part, resize(e, block.lanes, e->i32));
    Branch leader = begin_if(e, bit_and(e, exists, is_int(e, block.lane, 0)), "leader");
    finish_result(e, result, total);
    end_if(e, leader);
    end_rolled_loop(e, group);
}

void gpu_contraction(Emitter *e) {
    bool is_split = e->variant.blocking.is_split;
    Branch first_launch = begin_if(e, is_split ? is_int(e, COMMON_WORD(e, launch), 0) : NULL, "first_launch");
    Loop units = begin_units(e);
    Block block = {.e = e};
    place_block(&block, units.index);
    fold_tile(&block);
    finish_tile(&block);
    end_units(e, units);
    if (is_split) {
        begin_else(e, &first_launch);
        join_splits(e);
    }
    end_if(e, first_launch);
}
