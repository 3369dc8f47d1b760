// The part of simt.h that matrix products use: the matrix units, and the copies that feed them. All is inline PTX, as
// LLVM's intrinsics for it differ between versions. The simulator takes and gives fragments in memory.
#include "codegen/gpu/simt.h"

#include "codegen/gpu/ptx.h"
#include "codegen/halves.h"

#include <string.h>

enum { SUMS = 4, MATRICES = 4, FIRST_WITH_LONG_HALVES = 80, FIRST_WITH_TALL_DOUBLES = 90 };

static LLVMTypeRef several(const Emitter *e, LLVMTypeRef type, unsigned count) {
    return LLVMStructTypeInContext(e->context, (LLVMTypeRef[]){type, type, type, type}, count, false);
}

static void unpack(Emitter *e, Val results, Val *values) {
    for (unsigned i = 0; i < LLVMCountStructElementTypes(LLVMTypeOf(results)); i++)
        values[i] = LLVMBuildExtractValue(e->builder, results, i, "");
}

static Val in_memory(Emitter *e, const Val *values, int count) {
    LLVMTypeRef type = LLVMTypeOf(values[0]);
    Val array = stack_array(e, type, count, "fragment");
    for (int i = 0; i < count; i++) store(e, values[i], element_at(e, type, array, int32(e, i)));
    return array;
}

static void from_memory(Emitter *e, LLVMTypeRef type, Val array, Val *values, int count) {
    for (int i = 0; i < count; i++) values[i] = load(e, type, element_at(e, type, array, int32(e, i)));
}

// --- Products

// The operands end with the sums. It touches no memory, so LLVM may move loads past it.
static void multiply(Emitter *e, const char *text, const char *constraints, Val *operands, unsigned count, Val *sums,
                     unsigned sum_count) {
    Val results = inline_ptx(e, text, constraints, several(e, LLVMTypeOf(sums[0]), sum_count), operands, count);
    unsigned memory = LLVMGetEnumAttributeKindForName("memory", strlen("memory"));
    LLVMAddCallSiteAttribute(results, (unsigned)LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(e->context, memory, 0));
    unpack(e, results, sums);
}

static void simulate_product(Emitter *e, const char *function, Val operands, Val *sums) {
    Val array = in_memory(e, sums, SUMS);
    call(e, function, NULL, (Val[]){operands, array}, 2);
    from_memory(e, LLVMTypeOf(sums[0]), array, sums, SUMS);
}

void simt_multiply_doubles(Emitter *e, const Val a[2], Val b, Val sums[4]) {
    if (simulated(e)) {
        simulate_product(e, "simt_multiply_doubles", in_memory(e, (Val[]){a[0], a[1], b}, 3), sums);
    } else if (e->target->chip.sm >= FIRST_WITH_TALL_DOUBLES) {
        multiply(
            e, "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {$0, $1, $2, $3}, {$4, $5}, {$6}, {$7, $8, $9, $10};",
            "=d,=d,=d,=d,d,d,d,d,d,d,d", (Val[]){a[0], a[1], b, sums[0], sums[1], sums[2], sums[3]}, 7, sums, SUMS);
    } else {
        for (int half = 0; half < 2; half++, sums += 2)
            multiply(e, "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$0, $1}, {$2}, {$3}, {$4, $5};",
                     "=d,=d,d,d,d,d", (Val[]){a[half], b, sums[0], sums[1]}, 4, sums, 2);
    }
}

static void simulate_halves(Emitter *e, Scalar type, const Val *a, const Val *b, Val *sums) {
    enum { A_HALVES = 8, HALVES = 12 };
    Val singles[HALVES];
    for (int i = 0; i < HALVES; i++) {
        Val pair = i < A_HALVES ? a[i / 2] : b[(i - A_HALVES) / 2];
        Val half = resize(e, shift_right(e, pair, int32(e, 16 * (i % 2))), value_type(e, type));
        singles[i] = half_to_single(e, type, half);
    }
    simulate_product(e, "simt_multiply_singles", in_memory(e, singles, HALVES), sums);
}

