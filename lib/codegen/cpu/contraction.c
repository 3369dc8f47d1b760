// Contractions, blocked for the caches as matrix products are (Goto and van de Geijn, 2008). For one block of results:
//
//     for each step of the depth
//         pack the operand across              step x block, in the second cache
//         for each band of the operand down
//             pack it                          band x step, likewise
//             add the band's patches to the block's totals
//     finish the totals
//
// Packing runs an operand's function once for each element, in the order of memory, so whatever is fused in front of it
// costs next to nothing. Unlike in a library, a packed operand is a plain matrix with padded lines, not a row of
// panels: a vector patch reads one whole cache line of each term either way, and packing stays a loop that LLVM
// vectorises.
//
// A patch of plain products is written out in vectors, and stays in registers for a whole step. Any other patch is a
// loop across the block, for LLVM to vectorise, which folds a few terms into each of a few rows of totals.
//
// Each result meets its terms in order, whatever the blocks, so any number of threads gives the same bits.
#include "codegen/cpu/schedules.h"
#include "codegen/cpu/traverse.h"

#include "codegen/operations.h"
#include "codegen/vectors.h"
#include "scalar/passes.h"
#include "schedule/cpu/contraction.h"
#include "support/basics.h"

enum { PATCH_VECTORS = 2, MOST_PATCH_ROWS = 6 };

#define ARGUMENT(e, member) OWN(e, CpuContractionArguments, member)
#define OF_SIDE(e, member, side) OWN_WORD(e, CpuContractionArguments, member, (int)(side))

// An operand's values for some of its own index and one step of the depth.
typedef struct {
    Side side;
    Val planes;
    int64_t plane_words;
    int64_t own_stride, term_stride;
    Interval own; // what it holds
} Packed;

typedef struct {
    Emitter *e;
    Side across, down;
    Val batch, split;
    Interval block[SIDES];
    Interval terms; // of the step in hand
    Table totals;
    Val totals_pitch;
    Packed packed[SIDES];
} Block;

static Val length_of(Emitter *e, Interval interval) {
    return sub(e, interval.end, interval.first);
}

static Loop begin_along(Emitter *e, Val count, const char *name) {
    return begin_count(e, index_of(e, 0), count, name);
}

// --- Packing

static InstVec values_of(const Emitter *e, Side side) {
    return e->code->operands[side]->results;
}

static Scalar factor_type(const Emitter *e) {
    return e->variant.blocking.in_singles ? F32 : F64;
}

static Scalar packed_type(const Emitter *e, Side side, int value) {
    return multiplies_vectors(e->kernel) ? factor_type(e) : values_of(e, side).items[value]->type;
}

// `own` and `term` count from the first that it holds.
static Val packed_at(Emitter *e, const Packed *packed, int value, Val own, Val term) {
    Val plane = element_at(e, e->i64, packed->planes, int64(e, value * packed->plane_words));
    Val offset = add(e, mul_int(e, own, packed->own_stride), mul_int(e, term, packed->term_stride));
    return element_at(e, memory_type(e, packed_type(e, packed->side, value)), plane, offset);
}

static Val load_packed(Emitter *e, const Packed *packed, int value, Val own, Val term) {
    Scalar type = packed_type(e, packed->side, value);
    Val loaded = load(e, memory_type(e, type), packed_at(e, packed, value, own, term));
    return type == BOOL ? resize(e, loaded, e->i1) : loaded;
}

static void load_all_packed(Emitter *e, const Packed *packed, Val own, Val term, Val *values) {
    for (int i = 0; i < values_of(e, packed->side).count; i++) values[i] = load_packed(e, packed, i, own, term);
}

static void pack_element(const Block *block, const Packed *packed, Val own, Val term) {
    Emitter *e = block->e;
    Val index = add(e, packed->own.first, own);
    Val indices[] = {block->batch, index, index, add(e, block->terms.first, term)};
    Val *values = apply_at(e, e->code->operands[packed->side], indices, NULL);
    for (int i = 0; i < values_of(e, packed->side).count; i++) {
        Inst **source = &values_of(e, packed->side).items[i];
        Scalar type = packed_type(e, packed->side, i);
        Inst widening = {.op = IR_CAST, .type = type, .arg_count = 1, .args = source};
        if (type != (*source)->type) values[i] = emit_operation(e, &widening, &values[i]);
        store(e, type == BOOL ? resize(e, values[i], e->i8) : values[i], packed_at(e, packed, i, own, term));
    }
}

