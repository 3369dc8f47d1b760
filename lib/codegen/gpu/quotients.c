// A GPU has no instruction that divides. Its routine refines a reciprocal, tests the operands, and calls a slow path
// for those that are extreme, and for a dividend of zero. These quotients are the same to the bit, and cost less.
#include "codegen/gpu/quotients.h"

#include "schedule/division.h"

#include <float.h>

static Val magnitude(Emitter *e, Val x) {
    return call_intrinsic(e, "llvm.fabs", LLVMTypeOf(x), 1, &x, 1);
}

static Val negated(Emitter *e, Val x) {
    return LLVMBuildFNeg(e->builder, x, "");
}

static Val fused(Emitter *e, Val a, Val b, Val c) {
    return call_intrinsic(e, "llvm.fma", LLVMTypeOf(a), 1, (Val[]){a, b, c}, 3);
}

// With the rounded reciprocal, one correction by the residual gives the rounded quotient (Markstein, 1990; Brisebarre,
// Muller and Raina, 2004), and keeps the sign of a zero. That fails if the residual underflows, which a quotient below
// `least` shows. An overflow, an infinity and an unfit divisor all make a NaN.
static Val by_reciprocal(Emitter *e, Val dividend, Val divisor, Val reciprocal, Val least) {
    LLVMBuilderRef builder = e->builder;
    Val estimate = LLVMBuildFMul(builder, dividend, reciprocal, "");
    Val residual = fused(e, estimate, divisor, negated(e, dividend));
    Val quick = fused(e, residual, negated(e, reciprocal), estimate);
    Val size = magnitude(e, quick);
    Val is_small_or_nan = LLVMBuildFCmp(builder, LLVMRealULT, size, least, "");
    Val either_is_not_zero = LLVMBuildFCmp(builder, LLVMRealUNE, size, negated(e, magnitude(e, dividend)), "");

    Var result = var_new(e, quick, "quotient");
    Branch extreme = begin_if(e, unlikely(e, bit_and(e, is_small_or_nan, either_is_not_zero)), "extreme");
    call_intrinsic(e, "llvm.sideeffect", NULL, 0, NULL, 0); // or LLVM divides before it tests
    set(e, result, LLVMBuildFDiv(builder, dividend, divisor, ""));
    end_if(e, extreme);
    return get(e, result);
}

// A simulation's fields are often mostly zero. So this divides one instead, and multiplies by the zero.
static Val sparing_zeros(Emitter *e, Val dividend, Val divisor) {
    LLVMBuilderRef builder = e->builder;
    LLVMTypeRef real = LLVMTypeOf(dividend);
    Val is_normal = LLVMBuildFCmp(builder, LLVMRealOGE, magnitude(e, divisor), LLVMConstReal(real, FLT_MIN), "");
    Val is_zero = bit_and(e, LLVMBuildFCmp(builder, LLVMRealOEQ, dividend, LLVMConstNull(real), ""), is_normal);
    // Frozen, or LLVM divides before it chooses.
    Val stand_in = LLVMBuildFreeze(builder, choose(e, is_zero, LLVMConstReal(real, 1), dividend), "");
    Val quotient = LLVMBuildFDiv(builder, stand_in, divisor, "");
    return choose(e, is_zero, LLVMBuildFMul(builder, dividend, quotient, ""), quotient);
}

Val gpu_quotient(Emitter *e, const Inst *division, const Val *x) {
    if (has_reciprocal(division)) return by_reciprocal(e, x[0], x[1], x[2], x[3]);
    if (division->type == F32 && e->code->trip) return sparing_zeros(e, x[0], x[1]);
    return LLVMBuildFDiv(e->builder, x[0], x[1], "");
}
