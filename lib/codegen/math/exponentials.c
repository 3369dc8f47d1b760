// e^x is 2^n e^r, for the whole n nearest to x / ln 2. A polynomial gives e^r, or for an f32 the hardware does.
#include "codegen/math/estimates.h"
#include "codegen/math/functions.h"

#include <math.h>

Exponential reduce_exponential(const Math *m, Precise x) {
    Precise ln2 = precise_constant(m, LN_2, 0);
    Rounded n = round_product(m, x.high, M_LOG2E);
    Val back = negated(m, n.real);
    Val rest = fused(m, back, ln2.high, x.high); // exact
    if (!x.low) return (Exponential){n.integer, fused(m, back, ln2.low, rest)};
    Val correction = fused(m, back, ln2.low, x.low);
    return (Exponential){n.integer, plus(m, rest, correction)};
}

Val exp_of_rest(const Math *m, Val rest) {
    Val slope = fused(m, polynomial(m, &EXP_SERIES, rest), rest, 1);
    return fused(m, slope, rest, 1);
}

Val expm1_of_rest(const Math *m, Val rest) {
    Val excess = times(m, polynomial(m, &EXPM1_SERIES, rest), rest);
    return fused(m, excess, rest, rest);
}

// Only the second product rounds, so a subnormal is rounded once.
Val scale_in_halves(const Math *m, Val x, Val exponent) {
    Emitter *e = m->e;
    Val half = LLVMBuildAShr(e->builder, exponent, int32(e, 1), "");
    Val halfway = times(m, x, power_of_two(m, half)); // which keeps a NaN, as adding to its exponent would not
    return times(m, halfway, power_of_two(m, sub(e, exponent, half)));
}

Val has_normal_exp(const Math *m, Val x) {
    return is_below(m, magnitude(m, x), m->is_double ? 708 : 86);
}

Val extreme_exp(const Math *m, Val x, Val fraction, Val exponent) {
    Val infinity = plus(m, x, INFINITY); // or NaN
    Val beyond = pick(m, is_below(m, x, 0), 0, infinity);
    Val scaled = scale_in_halves(m, fraction, exponent);
    return pick(m, is_below(m, magnitude(m, x), m->is_double ? 746 : 105), scaled, beyond);
}

static Val exp_from_parts(const Math *m, Val x, Exponential parts) {
    Val fraction = exp_of_rest(m, parts.rest);
    LLVMBasicBlockRef others = begin_case(m, unlikely(m->e, bit_not(m->e, has_normal_exp(m, x))));
    end_case(m, others, extreme_exp(m, x, fraction, parts.exponent));
    return add_to_exponent(m, fraction, parts.exponent);
}

// n is clamped to the normal exponents by saturating, and the hardware takes whatever that leaves of x. The sum that
// rounds n also biases it, so that a shift makes it 2^n.
static Val exp_of_single(const Math *m, Val x) {
    enum { SPAN = 252 };
    const double rounder = 0x1.8p23;
    Emitter *e = m->e;
    Precise log2_e = precise_constant(m, LOG2_E, 0);
    Val place = saturated(m, fused(m, x, M_LOG2E / SPAN, 0.5));
    Val biased = fused(m, place, SPAN, rounder + 1);
    Val back = minus(m, rounder + m->bias, biased);
    Val rest = fused(m, x, log2_e.high, back);
    rest = fused(m, x, log2_e.low, rest);
    Val scale = with_high_word(m, x, shift_left(e, high_word(m, biased), int32(e, m->exponent_shift)));
    return times(m, estimate(m, ESTIMATE_EXP2_FLUSHING, rest), scale);
}

Val math_exp(const Math *m, Val x) {
    return m->is_double ? exp_from_parts(m, x, reduce_exponential(m, (Precise){x, NULL})) : exp_of_single(m, x);
}

Val math_fast_exp(const Math *m, Val x) {
    return estimate(m, ESTIMATE_EXP2, times(m, x, M_LOG2E));
}

Val math_exp2(const Math *m, Val x) {
    if (!m->is_double) return estimate(m, ESTIMATE_EXP2, x);
    Rounded n = round_product(m, x, 1);
    Val rest = minus(m, x, n.real);
    return exp_from_parts(m, times(m, x, M_LN2), (Exponential){n.integer, times(m, rest, M_LN2)});
}

// 2^n (e^r - 1) + (2^n - 1), in halves so that the greatest n fits.
Val math_expm1(const Math *m, Val x) {
    Val clamped = at_most(m, at_least(m, x, -m->digits), m->is_double ? 710 : 89);
    Exponential parts = reduce_exponential(m, (Precise){clamped, NULL});
    Val half_power = add_to_exponent(m, real(m, 0.5), parts.exponent);
    Val offset = minus(m, half_power, 0.5);
    Val half = fused(m, expm1_of_rest(m, parts.rest), half_power, offset);
    Val is_tiny = is_below(m, magnitude(m, x), ldexp(1, -m->digits));
    return pick(m, is_tiny, x, plus(m, half, half));
}

// --- Hyperbolic functions

// (e^size + sign e^-size) / 2
static Val mean_of_exponentials(const Math *m, Val size, double sign) {
    Exponential parts = reduce_exponential(m, (Precise){at_most(m, size, m->is_double ? 711 : 90), NULL});
    Val eighth_power = add_to_exponent(m, real(m, 0.125), parts.exponent); // which is finite
    Val eighth = times(m, exp_of_rest(m, parts.rest), eighth_power);
    Val inverse = reciprocal(m, m->is_double ? at_most(m, eighth, 0x1p60) : eighth);
    Val quarter = fused(m, inverse, sign / 64, eighth);
    return times(m, quarter, 4);
}

Val math_cosh(const Math *m, Val x) {
    return mean_of_exponentials(m, magnitude(m, x), 1);
}

Val math_sinh(const Math *m, Val x) {
    Val size = magnitude(m, x);
    LLVMBasicBlockRef others = begin_case(m, is_below(m, size, 1));
    end_case(m, others, odd_series(m, &SINH_SERIES, x));
    return with_sign_of(m, mean_of_exponentials(m, size, -1), x);
}

// 1 - 2 / (e^2x + 1), for a positive x.
static Val tanh_far_from_zero(const Math *m, Val x) {
    Val power;
    if (m->is_double) {
        Exponential parts = reduce_exponential(m, (Precise){at_most(m, plus(m, x, x), 40), NULL});
        power = add_to_exponent(m, exp_of_rest(m, parts.rest), parts.exponent);
    } else {
        power = estimate(m, ESTIMATE_EXP2_FLUSHING, times(m, x, 2 * M_LOG2E));
    }
    return fused(m, reciprocal(m, plus(m, power, 1)), -2, 1);
}

// For an f32, both ways together are shorter than a branch.
Val math_tanh(const Math *m, Val x) {
    Val size = magnitude(m, x);
    Val is_far = is_above(m, size, 0.625);
    if (!m->is_double) {
        Val far = tanh_far_from_zero(m, size);
        Val near = odd_series(m, &TANH_SERIES, size);
        return with_sign_of(m, pick(m, is_far, far, near), x);
    }
    LLVMBasicBlockRef others = begin_case(m, is_far);
    end_case(m, others, with_sign_of(m, tanh_far_from_zero(m, size), x));
    return with_sign_of(m, odd_series(m, &TANH_SERIES, size), x);
}
