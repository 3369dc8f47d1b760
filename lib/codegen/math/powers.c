// Powers and roots, and the two exact functions that work on exponents.
#include "codegen/math/estimates.h"
#include "codegen/math/functions.h"

#include <math.h>

static Val clamp_exponent(Emitter *e, Val exponent, int least, int greatest) {
    Val raised = call_intrinsic(e, "llvm.smax", e->i32, 1, (Val[]){exponent, int32(e, least)}, 2);
    return call_intrinsic(e, "llvm.smin", e->i32, 1, (Val[]){raised, int32(e, greatest)}, 2);
}

// --- pow

// C's table of cases, given the power of the magnitude.
static Val unusual_power(const Math *m, Val x, Val y, Val power) {
    Emitter *e = m->e;
    Val size = magnitude(m, x);
    Val has_finite_base = bit_and(e, is_above(m, size, 0), is_finite(m, x));
    Val shrinks = LLVMBuildXor(e->builder, is_above(m, size, 1), is_above(m, y, 0), "");
    Val limit = pick(m, shrinks, 0, INFINITY);
    limit = pick(m, is_same(m, size, 1), 1, limit);
    Val result = pick(m, bit_and(e, has_finite_base, is_finite(m, y)), power, limit);

    Val is_whole_power = is_whole(m, y);
    Val is_odd_power = bit_and(e, is_whole_power, bit_not(e, is_whole(m, times(m, y, 0.5))));
    Val is_negative = has_sign_bit(m, x);
    result = pick(m, bit_and(e, is_negative, is_odd_power), negated(m, result), result);
    Val is_complex = bit_and(e, bit_and(e, is_negative, has_finite_base), bit_not(e, is_whole_power));
    result = pick(m, bit_or(e, is_complex, real_comparison(m, LLVMRealUNO, x, y)), NAN, result);
    return pick(m, bit_or(e, is_same(m, x, 1), is_same(m, y, 0)), 1, result);
}

// e^(y log |x|). The product may be as large as the greatest exponent, and so needs as many more digits.
Val math_pow(const Math *m, Val x, Val y) {
    Emitter *e = m->e;
    Precise logarithm = precise_log(m, magnitude(m, x));
    Precise product = exact_product(m, logarithm.high, y);
    product.low = fused(m, logarithm.low, y, product.low);
    Exponential parts = reduce_exponential(m, product);
    Val fraction = exp_of_rest(m, parts.rest);
    Val has_logarithm = bit_and(e, is_above(m, x, 0), is_finite(m, x));
    Val is_usual = bit_and(e, has_logarithm, has_normal_exp(m, product.high));
    LLVMBasicBlockRef others = begin_case(m, unlikely(e, bit_not(e, is_usual)));
    end_case(m, others, unusual_power(m, x, y, extreme_exp(m, product.high, fraction, parts.exponent)));
    return add_to_exponent(m, fraction, parts.exponent);
}

// --- Roots

Val math_rsqrt(const Math *m, Val x) {
    return estimate(m, ESTIMATE_RSQRT, x);
}

// x^(-1/3) to some 21 bits, for an x near 1.
static Val guess_inverse_cube_root(const Math *m, Val x) {
    Emitter *e = m->e;
    LLVMTypeRef single = value_type(e, F32);
    Val logarithm = estimate(m, ESTIMATE_LOG2_FLUSHING, LLVMBuildFPCast(e->builder, x, single, ""));
    Val guess = estimate(m, ESTIMATE_EXP2_FLUSHING, times(m, logarithm, LLVMConstReal(single, -1. / 3)));
    return LLVMBuildFPCast(e->builder, guess, LLVMTypeOf(x), "");
}

// Newton's method on x over a power of 8. Its slope stays that of the guess, so each step adds 20 bits.
Val math_cbrt(const Math *m, Val x) {
    Emitter *e = m->e;
    Val size = magnitude(m, x);
    Split parts = split(m, size);
    Val third = LLVMBuildSDiv(e->builder, parts.exponent, int32(e, 3), "");
    Val cube = add_to_exponent(m, parts.fraction, sub(e, parts.exponent, mul(e, third, int32(e, 3))));
    Val inverse = guess_inverse_cube_root(m, cube);
    Val inverse_square = times(m, inverse, inverse);
    Val root = times(m, cube, inverse_square);
    Val step = times(m, inverse_square, -1. / 3);
    for (int i = 0; i < (m->is_double ? 2 : 1); i++) {
        Val square = times(m, root, root);
        Val miss = fused(m, square, root, negated(m, cube));
        root = fused(m, miss, step, root);
    }
    Val result = with_sign_of(m, add_to_exponent(m, root, third), x);
    return pick(m, bit_and(e, is_above(m, size, 0), is_finite(m, x)), result, x);
}

