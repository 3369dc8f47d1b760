// Reductions, each in one launch, at three levels: a thread folds its share in registers, a block folds its threads,
// and where several blocks share a row or a column, the last of them to finish folds their totals.
//
// A block is arranged as rows of `lanes` threads, and the host picks `lanes` from the shape:
//
//     along rows (no inner axes)                 down columns (inner axes)
//     lanes ─────> share one row, by shuffles    lanes ─────> take neighbouring vectors of columns
//     each row of threads has its own row        the rows of threads share those columns, through shared memory
//
// Either way, neighbouring lanes load neighbouring elements. A row or a column is split among blocks only when there
// are too few to fill the GPU. Each split then leaves its total in scratch and takes a ticket; the block that gets the
// last one finishes, as in the threadFenceReduction of NVIDIA's samples (after Harris, 2007). Unlike there, nothing
// depends on which block that is: totals are folded in a fixed order, so floats give the same bits every time, and if
// the operator does not commute, a thread's share is consecutive and not strided.
//
// The third form keeps a whole row in registers, so that what follows a fold, as in a softmax, needs no second read.
#include "codegen/gpu/reduce.h"

#include "codegen/gpu/schedules.h"
#include "schedule/gpu/reduce.h"
#include "support/basics.h"

void add_results(Emitter *e, Total total, const Tile *tile, int first, int stride) {
    Val **results = NEW_ARRAY(e->arena, Val *, tile->count / stride);
    for (int i = 0; i < tile->count / stride; i++) results[i] = item_results(&tile->items[first + i * stride]);
    total_add_run(e, total, results, tile->count / stride);
}

// --- Rows

// Positions are costly to carry, beside elements that are a byte or two. A thread meets them in rising order, so a tile
// matters only if its extreme is better than the best so far, which it soon seldom is.
static Val may_improve(Emitter *e, Total total, const Tile *tile) {
    const Fold *fold = total.fold;
    Scalar type = fold->types[0];
    if (!fold->extreme || fold->count != 2 || scalar_bytes(type) > 2 || tile->count == 1) return NULL;
    Fold of_values = *fold_of_atomics(e->arena, &type, &fold->extreme, 1);
    Val *best = total_get(e, total);
    Val *extreme = best;
    for (int i = 0; i < tile->count; i++) extreme = combine(e, &of_values, extreme, item_results(&tile->items[i]));
    Val has_none = equal(e, best[1], identity(e, fold)[1]);
    return bit_or(e, has_none, bit_not(e, equal(e, extreme[0], best[0])));
}

typedef struct {
    Val row, start;
    int width;
    Total total;
} RowWalk;

static void fold_vectors(Emitter *e, void *context, const Val *vectors, int count) {
    const RowWalk *w = context;
    Tile tile = tile_new(e, e->code->body, w->width, count);
    for (int i = 0; i < count; i++) {
        Val along = mul_int(e, vectors[i], w->width);
        tile_place(&tile, i, add(e, w->start, along), (Val[]){w->row, along, index_of(e, 0)}, NULL);
    }
    tile_run_through(&tile);
    Val improves = may_improve(e, w->total, &tile);
    Branch matters = begin_if(e, improves, "may_improve");
    if (improves && count > 1) {
        // Loading the vectors again spares the registers that would keep all their elements.
        Share again = {vectors[0], add_int(e, vectors[count - 1], 1), sub(e, vectors[1], vectors[0])};
        walk(e, again, 1, fold_vectors, context);
    } else {
        add_results(e, w->total, &tile, 0, 1);
    }
    end_if(e, matters);
}

// A row past the last has no length.
static Val *fold_share_of_row(Emitter *e, Val row, Val lane, Val lanes) {
    const Fold *fold = e->code->fold;
    int width = e->variant.width;
    Val exists = less(e, row, COMMON(e, outer));
    Val along = choose(e, exists, COMMON(e, along), index_of(e, 0));
    Val vectors = choose(e, exists, OWN(e, RowArguments, vectors), index_of(e, 0));
    RowWalk w = {row, mul(e, row, along), width, total_new(e, fold)};
    Val steps_a_lane = OWN(e, RowArguments, splitting.steps_a_lane);
    walk(e, share_steps(e, vectors, lane, lanes, steps_a_lane, !fold->commutative), e->variant.depth, fold_vectors, &w);
    if (width > 1 && !e->kernel->kernel->axes.first) {
        // A lone row may end in part of a vector, which the last lane takes.
        Val rest = choose(e, equal(e, add_int(e, lane, 1), lanes), mul_int(e, vectors, width), along);
        w.width = 1;
        walk(e, (Share){rest, along, index_of(e, 1)}, 1, fold_vectors, &w);
    }
    return total_get(e, w.total);
}