static void pack(const Block *block, const Packed *packed) {
    Emitter *e = block->e;
    bool along_depth = e->kernel->runs_along_depth[packed->side];
    Val count = length_of(e, packed->own);
    Val terms = length_of(e, block->terms);
    Loop outer = begin_along(e, along_depth ? count : terms, "line");
    Loop inner = begin_along(e, along_depth ? terms : count, "element");
    pack_element(block, packed, along_depth ? outer.index : inner.index, along_depth ? inner.index : outer.index);
    end_loop(e, inner);
    end_rolled_loop(e, outer);
}

// Nobody reads the totals that padding adds to, but what was left there might be subnormal, and so slow.
static void pad_with_zeros(const Block *block, const Packed *packed, int multiple) {
    Emitter *e = block->e;
    Val count = length_of(e, packed->own);
    Val end = mul_int(e, quotient(e, add_int(e, count, multiple - 1), index_of(e, multiple)), multiple);
    Branch is_ragged = begin_if(e, less(e, count, end), "ragged");
    Loop term = begin_along(e, length_of(e, block->terms), "term");
    Loop own = begin_count(e, count, end, "padding");
    for (int i = 0; i < values_of(e, packed->side).count; i++)
        store(e, LLVMConstNull(value_type(e, factor_type(e))), packed_at(e, packed, i, own.index, term.index));
    end_rolled_loop(e, own);
    end_rolled_loop(e, term);
    end_if(e, is_ragged);
}

// --- Patches

// Of a result, counted within the block.
static Val total_number(const Block *block, Val down, Val across) {
    return mul_add(block->e, down, block->totals_pitch, across);
}

static Val first_of_band(const Block *block) {
    return sub(block->e, block->packed[block->down].own.first, block->block[block->down].first);
}

static int vector_lanes(const Emitter *e) {
    return host_vector_bytes() / element_bytes(e->variant);
}

static void prefetch_for_writing(Emitter *e, Val address) {
    enum { WRITE = 1, KEEP_NEAR = 3, DATA = 1 };
    Val operands[] = {address, int32(e, WRITE), int32(e, KEEP_NEAR), int32(e, DATA)};
    call(e, "llvm.prefetch.p0", NULL, operands, COUNT_OF(operands));
}

// In a row of a patch, for each of the fold's sums.
static int patch_vectors(const Emitter *e) {
    return PATCH_VECTORS / e->code->fold->count;
}

// One vector of a patch's results.
typedef struct {
    Val row, lane; // within the band, and within the block
    Var sums[MOST_SUMS];
    Val totals[MOST_SUMS];
} PatchVector;

static PatchVector begin_vector(const Block *block, Val row, Val lane) {
    Emitter *e = block->e;
    LLVMTypeRef type = LLVMVectorType(value_type(e, factor_type(e)), (unsigned)vector_lanes(e));
    Val number = total_number(block, add(e, first_of_band(block), row), lane);
    PatchVector vector = {.row = row, .lane = lane};
    for (int sum = 0; sum < e->code->fold->count; sum++) {
        vector.totals[sum] = element_at(e, value_type(e, F64), table_row(e, block->totals, sum), number);
        prefetch_for_writing(e, vector.totals[sum]);
        vector.sums[sum] = var_new(e, LLVMConstNull(type), "sum");
    }
    return vector;
}

static void add_product(const Block *block, const PatchVector *vector, const Product *product, Val term) {
    Emitter *e = block->e;
    int lanes = vector_lanes(e);
    Val down = load_packed(e, &block->packed[block->down], product->values[block->down], vector->row, term);
    Val across = packed_at(e, &block->packed[block->across], product->values[block->across], vector->lane, term);
    Var sum = vector->sums[product->sum];
    Val operands[] = {splat(e, down, lanes), load_vector(e, factor_type(e), lanes, across), get(e, sum)};
    if (product->subtracts) operands[0] = LLVMBuildFNeg(e->builder, operands[0], "");
    set(e, sum, call_intrinsic(e, "llvm.fmuladd", sum.type, 1, operands, COUNT_OF(operands)));
}