void simt_multiply_halves(Emitter *e, Scalar type, const Val a[4], const Val b[2], Val sums[4]) {
    if (simulated(e)) {
        simulate_halves(e, type, a, b, sums);
    } else if (e->target->chip.sm >= FIRST_WITH_LONG_HALVES) {
        const char *text = arena_format(e->arena,
                                        "mma.sync.aligned.m16n8k16.row.col.f32.%s.%s.f32 {$0, $1, $2, $3}, "
                                        "{$4, $5, $6, $7}, {$8, $9}, {$10, $11, $12, $13};",
                                        scalar_name(type), scalar_name(type));
        Val operands[] = {a[0], a[1], a[2], a[3], b[0], b[1], sums[0], sums[1], sums[2], sums[3]};
        multiply(e, text, "=f,=f,=f,=f,r,r,r,r,r,r,f,f,f,f", operands, 10, sums, SUMS);
    } else {
        for (int half = 0; half < 2; half++, a += 2)
            multiply(
                e,
                "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {$0, $1, $2, $3}, {$4, $5}, {$6}, {$7, $8, $9, $10};",
                "=f,=f,=f,=f,r,r,r,f,f,f,f", (Val[]){a[0], a[1], b[half], sums[0], sums[1], sums[2], sums[3]}, 7, sums,
                SUMS);
    }
}

// --- Moving fragments

static Val shared_offset(Emitter *e, Val address) {
    return LLVMBuildPtrToInt(e->builder, address, e->i32, "");
}

void simt_load_matrices(Emitter *e, Val row_address, bool transposed, Val words[4]) {
    if (simulated(e)) {
        Val array = stack_array(e, e->i32, MATRICES, "fragment");
        call(e, "simt_load_matrices", NULL, (Val[]){row_address, int32(e, transposed), array}, 3);
        from_memory(e, e->i32, array, words, MATRICES);
        return;
    }
    const char *text = arena_format(e->arena, "ldmatrix.sync.aligned.m8n8.x4%s.shared.b16 {$0, $1, $2, $3}, [$4];",
                                    transposed ? ".trans" : "");
    Val row = shared_offset(e, row_address);
    unpack(e, inline_ptx(e, text, "=r,=r,=r,=r,r,~{memory}", several(e, e->i32, MATRICES), &row, 1), words);
}

static void copy_at_once(Emitter *e, Val to_shared, Val from, int bytes, Val present) {
    LLVMTypeRef type = LLVMVectorType(e->i32, (unsigned)bytes / 4);
    Var value = var_new(e, LLVMConstNull(type), "copied");
    Branch reads = begin_if(e, present, "present");
    Val loaded = load(e, type, from);
    LLVMSetAlignment(loaded, (unsigned)bytes);
    set(e, value, loaded);
    end_if(e, reads);
    LLVMSetAlignment(store(e, get(e, value), to_shared), (unsigned)bytes);
}

void simt_copy_async(Emitter *e, Val to_shared, Val from, int bytes, Val present) {
    enum { BYPASSES_L1 = 16 }; // the one size that can
    Val read = present ? choose(e, present, int32(e, bytes), int32(e, 0)) : int32(e, bytes);
    if (simulated(e)) {
        call(e, "simt_copy_async", NULL, (Val[]){to_shared, from, int32(e, bytes), read}, 4);
    } else if (!chip_copies_asynchronously(&e->target->chip)) {
        copy_at_once(e, to_shared, from, bytes, present);
    } else {
        const char *text = arena_format(e->arena, "cp.async.%s.shared.global [$0], [$1], %d%s;",
                                        bytes == BYPASSES_L1 ? "cg" : "ca", bytes, present ? ", $2" : "");
        inline_ptx(e, text, present ? "r,l,r,~{memory}" : "r,l,~{memory}", NULL,
                   (Val[]){shared_offset(e, to_shared), from, read}, present ? 3 : 2);
    }
}

void simt_commit_copies(Emitter *e) {
    if (simulated(e))
        call(e, "simt_commit_copies", NULL, NULL, 0);
    else if (chip_copies_asynchronously(&e->target->chip))
        inline_ptx(e, "cp.async.commit_group;", "~{memory}", NULL, NULL, 0);
}

void simt_await_copies(Emitter *e, int groups_left) {
    Val left = int32(e, groups_left);
    if (simulated(e))
        call(e, "simt_await_copies", NULL, &left, 1);
    else if (chip_copies_asynchronously(&e->target->chip))
        inline_ptx(e, "cp.async.wait_group $0;", "n,~{memory}", NULL, &left, 1);
}
