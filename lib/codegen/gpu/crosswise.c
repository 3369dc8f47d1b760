// Folds along the rows and down the columns of one matrix, which is read once, as in A' (A x). A row stays in registers
// while it is folded, as in reduce.c, and what follows from that is then added to the totals of its columns:
//
//     launch 0    a block strides through the groups of rows. A thread meets the same columns in each, and keeps their
//                 running totals in shared memory, which holds as much again as its registers. In the end the block
//                 leaves one total for each column in scratch.
//     launch 1    folds those, in the order of the blocks
//
// Where shared memory is too small, the running totals lie in scratch as well.
#include "codegen/gpu/reduce.h"
#include "codegen/gpu/schedules.h"

#include "schedule/gpu/crosswise.h"

enum { PREFETCHED_BYTES = 32 << 10 };

typedef struct {
    Emitter *e;
    Val unit;
    Table running, parts;
} Crosser;

static Val own_slot(Emitter *e, int item) {
    return add_int(e, thread_index(e), (int64_t)item * e->variant.block);
}

// A long row leaves room for no other block, which would keep memory busy while this one folds.
static void prefetch_group(Emitter *e, Arrangement block, Val group) {
    int element_bytes = 1;
    EACH (buffer, e->kernel->buffers)
        if (buffer->tile_loaded) element_bytes = MAX(element_bytes, scalar_bytes(buffer->type));
    int count = PREFETCHED_BYTES / element_bytes;
    if (tile_size(e->variant) <= count) return;
    Val first = mul(e, mul(e, group, block.rows), COMMON(e, along));
    Val exists = less(e, group, OWN(e, CrosswiseArguments, groups));
    prefetch_positions(e, bit_and(e, exists, less(e, add_int(e, first, count - 1), COMMON(e, positions))), first,
                       count);
}

static void fold_groups(const Crosser *s, Arrangement block) {
    Emitter *e = s->e;
    const Fold *fold = e->code->fold;
    int items = e->variant.width * e->variant.depth;
    for (int i = 0; i < items; i++) table_set(e, s->running, own_slot(e, i), identity(e, fold));
    Loop group = begin_for(e, s->unit, OWN(e, CrosswiseArguments, groups), COMMON(e, units), "group");
    ResidentRows rows = load_resident_rows(e, block, group.index, sure_vectors(e->variant));
    prefetch_group(e, block, add(e, group.index, group.step));
    run_resident_rows(&rows, block);
    for (int i = 0; i < items; i++) {
        const Item *item = &rows.tile.items[i];
        Branch active = begin_if(e, item->active, "active");
        Val slot = own_slot(e, i);
        table_set(e, s->running, slot, combine(e, fold, table_get(e, s->running, slot), item_results(item)));
        end_if(e, active);
    }
    end_rolled_loop(e, group);
}

// Each row of threads has its own total of a column.
static void leave_totals(const Crosser *s, Arrangement block) {
    Emitter *e = s->e;
    Val zero = index_of(e, 0);
    Val width = index_of(e, e->variant.width);
    simt_barrier(e);
    Loop column = begin_for(e, thread_index(e), COMMON(e, along), index_of(e, e->variant.block), "column");
    Val vector = quotient(e, column.index, width);
    Val item = mul_add(e, quotient(e, vector, block.lanes), width, modulo(e, column.index, width));
    Val first_slot = add(e, mul_int(e, item, e->variant.block), modulo(e, vector, block.lanes));
    Val *total = fold_entries(e, s->running, first_slot, block.lanes, block.rows, zero, index_of(e, 1));
    table_set(e, s->parts, mul_add(e, s->unit, COMMON(e, along), column.index), total);
    end_rolled_loop(e, column);
    simt_barrier(e);
}

// Lanes take neighbouring columns, and the warps share the units' totals of those.
static void finish_columns(const Crosser *s) {
    Emitter *e = s->e;
    Val along = COMMON(e, along);
    Val units = COMMON(e, units);
    Arrangement block = arrange_block(e, index_of(e, log2_up(WARP)));
    Loop first = begin_for(e, mul_int(e, s->unit, WARP), along, mul_int(e, units, WARP), "columns");
    Val column = add(e, first.index, block.lane);
    Val exists = less(e, column, along);
    Val count = choose(e, exists, units, index_of(e, 0));
    table_set(e, s->running, thread_index(e), fold_entries(e, s->parts, column, along, count, block.row, block.rows));
    simt_barrier(e);
    Branch leader = begin_if(e, bit_and(e, exists, is_int(e, block.row, 0)), "leader");
    Val *total = fold_entries(e, s->running, block.lane, block.lanes, block.rows, index_of(e, 0), index_of(e, 1));
    finish_folds(e, column, 1, &total);
    end_if(e, leader);
    simt_barrier(e);
    end_rolled_loop(e, first);
}

static Val running_memory(Emitter *e, Val unit) {
    if (e->variant.form == FORM_GPU_CROSSWISE) return simt_dynamic_shared(e);
    Val offset = mul_int(e, resize(e, unit, e->i64), running_bytes(e->kernel, e->variant));
    return element_at(e, e->i8, scratch_at(e, OWN_WORD(e, CrosswiseArguments, running, 0)), offset);
}

void gpu_crosswise(Emitter *e) {
    const Fold *fold = e->code->fold;
    Loop unit = begin_units(e);
    Crosser s = {e, unit.index,
                 .running = {fold, running_memory(e, unit.index), int32(e, tile_size(e->variant)), .is_packed = true},
                 .parts = {fold, ADDRESS(e, scratch), .count = OWN_WORD(e, CrosswiseArguments, parts, 0)}};
    Branch folding = begin_if(e, is_int(e, COMMON(e, launch), 0), "folding");
    Val whole_block = index_of(e, log2_up(e->variant.block));
    Arrangement block =
        arrange_block(e, sure_vectors(e->variant) ? whole_block : OWN(e, CrosswiseArguments, lanes_log2));
    fold_groups(&s, block);
    leave_totals(&s, block);
    begin_else(e, &folding);
    finish_columns(&s);
    end_if(e, folding);
    end_units(e, unit);
}
