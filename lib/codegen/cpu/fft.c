// A transform of lines that stay in the cache. The lanes of a vector hold different lines, so every butterfly is plain
// arithmetic on whole vectors, at any radix. The stages go back and forth between two buffers, which lie across:
//
//     position 0    the real parts of all lines of the tile, and then their imaginary parts
//     position 1    ...
//
// The body is gone over once for each transform, to fill a buffer with its operands, and once more for the stores.
// Those loops follow the memory, for LLVM to vectorise. So for rows they see the tile line by line, and it is
// transposed before the stages and after them.
#include "codegen/cpu/schedules.h"
#include "codegen/cpu/traverse.h"

#include "codegen/butterflies.h"
#include "codegen/vectors.h"
#include "schedule/cpu/fft.h"

#define ARGUMENT(e, member) OWN(e, CpuFftArguments, member)

typedef struct {
    Emitter *e;
    Scalar type;
    int length, lanes, lines;
    bool is_across;
    Val first_line, line_count;

    // Buffers:
    Val current, spare;
    VEC(Val) results; // of the transforms so far
} Transformer;

static Val part_at(const Transformer *t, Val buffer, Val number) {
    return element_at(t->e, value_type(t->e, t->type), buffer, number);
}

static Val across_at(const Transformer *t, Val buffer, Val line, Val index, int part) {
    Emitter *e = t->e;
    return part_at(t, buffer, add(e, mul_int(e, add_int(e, mul_int(e, index, 2), part), t->lines), line));
}

static Val in_row_at(const Transformer *t, Val buffer, Val line, Val index, int part) {
    Emitter *e = t->e;
    return part_at(t, buffer,
                   add(e, mul_int(e, add_int(e, line, (int64_t)part * t->lines), fft_row_pitch(e->variant)), index));
}

// Where the body's loops have it.
static Val staged_at(const Transformer *t, Val buffer, Val line, Val index, int part) {
    return (t->is_across ? across_at : in_row_at)(t, buffer, line, index, part);
}

static void store_vector(const Transformer *t, Val vector, Val address) {
    LLVMSetAlignment(store(t->e, vector, address), (unsigned)scalar_bytes(t->type));
}

static void swap_buffers(Transformer *t) {
    Val filled = t->spare;
    t->spare = t->current;
    t->current = filled;
}

// --- Transposing

// Each round swaps the blocks on either side of the diagonal, in squares that are twice as large as before.
static void transpose_square(Emitter *e, Val *rows, int count) {
    for (int block = 1; block < count; block *= 2) {
        Val upper[MAX_WIDTH];
        Val lower[MAX_WIDTH];
        for (int lane = 0; lane < count; lane++) {
            upper[lane] = int32(e, lane & block ? count + lane - block : lane);
            lower[lane] = int32(e, lane & block ? count + lane : lane + block);
        }
        for (int row = 0; row < count; row++) {
            if (row & block) continue;
            Val a = rows[row];
            Val b = rows[row + block];
            rows[row] = LLVMBuildShuffleVector(e->builder, a, b, LLVMConstVector(upper, (unsigned)count), "");
            rows[row + block] = LLVMBuildShuffleVector(e->builder, a, b, LLVMConstVector(lower, (unsigned)count), "");
        }
    }
}

static Val row_of_square(const Transformer *t, Val buffer, bool lies_across, Val first, int row, int part) {
    Emitter *e = t->e;
    if (lies_across) return across_at(t, buffer, index_of(e, 0), add_int(e, first, row), part);
    return in_row_at(t, buffer, index_of(e, row), first, part);
}

static void transpose(Transformer *t, bool lies_across) {
    Emitter *e = t->e;
    Loop square = begin_for(e, index_of(e, 0), index_of(e, t->length), index_of(e, t->lanes), "square");
    for (int part = 0; part < 2; part++) {
        Val rows[MAX_WIDTH] = {0};
        for (int row = 0; row < t->lanes; row++)
            rows[row] =
                load_vector(e, t->type, t->lanes, row_of_square(t, t->current, lies_across, square.index, row, part));
        transpose_square(e, rows, t->lanes);
        for (int row = 0; row < t->lanes; row++)
            store_vector(t, rows[row], row_of_square(t, t->spare, !lies_across, square.index, row, part));
    }
    end_rolled_loop(e, square);
    swap_buffers(t);
}

// --- Stages

static Loop begin_up_to(Emitter *e, int end, int step, const char *name) {
    return begin_for(e, index_of(e, 0), index_of(e, end), index_of(e, step), name);
}

static void run_stage(Transformer *t, FftStage stage) {
    Emitter *e = t->e;
    int butterflies = t->length / stage.radix;
    Loop group = begin_up_to(e, butterflies, stage.done, "group");
    Loop phase = begin_up_to(e, stage.done, 1, "phase");
    Loop line = begin_up_to(e, t->lines, t->lanes, "lines");
    Parts values[LARGEST_PRIME_RADIX];
    for (int q = 0; q < stage.radix; q++) {
        Val index = add_int(e, add(e, group.index, phase.index), (int64_t)q * butterflies);
        values[q].real = load_vector(e, t->type, t->lanes, across_at(t, t->current, line.index, index, 0));
        values[q].imag = load_vector(e, t->type, t->lanes, across_at(t, t->current, line.index, index, 1));
    }
    run_butterfly(e, stage, phase.index, values);
    for (int q = 0; q < stage.radix; q++) {
        Val index = add_int(e, add(e, mul_int(e, group.index, stage.radix), phase.index), (int64_t)q * stage.done);
        store_vector(t, values[q].real, across_at(t, t->spare, line.index, index, 0));
        store_vector(t, values[q].imag, across_at(t, t->spare, line.index, index, 1));
    }
    end_rolled_loop(e, line);
    end_rolled_loop(e, phase);
    end_rolled_loop(e, group);
    swap_buffers(t);
}