static void end_vector(Emitter *e, const PatchVector *vector) {
    for (int i = 0; i < e->code->fold->count; i++) {
        Val before = load_vector(e, F64, vector_lanes(e), vector->totals[i]);
        Val sum = LLVMBuildFPCast(e->builder, get(e, vector->sums[i]), LLVMTypeOf(before), "");
        LLVMSetAlignment(store(e, LLVMBuildFAdd(e->builder, before, sum, ""), vector->totals[i]), sizeof(double));
    }
}

// `row` counts within the band, and `lane` within the block. A step is short enough for its sums to be of f32.
static void multiply_patch(const Block *block, Val row, Val lane) {
    Emitter *e = block->e;
    int vectors = patch_vectors(e);
    int count = e->variant.blocking.patch[block->down] * vectors;
    PatchVector patch[MOST_PATCH_ROWS * PATCH_VECTORS];
    for (int i = 0; i < count; i++) {
        Val own_row = add_int(e, row, i / vectors);
        patch[i] = begin_vector(block, own_row, add_int(e, lane, i % vectors * vector_lanes(e)));
    }
    Loop term = begin_along(e, length_of(e, block->terms), "term");
    for (int i = 0; i < count; i++)
        EACH (product, *products_of(e->kernel)) add_product(block, &patch[i], product, term.index);
    end_loop(e, term);
    for (int i = 0; i < count; i++) end_vector(e, &patch[i]);
}

// The rows go round inside, so that a patch's lines of the operand across stay in the first cache.
static void multiply_band(const Block *block) {
    Emitter *e = block->e;
    int rows = e->variant.blocking.patch[block->down];
    pad_with_zeros(block, &block->packed[block->down], rows);
    Val zero = index_of(e, 0);
    Loop lane = begin_for(e, zero, length_of(e, block->block[block->across]),
                          index_of(e, patch_vectors(e) * vector_lanes(e)), "lane");
    Loop row = begin_for(e, zero, length_of(e, block->packed[block->down].own), index_of(e, rows), "row");
    multiply_patch(block, row.index, lane.index);
    end_rolled_loop(e, row);
    end_rolled_loop(e, lane);
}

// The fold's operands for one term, from the values of both sides. All of `at` count within what is packed.
static Val *term_operands(const Block *block, Val *values, const Val at[SIDES], Val term) {
    Emitter *e = block->e;
    Val indices[] = {block->batch, add(e, block->packed[LEFT].own.first, at[LEFT]),
                     add(e, block->packed[RIGHT].own.first, at[RIGHT]), add(e, block->terms.first, term)};
    Val *results = apply_at(e, e->code->body, indices, values);
    if (e->kernel->kernel->contraction->terms == TERMS_ANY) return results;
    for (int i = 0; i < 2; i++) {
        Inst widening = {.op = IR_CAST, .type = F64, .arg_count = 1, .args = &e->code->body->results.items[i]};
        results[i] = emit_operation(e, &widening, &results[i]);
    }
    results[0] = LLVMBuildFMul(e->builder, results[0], results[1], "");
    return results;
}

