#include "codegen/cpu/functions.h"

#include "scalar/passes.h"
#include "support/basics.h"

static Val single(const Emitter *e, double value) {
    return LLVMConstReal(value_type(e, F32), value);
}

static Val fused(Emitter *e, Val a, Val b, Val c) {
    return call_intrinsic(e, "llvm.fma", LLVMTypeOf(a), 1, (Val[]){a, b, c}, 3);
}

static Val times(Emitter *e, Val a, Val b) {
    return LLVMBuildFMul(e->builder, a, b, "");
}

static Val plus(Emitter *e, Val a, double b) {
    return LLVMBuildFAdd(e->builder, a, single(e, b), "");
}

static Val holds(Emitter *e, Val a, LLVMRealPredicate relation, double b) {
    return LLVMBuildFCmp(e->builder, relation, a, single(e, b), "");
}

// The highest power comes first.
static Val polynomial(Emitter *e, Val x, const double *factors, int count) {
    Val sum = single(e, factors[0]);
    for (int i = 1; i < count; i++) sum = fused(e, sum, x, single(e, factors[i]));
    return sum;
}

static Val power_of_two(Emitter *e, Val exponent) {
    return from_bits(e, shift_left(e, add(e, exponent, int32(e, 127)), int32(e, 23)), value_type(e, F32));
}

static const double LN2_HIGH = 0x1.62e4p-1, LN2_LOW = 0x1.7f7d1cp-20;

// e^x = 2^n e^r, where |r| <= ln 2 / 2. The power of two is applied in halves, so that subnormals are rounded once.
static Val exponential(Emitter *e, Val x) {
    static const double taylor[] = {1. / 5040, 1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1, 1};
    const double rounder = 0x1.8p23; // adding it leaves the nearest integer in the low bits
    Val vanishes = holds(e, x, LLVMRealOLT, -104);
    x = choose(e, vanishes, single(e, 0), choose(e, holds(e, x, LLVMRealOGT, 89), single(e, 89), x));
    Val rounded = fused(e, x, single(e, 0x1.715476p0), single(e, rounder));
    Val n = plus(e, rounded, -rounder);
    Val r = fused(e, n, single(e, -LN2_LOW), fused(e, n, single(e, -LN2_HIGH), x));
    Val whole = sub(e, to_bits(e, rounded, e->i32), to_bits(e, single(e, rounder), e->i32));
    Val half = LLVMBuildAShr(e->builder, whole, int32(e, 1), "");
    Val scaled = times(e, polynomial(e, r, taylor, COUNT_OF(taylor)), power_of_two(e, half));
    return choose(e, vanishes, single(e, 0), times(e, scaled, power_of_two(e, sub(e, whole, half))));
}

int inline_function_weight(const Function *function) {
    return 25 * ir_count(function, IR_EXP);
}

Val inline_function(Emitter *e, Op op, Scalar type, Val x) {
    if (e->target->kind != TARGET_CPU || type != F32 || !target_has_fma(e->target)) return NULL;
    return op == IR_EXP ? exponential(e, x) : NULL;
}