// Both are scaled by the exponent of the larger, so that no square overflows or vanishes.
Val math_hypot(const Math *m, Val x, Val y) {
    Emitter *e = m->e;
    Val larger = real_intrinsic(m, "llvm.maxnum", (Val[]){magnitude(m, x), magnitude(m, y)}, 2); // which ignores a NaN
    Val biased = shift_right(e, high_word(m, larger), int32(e, m->exponent_shift));
    Val exponent = clamp_exponent(e, sub(e, biased, int32(e, m->bias)), 1 - m->bias, m->bias - 1);
    Val down = power_of_two(m, LLVMBuildNeg(e->builder, exponent, ""));
    Val a = times(m, x, down);
    Val b = times(m, y, down);
    Val square = times(m, b, b);
    Val root = square_root(m, fused(m, a, a, square));
    Val result = times(m, root, power_of_two(m, exponent));
    return pick(m, is_same(m, larger, INFINITY), INFINITY, result);
}

// --- Exact functions

// Three normal powers of two span any distance. The last is the largest that it can be, so that if the result is
// neither 0 nor infinite, those before it have not rounded.
Val math_ldexp(const Math *m, Val x, Val y) {
    enum { STEPS = 3 };
    Emitter *e = m->e;
    Val steps[STEPS];
    Val left = y;
    for (int i = 0; i < STEPS; i++) {
        steps[i] = clamp_exponent(e, left, 1 - m->bias, m->bias);
        left = sub(e, left, steps[i]);
    }
    for (int i = STEPS - 1; i >= 0; i--) x = times(m, x, power_of_two(m, steps[i]));
    return x;
}

// Exact, for positive numbers whose quotient is below 2^(digits - 2). That can only have been rounded up.
static Val short_remainder(const Math *m, Val dividend, Val divisor) {
    Val whole = truncated(m, over(m, dividend, divisor));
    Val rest = fused(m, negated(m, whole), divisor, dividend);
    Val restored = plus(m, rest, divisor);
    return pick(m, is_below(m, rest, 0), restored, rest);
}

static Val is_short_quotient(const Math *m, Val dividend, Val divisor) {
    return is_below(m, dividend, times(m, divisor, ldexp(1, m->digits - 2)));
}

// Long division, with the divisor times a power of two, until the quotient is short.
static Val long_remainder(const Math *m, Val dividend, Val divisor) {
    Emitter *e = m->e;
    LLVMBasicBlockRef others = begin_case(m, bit_not(e, bit_and(e, is_finite(m, dividend), is_above(m, divisor, 0))));
    end_case(m, others, real(m, NAN));
    Val lowest = add(e, split(m, divisor).exponent, int32(e, m->digits - 4));
    Var rest = var_new(e, dividend, "rest");
    Loop loop = begin_loop(e, "divide");
    Val left = get(e, rest);
    leave_unless(e, loop, bit_not(e, is_short_quotient(m, left, divisor)));
    Val multiple = math_call(m, IR_LDEXP, divisor, sub(e, split(m, left).exponent, lowest));
    set(e, rest, short_remainder(m, left, multiple));
    end_rolled_loop(e, loop);
    return short_remainder(m, get(e, rest), divisor);
}

Val math_fmod(const Math *m, Val x, Val y) {
    Emitter *e = m->e;
    Val dividend = magnitude(m, x);
    Val divisor = magnitude(m, y);
    LLVMBasicBlockRef others = begin_case(m, is_below(m, dividend, divisor));
    end_case(m, others, x);
    others = begin_case(m, unlikely(e, bit_not(e, is_short_quotient(m, dividend, divisor))));
    Val rest = call_rare(m, "long_remainder", (Body){.binary = long_remainder}, LLVMTypeOf(x), dividend, divisor);
    end_case(m, others, with_sign_of(m, rest, x));
    return with_sign_of(m, short_remainder(m, dividend, divisor), x);
}