// Past the end of the band the last row is repeated, into totals that nobody reads.
static void fold_patch(const Block *block, Val row, Val term, int terms) {
    Emitter *e = block->e;
    const Packed *down = &block->packed[block->down];
    int rows = e->variant.blocking.patch[block->down];
    int firsts[] = {[LEFT] = 0, [RIGHT] = values_of(e, LEFT).count}; // among the body's arguments
    int count = firsts[RIGHT] + values_of(e, RIGHT).count;
    Val real_rows[MOST_PATCH_ROWS];
    Val **values = NEW_ARRAY(e->arena, Val *, rows * terms);
    for (int r = 0; r < rows; r++) {
        real_rows[r] = minimum(e, add_int(e, row, r), add_int(e, length_of(e, down->own), -1));
        for (int t = 0; t < terms; t++) {
            values[r * terms + t] = NEW_ARRAY(e->arena, Val, count);
            load_all_packed(e, down, real_rows[r], add_int(e, term, t), values[r * terms + t] + firsts[block->down]);
        }
    }

    Loop lane = begin_along(e, length_of(e, block->block[block->across]), "lane");
    for (int i = 0; i < rows * terms; i++)
        load_all_packed(e, &block->packed[block->across], lane.index, add_int(e, term, i % terms),
                        values[i] + firsts[block->across]);
    for (int r = 0; r < rows; r++) {
        Val at[SIDES];
        at[block->down] = real_rows[r];
        at[block->across] = lane.index;
        Val number = total_number(block, add(e, first_of_band(block), add_int(e, row, r)), lane.index);
        Val *total = table_get(e, block->totals, number);
        for (int t = 0; t < terms; t++)
            total =
                combine(e, e->code->fold, total, term_operands(block, values[r * terms + t], at, add_int(e, term, t)));
        table_set(e, block->totals, number, total);
    }
    end_rolled_loop(e, lane);
}

static void fold_terms(const Block *block, Val row, Interval terms, int at_once) {
    Loop term = begin_for(block->e, terms.first, terms.end, index_of(block->e, at_once), "term");
    fold_patch(block, row, term.index, at_once);
    end_rolled_loop(block->e, term);
}

static void fold_band(const Block *block) {
    Emitter *e = block->e;
    int at_once = e->variant.depth;
    Val terms = length_of(e, block->terms);
    Val whole = sub(e, terms, modulo(e, terms, index_of(e, at_once)));
    Val rows = index_of(e, e->variant.blocking.patch[block->down]);
    Loop row = begin_for(e, index_of(e, 0), length_of(e, block->packed[block->down].own), rows, "row");
    fold_terms(block, row.index, up_to(e, whole), at_once);
    if (at_once > 1) fold_terms(block, row.index, (Interval){whole, terms}, 1);
    end_rolled_loop(e, row);
}

// --- Blocks

static void fold_block(Block *block) {
    Emitter *e = block->e;
    Loop entry = begin_along(e, block->totals.count, "clear");
    table_set(e, block->totals, entry.index, identity(e, e->code->fold));
    end_loop(e, entry);

    Interval depth = interval_part(e, up_to(e, COMMON(e, along)), block->split, ARGUMENT(e, splitting.split_length));
    Interval down = block->block[block->down];
    Packed *across = &block->packed[block->across];
    Loop step = begin_for(e, depth.first, depth.end, index_of(e, e->variant.blocking.step), "step");
    block->terms = (Interval){step.index, minimum(e, add(e, step.index, step.step), depth.end)};
    across->own = block->block[block->across];
    pack(block, across);
    if (multiplies_vectors(e->kernel)) pad_with_zeros(block, across, patch_vectors(e) * vector_lanes(e));

    Loop band = begin_for(e, down.first, down.end, index_of(e, BAND), "band");
    block->packed[block->down].own = (Interval){band.index, minimum(e, add(e, band.index, band.step), down.end)};
    pack(block, &block->packed[block->down]);
    (multiplies_vectors(e->kernel) ? multiply_band : fold_band)(block);
    end_rolled_loop(e, band);
    end_rolled_loop(e, step);
}

static Table split_totals(Emitter *e) {
    return (Table){e->code->fold, ADDRESS(e, scratch), .count = ARGUMENT(e, splitting.parts)};
}

static void finish_result(const Block *block, const Val *indices, Val *total) {
    apply_at(block->e, block->e->code->finish, indices, total);
}

static void keep_for_later(const Block *block, const Val *indices, Val *total) {
    Emitter *e = block->e;
    Val row = mul_add(e, indices[BATCH_INDEX], OF_SIDE(e, counts, LEFT), indices[ROW_INDEX]);
    Val result = mul_add(e, row, OF_SIDE(e, counts, RIGHT), indices[COLUMN_INDEX]);
    table_set(e, split_totals(e), mul_add(e, block->split, ARGUMENT(e, splitting.results), result), total);
}