void gpu_reduce_rows(Emitter *e) {
    const Fold *fold = e->code->fold;
    Arrangement block = arrange_block(e, OWN(e, RowArguments, lanes_log2));
    Val splits = OWN(e, RowArguments, splitting.splits);
    Loop unit = begin_units(e);
    Val split = modulo(e, unit.index, splits);
    Val row = mul_add(e, quotient(e, unit.index, splits), block.rows, block.row);
    Val lane_in_row = mul_add(e, split, block.lanes, block.lane);
    Val *total = fold_share_of_row(e, row, lane_in_row, mul(e, splits, block.lanes));
    total = group_fold(e, fold, total, block.lanes);

    Branch alone = begin_if(e, is_int(e, splits, 1), "alone");
    Branch leader = begin_if(e, bit_and(e, is_int(e, block.lane, 0), less(e, row, COMMON(e, outer))), "leader");
    finish_folds(e, row, 1, &total);
    end_if(e, leader);
    begin_else(e, &alone);
    Table parts = {fold, ADDRESS(e, scratch), OWN(e, RowArguments, splitting.parts), .across_blocks = true};
    finish_across_blocks(e, parts, row, split, splits, total);
    end_if(e, alone);
    end_units(e, unit);
}

// --- Columns

typedef struct {
    Arrangement block;
    Val outer, inner; // indices of the thread's first column
    Total *totals;    // one for each column of its vector
    Val exchange;
} ColumnWalk;

static void fold_rows(Emitter *e, void *context, const Val *rows, int count) {
    const ColumnWalk *w = context;
    Tile tile = tile_new(e, e->code->body, e->variant.width, count);
    for (int i = 0; i < count; i++) {
        Val row = mul_add(e, w->outer, COMMON(e, along), rows[i]);
        tile_place(&tile, i, mul_add(e, row, COMMON(e, inner), w->inner), (Val[]){w->outer, rows[i], w->inner}, NULL);
    }
    tile_run_through(&tile);
    for (int i = 0; i < tile.width; i++) add_results(e, w->totals[i], &tile, i, tile.width);
}

// Passes one scalar at a time, so that a fold of any size needs the same shared memory.
static Val *exchange(Emitter *e, const ColumnWalk *w, Val *values, Val source) {
    for (int i = 0; i < e->code->fold->count; i++) {
        store(e, to_bits(e, values[i], e->i64), element_at(e, e->i64, w->exchange, simt_thread(e)));
        simt_barrier(e);
        values[i] = from_bits(e, load(e, e->i64, element_at(e, e->i64, w->exchange, source)), LLVMTypeOf(values[i]));
        simt_barrier(e);
    }
    return values;
}

// Leaves the totals of the block's columns in its first row of threads.
static void fold_down_block(Emitter *e, const ColumnWalk *w) {
    Var distance = var_new(e, index_of(e, 1), "distance");
    Loop loop = begin_loop(e, "down_block");
    Val d = get(e, distance);
    leave_unless(e, loop, less(e, d, w->block.rows));
    Val leads = is_int(e, bit_and(e, w->block.row, add_int(e, mul_int(e, d, 2), -1)), 0);
    Val source = choose(e, leads, mul_add(e, d, w->block.lanes, thread_index(e)), thread_index(e));
    for (int i = 0; i < e->variant.width; i++)
        total_add(e, w->totals[i],
                  or_identity(e, e->code->fold, leads, exchange(e, w, total_get(e, w->totals[i]), source)));
    set(e, distance, mul_int(e, d, 2));
    end_rolled_loop(e, loop);
}

// Publishes the block's totals. In the last block to do so they become those of all blocks, and the result is true.
static Val fold_splits(Emitter *e, const ColumnWalk *w, Val group, Val split, Val position, Val exists) {
    Val splits = OWN(e, ColumnArguments, splitting.splits);
    Val columns = OWN(e, ColumnArguments, columns);
    Table parts = {e->code->fold, ADDRESS(e, scratch), OWN(e, ColumnArguments, splitting.parts), .across_blocks = true};
    Branch leader = begin_if(e, bit_and(e, exists, is_int(e, w->block.row, 0)), "leader");
    for (int i = 0; i < e->variant.width; i++)
        table_set(e, parts, mul_add(e, split, columns, add_int(e, position, i)), total_get(e, w->totals[i]));
    end_if(e, leader);
    Val last = arrives_last(e, group, splits);
    Val count = choose(e, exists, splits, index_of(e, 0));
    Branch branch = begin_if(e, last, "last_block");
    for (int i = 0; i < e->variant.width; i++)
        total_set(e, w->totals[i],
                  fold_entries(e, parts, add_int(e, position, i), columns, count, w->block.row, w->block.rows));
    fold_down_block(e, w);
    end_if(e, branch);
    return last;
}

