#include "codegen/math/estimates.h"
#include "codegen/math/functions.h"

// --- erf

static Val erf_near_zero(const Math *m, Val x) {
    return fused(m, polynomial(m, &ERF_SERIES, times(m, x, x)), x, x);
}

// 1 - erfc, of which few digits count, so that a polynomial can give its logarithm. For an f32 that is to base 2.
static Val erf_above_one(const Math *m, Val x) {
    Val clamped = real_intrinsic(m, "llvm.minnum", (Val[]){x, real(m, m->is_double ? 6 : 4)}, 2);
    Val logarithm = polynomial(m, &LOG_ERFC_SERIES, minus(m, clamped, 1));
    if (!m->is_double) return minus(m, 1, estimate(m, ESTIMATE_EXP2_FLUSHING, logarithm));
    Exponential parts = reduce_exponential(m, (Precise){logarithm, NULL});
    Val power = power_of_two(m, parts.exponent);
    Val first_terms = minus(m, 1, power);
    return fused(m, expm1_of_rest(m, parts.rest), negated(m, power), first_terms);
}

// For an f32, both ways together are shorter than a branch.
Val math_erf(const Math *m, Val x) {
    Val size = magnitude(m, x);
    Val is_far = is_above(m, size, 1);
    if (!m->is_double) {
        Val far = with_sign_of(m, erf_above_one(m, size), x);
        return choose(m->e, is_far, far, erf_near_zero(m, x));
    }
    LLVMBasicBlockRef others = begin_case(m, is_far);
    end_case(m, others, with_sign_of(m, erf_above_one(m, size), x));
    return erf_near_zero(m, x);
}

// --- erfc. For a positive x, (1 + 2 x) e^(x^2) erfc x stays near 1, and is smooth in (x - c) / (x + c) (Shepherd and
// Laframboise). Each quotient is corrected by its residue, and the square is kept exact.

// (x - centre) / (x + centre)
static Val place_between_poles(const Math *m, Val x, double centre) {
    Val inverse = reciprocal(m, plus(m, x, centre));
    Val guess = fused(m, inverse, -2 * centre, 1);
    Val from_start = plus(m, guess, 1);
    Val residue = fused(m, from_start, -centre, x);
    residue = fused(m, negated(m, guess), x, residue);
    return fused(m, residue, inverse, guess);
}

// e^(x^2) erfc x
static Val scaled_erfc(const Math *m, Val x) {
    Val excess = polynomial(m, &SCALED_ERFC_SERIES, place_between_poles(m, x, m->is_double ? 4 : 2));
    Val inverse = reciprocal(m, fused(m, x, 2, 1));
    Val guess = fused(m, excess, inverse, inverse);
    Val twice = times(m, x, -2);
    Val residue = fused(m, guess, twice, 1);
    Val excess_left = minus(m, excess, guess);
    residue = plus(m, residue, excess_left);
    return fused(m, residue, inverse, guess);
}

Val math_erfc(const Math *m, Val x) {
    Val size = at_most(m, magnitude(m, x), m->is_double ? 27.5 : 10.25); // from where it is 0
    Val scaled = scaled_erfc(m, size);
    Exponential parts = reduce_exponential(m, exact_product(m, negated(m, size), size));
    Val fraction = fused(m, expm1_of_rest(m, parts.rest), scaled, scaled);
    Val tail = scale_in_halves(m, fraction, parts.exponent);
    Val complement = minus(m, 2, tail);
    return pick(m, is_below(m, x, 0), complement, tail);
}