static void transform_tile(Transformer *t) {
    Factors radices = cpu_radices(t->length);
    FftStage stage = {t->type, .done = 1};
    if (!t->is_across) transpose(t, false);
    for (int k = 0; k < radices.count; k++) {
        stage.radix = radices.items[k];
        run_stage(t, stage);
        stage.done *= stage.radix;
    }
    if (!t->is_across) transpose(t, true);
}

// --- The body

// `indices` are the kernel's three. Unless it is the last time, it stops at the next transform.
static void run_position(const Transformer *t, const Val *indices, Val inner, Val line, bool is_last) {
    Emitter *e = t->e;
    Item item = item_new(e, e->code->body, faults_new(e));
    item.dry = !is_last;
    memcpy(item.indices, indices, 3 * sizeof(Val));
    item.position = mul_add(e, add(e, mul_int(e, indices[0], t->length), indices[1]), inner, indices[2]);
    load_overwritten(e, &item);
    item_run(&item);
    EACH (result, t->results) {
        Val parts[2];
        for (int part = 0; part < 2; part++)
            parts[part] = load(e, value_type(e, t->type), staged_at(t, *result, line, indices[1], part));
        item_supply(&item, parts);
        item_run(&item);
    }
    for (int part = 0; !is_last && part < 2; part++)
        store(e, item.operands[part], staged_at(t, t->current, line, indices[1], part));
    faults_report(e, item.faults);
}

static void run_body(const Transformer *t, bool is_last) {
    Emitter *e = t->e;
    Val inner = has_inner_axes(e->kernel) ? COMMON(e, inner) : index_of(e, 1);
    Val zero = index_of(e, 0);
    Val length = index_of(e, t->length);
    Loop slow = begin_count(e, zero, t->is_across ? length : t->line_count, "slow");
    Val number = t->is_across ? t->first_line : add(e, t->first_line, slow.index);
    Val outer = quotient(e, number, inner);
    Val column = modulo(e, number, inner);
    Loop fast = begin_count(e, zero, t->is_across ? t->line_count : length, "fast");
    if (t->is_across) {
        run_position(t, (Val[]){outer, slow.index, add(e, column, fast.index)}, inner, fast.index, is_last);
        end_vector_loop(e, fast, t->lanes);
    } else {
        run_position(t, (Val[]){outer, fast.index, column}, inner, slow.index, is_last);
        end_loop(e, fast);
    }
    end_rolled_loop(e, slow);
}

// --- Tiles

// Nobody reads the lanes that have no line, but what was left there might be subnormal, and so slow.
static void clear_if_ragged(const Transformer *t) {
    Emitter *e = t->e;
    Branch is_ragged = begin_if(e, less(e, t->line_count, index_of(e, t->lines)), "ragged");
    Val bytes = int64(e, fft_buffer_parts(e->variant) * scalar_bytes(t->type));
    LLVMBuildMemSet(e->builder, t->current, LLVMConstNull(e->i8), bytes, sizeof(uint64_t));
    end_if(e, is_ragged);
}

static void find_lines(Transformer *t, Val tile) {
    Emitter *e = t->e;
    Interval all = up_to(e, ARGUMENT(e, lines));
    if (t->is_across) {
        all.first = mul(e, quotient(e, tile, ARGUMENT(e, tiles_in_a_row)), COMMON(e, inner));
        all.end = add(e, all.first, COMMON(e, inner));
        tile = modulo(e, tile, ARGUMENT(e, tiles_in_a_row));
    }
    Interval lines = interval_part(e, all, tile, index_of(e, t->lines));
    t->first_line = lines.first;
    t->line_count = sub(e, lines.end, lines.first);
}

void cpu_fft(Emitter *e) {
    Variant variant = e->variant;
    Transformer t = {e,
                     fft_part_type(e->kernel),
                     variant.fft.length,
                     variant.width,
                     variant.lines,
                     .is_across = variant.fft.is_across};
    Val buffers = scratch_at(e, mul(e, e->task, ARGUMENT(e, words_a_task)));
    Interval tiles = interval_part(e, up_to(e, ARGUMENT(e, tiles)), e->task, ARGUMENT(e, tiles_a_task));
    Loop tile = begin_count(e, tiles.first, tiles.end, "tile");
    find_lines(&t, tile.index);
    t.spare = buffers;
    for (int k = 1; k <= fft_count(e->kernel); k++) {
        t.current = part_at(&t, buffers, int64(e, k * fft_buffer_parts(variant)));
        clear_if_ragged(&t);
        run_body(&t, false);
        transform_tile(&t);
        PUSH(e->arena, t.results, t.current);
    }
    run_body(&t, true);
    end_rolled_loop(e, tile);
}
