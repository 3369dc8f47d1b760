// Scatters by atomics. Where the bins fit in shared memory, each block has its own, and adds them to the result once,
// at its end (privatisation; Nugteren et al., 2011). Few bins get several copies each, side by side, and a thread uses
// the copy of its lane, so that lanes with one bin neither queue for a word nor meet in a bank:
//
//     shared memory    bin 0: c0 c1 c2 c3 | bin 1: c0 c1 c2 c3 | ...      and then the same for the next scalar
//
// Where each row of the domain has its own bins, a block takes a stretch of the domain, and holds only its rows' bins.
//
// Unless it only counts there, a thread also folds a run of values for one bin before it touches memory, so that even a
// single crowded bin costs next to nothing. Folds without atomics never get here; see plan/scatters.c.
#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

#include "codegen/bins.h"
#include "schedule/gpu/scatter.h"

// The bin that a thread is folding into, and what it has for it so far.
typedef struct {
    Var bin;
    Total total;
} Run;

typedef struct {
    const Fold *fold;
    int run_count;
    Run *runs;
    Val *private_bins; // by scalar; NULL to go straight to the result
    Val first_bin;     // of those
    Val copies_log2, copy;
} Scatter;

static LLVMTypeRef private_type(const Emitter *e, int scalar) {
    return value_type(e, private_bin_type(e->kernel, scalar));
}

static Val convert(Emitter *e, Val value, LLVMTypeRef type) {
    return LLVMTypeOf(value) == type ? value : resize(e, value, type);
}

static void add_to_result(Emitter *e, const Scatter *s, Val bin, const Val *values) {
    Val slot = slot_of_bin(e, bin, OWN_WORD(e, ScatterArguments, bins, 0));
    for (int i = 0; i < s->fold->count; i++) add_to_slot(e, i, slot, values[i]);
}

static void add_to_private_bin(Emitter *e, const Scatter *s, Val bin, const Val *values) {
    Val cell = add(e, shift_left(e, sub(e, bin, s->first_bin), s->copies_log2), s->copy);
    for (int i = 0; i < s->fold->count; i++) {
        Val address = element_at(e, private_type(e, i), s->private_bins[i], cell);
        atomic(e, s->fold->atomics[i], address, convert(e, values[i], private_type(e, i)));
    }
}

static void add_to_bin(Emitter *e, const Scatter *s, Val bin, const Val *values, Val due) {
    Branch real = begin_if(e, bit_and(e, due, bit_not(e, is_int(e, bin, -1))), "add_to_bin");
    (s->private_bins ? add_to_private_bin : add_to_result)(e, s, bin, values);
    end_if(e, real);
}

static void flush(Emitter *e, const Scatter *s, Run run, Val due) {
    add_to_bin(e, s, get(e, run.bin), total_get(e, run.total), due);
}

static void add_to_run(Emitter *e, const Scatter *s, Run run, Val bin, Val *values) {
    Val continues = equal(e, bin, get(e, run.bin));
    flush(e, s, run, bit_not(e, continues));
    total_set(e, run.total, combine(e, s->fold, or_identity(e, s->fold, continues, total_get(e, run.total)), values));
    set(e, run.bin, bin);
}

// Shared memory merges the lanes that add 1 to a word, which is cheaper than keeping runs.
static bool only_counts(const Emitter *e, const Scatter *s, int run) {
    return s->private_bins && s->fold->count == 1 && private_bin_type(e->kernel, 0) == U32 &&
           s->fold->atomics[0] == IR_ADD && ir_is_int(e->code->body->results.items[2 * run + 1], 1);
}

static void scatter_tile(Emitter *e, void *context, Tile *tile) {
    const Scatter *s = context;
    for (int i = 0; i < tile->count; i++) {
        Val *update = item_results(&tile->items[i]);
        for (int run = 0; run < s->run_count; run++, update += 1 + s->fold->count) {
            Val bin = resize(e, update[0], e->index);
            if (only_counts(e, s, run))
                add_to_bin(e, s, bin, update + 1, LLVMConstAllOnes(e->i1));
            else
                add_to_run(e, s, s->runs[run], bin, update + 1);
        }
    }
}