void gpu_reduce_columns(Emitter *e) {
    const Fold *fold = e->code->fold;
    int width = e->variant.width;
    ColumnWalk w = {.block = arrange_block(e, OWN(e, ColumnArguments, lanes_log2)),
                    .totals = NEW_ARRAY(e->arena, Total, width),
                    .exchange = simt_shared(e, column_exchange_bytes(e->variant), "exchange")};
    Val groups = OWN(e, ColumnArguments, splitting.groups);
    Val splits = OWN(e, ColumnArguments, splitting.splits);
    Val inner = COMMON(e, inner);
    Loop unit = begin_units(e);
    Val group = modulo(e, unit.index, groups);
    Val split = quotient(e, unit.index, groups);
    Val position = mul_int(e, mul_add(e, group, w.block.lanes, w.block.lane), width);
    Val exists = less(e, position, OWN(e, ColumnArguments, columns));
    w.outer = e->kernel->kernel->axes.first ? quotient(e, position, inner) : index_of(e, 0);
    w.inner = sub(e, position, mul(e, w.outer, inner));
    for (int i = 0; i < width; i++) w.totals[i] = total_new(e, fold);

    Val rows = choose(e, exists, COMMON(e, along), index_of(e, 0));
    Val sharer = mul_add(e, split, w.block.rows, w.block.row);
    Val sharers = mul(e, splits, w.block.rows);
    Val rows_each = OWN(e, ColumnArguments, splitting.steps_a_lane);
    walk(e, share_steps(e, rows, sharer, sharers, rows_each, !fold->commutative), e->variant.depth, fold_rows, &w);
    fold_down_block(e, &w);

    Var complete = var_new(e, is_int(e, splits, 1), "complete");
    Branch shared = begin_if(e, bit_not(e, get(e, complete)), "split");
    set(e, complete, fold_splits(e, &w, group, split, position, exists));
    end_if(e, shared);
    Branch leader = begin_if(e, bit_and(e, get(e, complete), bit_and(e, exists, is_int(e, w.block.row, 0))), "leader");
    Val **totals = NEW_ARRAY(e->arena, Val *, width);
    for (int i = 0; i < width; i++) totals[i] = total_get(e, w.totals[i]);
    finish_folds(e, position, width, totals);
    end_if(e, leader);
    end_units(e, unit);
}

// --- Rows that stay in registers

static Val *fold_in_thread(Emitter *e, const Fold *fold, const Tile *tile, const Val *inside) {
    if (fold->adds_in_singles) {
        Val **operands = NEW_ARRAY(e->arena, Val *, tile->count);
        for (int i = 0; i < tile->count; i++)
            operands[i] = or_identity(e, fold, inside[i / tile->width], tile->items[i].operands);
        Total sum = total_new(e, fold);
        total_add_run(e, sum, operands, tile->count);
        return total_get(e, sum);
    }
    Val *total = NULL;
    for (int vector = 0; vector < tile->depth; vector++) {
        Val *part = or_identity(e, fold, inside[vector], fold_vector(e, fold, tile, vector));
        total = total ? combine(e, fold, total, part) : part;
    }
    return total;
}

// Threads past the last row repeat it, so that what follows a collective sees real totals there too.
ResidentRows load_resident_rows(Emitter *e, Arrangement block, Val group, int sure_vectors) {
    Val along = COMMON(e, along);
    Val outer = COMMON(e, outer);
    Val *inside = NEW_ARRAY(e->arena, Val, e->variant.depth);
    Val wanted_row = mul_add(e, group, block.rows, block.row);
    Val row = minimum(e, wanted_row, add_int(e, outer, -1));
    Tile tile = tile_new(e, e->code->body, e->variant.width, e->variant.depth);
    for (int vector = 0; vector < tile.depth; vector++) {
        Val wanted = mul_int(e, add(e, mul_int(e, block.lanes, vector), block.lane), tile.width);
        inside[vector] = vector < sure_vectors ? LLVMConstAllOnes(e->i1) : less(e, wanted, along);
        Val column = vector < sure_vectors ? wanted : minimum(e, wanted, add_int(e, along, -tile.width));
        tile_place(&tile, vector, mul_add(e, row, along, column), (Val[]){row, column, index_of(e, 0)},
                   bit_and(e, inside[vector], less(e, wanted_row, outer)));
    }
    tile_load(&tile);
    return (ResidentRows){tile, inside};
}

void run_resident_rows(ResidentRows *rows, Arrangement block) {
    Tile *tile = &rows->tile;
    Emitter *e = tile->e;
    for (const Inst *collective; (collective = tile_run(tile));) {
        const Fold *fold = e->code->collectives.items[collective->index];
        const Val *total = group_fold(e, fold, fold_in_thread(e, fold, tile, rows->inside), block.lanes);
        for (int i = 0; i < tile->count; i++) item_supply(&tile->items[i], total);
    }
    tile_finish(tile);
}

void gpu_resident_rows(Emitter *e) {
    Arrangement block = arrange_block(e, OWN(e, ResidentArguments, lanes_log2));
    Loop unit = begin_units(e);
    ResidentRows rows = load_resident_rows(e, block, unit.index, 0);
    run_resident_rows(&rows, block);
    end_units(e, unit);
}