static void deliver(const Block *block, void (*take)(const Block *block, const Val *indices, Val *total)) {
    Emitter *e = block->e;
    Loop row = begin_along(e, length_of(e, block->block[LEFT]), "row");
    Loop column = begin_along(e, length_of(e, block->block[RIGHT]), "column");
    Val at[] = {[LEFT] = row.index, [RIGHT] = column.index};
    Val indices[] = {block->batch, add(e, block->block[LEFT].first, row.index),
                     add(e, block->block[RIGHT].first, column.index), index_of(e, 0)};
    take(block, indices, table_get(e, block->totals, total_number(block, at[block->down], at[block->across])));
    end_loop(e, column);
    end_rolled_loop(e, row);
}

// A band lies as its operand does in memory, since its values are loaded one by one either way.
static Block block_in_scratch(Emitter *e) {
    Variant variant = e->variant;
    Side across = side_across(variant);
    Side down = other_side(across);
    Val part = scratch_at(e, mul_add(e, e->task, ARGUMENT(e, words_a_part), ARGUMENT(e, first_part)));
    Block block = {e, across, down, .totals = {e->code->fold, part, ARGUMENT(e, totals)}};
    block.totals_pitch = add_int(e, OF_SIDE(e, block, across), padded(0, sizeof(double)));

    Val planes = element_at(e, e->i64, part, mul_int(e, block.totals.count, e->code->fold->count));
    block.packed[across] =
        (Packed){across, planes, across_plane_words(variant), 1, .term_stride = across_pitch(variant)};
    planes = element_at(e, e->i64, planes, int64(e, values_of(e, across).count * across_plane_words(variant)));
    bool along_depth = e->kernel->runs_along_depth[down];
    int64_t pitch = padded(along_depth ? variant.blocking.step : BAND, element_bytes(variant));
    block.packed[down] = (Packed){down, planes, band_plane_words(variant), .own_stride = along_depth ? pitch : 1,
                                  .term_stride = along_depth ? 1 : pitch};
    return block;
}

// Takes the last digit off a number in a mixed radix.
static Val take_digit(Emitter *e, Val *number, Val radix) {
    Val digit = modulo(e, *number, radix);
    *number = quotient(e, *number, radix);
    return digit;
}

static void fold_units(Emitter *e) {
    Block block = block_in_scratch(e);
    Val splits = ARGUMENT(e, splitting.splits);
    Loop unit = begin_for(e, e->task, COMMON(e, units), ARGUMENT(e, tasks), "unit");
    block.batch = unit.index;
    block.split = take_digit(e, &block.batch, splits);
    for (int side = RIGHT; side >= LEFT; side--) {
        Val number = take_digit(e, &block.batch, OF_SIDE(e, blocks, side));
        block.block[side] = interval_part(e, up_to(e, OF_SIDE(e, counts, side)), number, OF_SIDE(e, block, side));
    }
    fold_block(&block);
    Branch alone = begin_if(e, is_int(e, splits, 1), "alone");
    deliver(&block, finish_result);
    begin_else(e, &alone);
    deliver(&block, keep_for_later);
    end_if(e, alone);
    end_rolled_loop(e, unit);
}

static void finish_splits(Emitter *e) {
    Val count = ARGUMENT(e, splitting.results);
    Interval results = interval_part(e, up_to(e, count), e->task, index_of(e, FINISHED_TOGETHER));
    Loop result = begin_count(e, results.first, results.end, "result");
    Val indices[] = {[BATCH_INDEX] = result.index, [DEPTH_INDEX] = index_of(e, 0)};
    indices[COLUMN_INDEX] = take_digit(e, &indices[BATCH_INDEX], OF_SIDE(e, counts, RIGHT));
    indices[ROW_INDEX] = take_digit(e, &indices[BATCH_INDEX], OF_SIDE(e, counts, LEFT));
    Val *total = fold_table(e, split_totals(e), result.index, count, ARGUMENT(e, splitting.splits));
    apply_at(e, e->code->finish, indices, total);
    end_rolled_loop(e, result);
}

void cpu_contraction(Emitter *e) {
    Branch folding = begin_launch(e, 0);
    fold_units(e);
    begin_else(e, &folding);
    finish_splits(e);
    end_if(e, folding);
}