static void clear_private_bins(Emitter *e, Scatter *s) {
    s->copies_log2 = OWN(e, ScatterArguments, copies_log2);
    s->copy = bit_and(e, thread_index(e), add_int(e, shift_left(e, index_of(e, 1), s->copies_log2), -1));
    s->private_bins = NEW_ARRAY(e->arena, Val, s->fold->count);
    Val cells = OWN(e, ScatterArguments, cells);
    s->private_bins[0] = simt_dynamic_shared(e);
    for (int i = 1; i < s->fold->count; i++)
        s->private_bins[i] = element_at(e, private_type(e, i - 1), s->private_bins[i - 1], cells);
    Loop cell = begin_for(e, thread_index(e), cells, index_of(e, e->variant.block), "clear");
    for (int i = 0; i < s->fold->count; i++)
        store(e, LLVMConstNull(private_type(e, i)), element_at(e, private_type(e, i), s->private_bins[i], cell.index));
    end_rolled_loop(e, cell);
    simt_barrier(e);
}

static void merge_private_bins(Emitter *e, const Scatter *s) {
    simt_barrier(e);
    Val copies = shift_left(e, index_of(e, 1), s->copies_log2);
    Val *values = NEW_ARRAY(e->arena, Val, s->fold->count);
    Loop bin = begin_for(e, thread_index(e), OWN(e, ScatterArguments, bins), index_of(e, e->variant.block), "merge");
    Total total = total_new(e, s->fold);
    Loop copy = begin_count(e, index_of(e, 0), copies, "copy");
    // Each lane starts from its own copy, and so from its own bank.
    Val cell = add(e, shift_left(e, bin.index, s->copies_log2), LLVMBuildXor(e->builder, copy.index, s->copy, ""));
    for (int i = 0; i < s->fold->count; i++)
        values[i] = convert(e, load(e, private_type(e, i), element_at(e, private_type(e, i), s->private_bins[i], cell)),
                            value_type(e, s->fold->types[i]));
    total_add(e, total, values);
    end_rolled_loop(e, copy);
    values = total_get(e, total);
    for (int i = 0; i < s->fold->count; i++) {
        Branch touched = begin_if(e, bit_not(e, is_int(e, to_bits(e, values[i], e->i64), 0)), "touched");
        add_to_slot(e, i, add(e, s->first_bin, bin.index), values[i]);
        end_if(e, touched);
    }
    end_rolled_loop(e, bin);
}

// The body yields a bin and its operands, once or more, and each of those has a run of its own.
static Scatter begin_scatter(Emitter *e) {
    const Fold *fold = e->code->fold;
    Scatter s = {
        .fold = fold, .first_bin = index_of(e, 0), .run_count = e->code->body->results.count / (1 + fold->count)};
    s.runs = NEW_ARRAY(e->arena, Run, s.run_count);
    for (int i = 0; i < s.run_count; i++) s.runs[i] = (Run){var_new(e, index_of(e, -1), "bin"), total_new(e, fold)};
    return s;
}

static WholeTiles whole_tiles(Emitter *e) {
    return whole_tiles_of(e, OWN(e, ScatterArguments, whole_tiles));
}

static void flush_all(Emitter *e, const Scatter *s) {
    for (int i = 0; i < s->run_count; i++) flush(e, s, s->runs[i], LLVMConstAllOnes(e->i1));
}

static void scatter_tiles(Emitter *e, Scatter *s) {
    Loop unit = begin_units(e);
    run_numbered_tile(e, whole_tiles(e), unit.index, scatter_tile, s);
    end_units(e, unit);
    flush_all(e, s);
}

void gpu_scatter_privately(Emitter *e) {
    Scatter s = begin_scatter(e);
    clear_private_bins(e, &s);
    scatter_tiles(e, &s);
    merge_private_bins(e, &s);
}

// The thin tiles together are shorter than a whole one, so a unit of them may count its rows from the first.
void gpu_scatter_by_rows(Emitter *e) {
    Loop unit = begin_units(e);
    Val tiles_a_unit = OWN(e, RowScatterArguments, tiles_a_unit);
    Val first_tile = mul(e, unit.index, tiles_a_unit);
    Val end_tile = minimum(e, add(e, first_tile, tiles_a_unit), OWN(e, RowScatterArguments, tiles));
    WholeTiles whole = whole_tiles(e);
    Val start = mul(e, minimum(e, first_tile, whole.count), whole.size);
    Val first_row = quotient(e, start, OWN(e, RowScatterArguments, row_length));

    Scatter s = begin_scatter(e);
    s.first_bin = mul(e, first_row, OWN(e, RowScatterArguments, bins_a_row));
    clear_private_bins(e, &s);
    Loop tile = begin_count(e, first_tile, end_tile, "tiles");
    run_numbered_tile(e, whole, tile.index, scatter_tile, &s);
    end_rolled_loop(e, tile);
    flush_all(e, &s);
    merge_private_bins(e, &s);
    simt_barrier(e);
    end_units(e, unit);
}

void gpu_scatter_atomically(Emitter *e) {
    Scatter s = begin_scatter(e);
    scatter_tiles(e, &s);
}
