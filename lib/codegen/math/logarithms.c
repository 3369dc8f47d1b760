// log x is k ln 2 + log(1 + f), where 1 + f is within a factor of the square root of 2 from 1. For an f32 a polynomial
// in f gives the second term. For more digits it is 2 atanh(u / 2) = u + u^3 / 12 + ..., where u = 2 f / (2 + f).
#include "codegen/math/estimates.h"
#include "codegen/math/functions.h"

#include <math.h>

// The logarithms of 2 and of e to some base.
typedef struct {
    Digits of_two;
    Digits of_e;
} Base;

static const Digits ONE = {1, 0};

static Val log1p_near_zero(const Math *m, Val f) {
    if (!m->is_double) {
        Val excess = times(m, polynomial(m, &LOG_SERIES, f), f);
        return fused(m, excess, f, f);
    }
    // u is f - u f / 2, in which form its error counts for little.
    Val u = times(m, reciprocal(m, fused(m, f, 0.5, 1)), f);
    Val square = times(m, u, u);
    Val half = times(m, f, -0.5);
    Val excess = fused(m, polynomial(m, &LOG_SERIES, square), square, half);
    return fused(m, excess, u, f);
}

static Val combine(const Math *m, Base base, Val exponent, Val f) {
    Val k = integer_as_real(m, exponent);
    Val sum = log1p_near_zero(m, f);
    if (base.of_e.high != 1) sum = times(m, sum, base.of_e.high + base.of_e.low);
    if (base.of_two.high == 1) return plus(m, k, sum);
    if (!m->is_double && base.of_e.high == 1) return fused(m, k, M_LN2, sum); // which an f32 happens to hold well
    Precise of_two = precise_constant(m, base.of_two, 0);
    sum = fused(m, k, of_two.low, sum);
    return fused(m, k, of_two.high, sum);
}

static Val is_positive_normal(const Math *m, Val x) {
    Emitter *e = m->e;
    int64_t least = INT64_C(1) << m->exponent_shift;
    return less(e, sub(e, high_word(m, x), int32(e, least)), int32(e, 2 * m->bias * least));
}

// Of what is not both positive and finite.
static Val special_log(const Math *m, Val x) {
    Val unless_zero = pick(m, is_above(m, x, 0), x, NAN);
    return pick(m, is_same(m, x, 0), -INFINITY, unless_zero);
}

// Far from 1 the hardware is exact enough, and it knows the special values.
static Val log_of_single(const Math *m, Base base, Val x) {
    Split parts = split_normal(m, x);
    Val usual = combine(m, base, parts.exponent, minus(m, parts.fraction, 1));
    Val raised = estimate(m, ESTIMATE_LOG2_FLUSHING, times(m, x, ldexp(1, m->digits)));
    Val unusual = fused(m, raised, base.of_two.high, -m->digits * base.of_two.high);
    return pick(m, is_positive_normal(m, x), usual, unusual);
}

static Val log_of_double(const Math *m, Base base, Val x) {
    Emitter *e = m->e;
    Val is_usual = is_positive_normal(m, x);
    Val raised = times(m, x, ldexp(1, m->digits));
    Val normal = pick(m, is_usual, x, raised);
    LLVMBasicBlockRef others = begin_case(m, unlikely(e, bit_not(e, is_positive_normal(m, normal))));
    end_case(m, others, special_log(m, x));
    Split parts = split_normal(m, normal);
    Val exponent = sub(e, parts.exponent, choose(e, is_usual, int32(e, 0), int32(e, m->digits)));
    return combine(m, base, exponent, minus(m, parts.fraction, 1));
}

static Val logarithm(const Math *m, Base base, Val x) {
    return m->is_double ? log_of_double(m, base, x) : log_of_single(m, base, x);
}

Val math_log(const Math *m, Val x) {
    return logarithm(m, (Base){LN_2, ONE}, x);
}

Val math_log2(const Math *m, Val x) {
    return logarithm(m, (Base){ONE, LOG2_E}, x);
}

Val math_log10(const Math *m, Val x) {
    return logarithm(m, (Base){LOG10_2, LOG10_E}, x);
}

Val math_fast_log(const Math *m, Val x) {
    return times(m, estimate(m, ESTIMATE_LOG2, x), M_LN2);
}

Val math_fast_log2(const Math *m, Val x) {
    return estimate(m, ESTIMATE_LOG2, x);
}

Val math_fast_log10(const Math *m, Val x) {
    return times(m, estimate(m, ESTIMATE_LOG2, x), LOG10_2.high);
}

// The rounded 1 + x only gives k. Then f is x 2^-k + (2^-k - 1), in which both terms are exact until the 2^-k no longer
// counts.
Val math_log1p(const Math *m, Val x) {
    Emitter *e = m->e;
    Val sum = plus(m, x, 1);
    Val exponent = split_normal(m, sum).exponent;
    Val down = LLVMBuildNeg(e->builder, exponent, "");
    Val normal_down = call_intrinsic(e, "llvm.smax", e->i32, 1, (Val[]){down, int32(e, 1 - m->bias)}, 2);
    Val offset = minus(m, power_of_two(m, normal_down), 1);
    Val f = plus(m, add_to_exponent(m, x, down), offset);
    Val usual = with_sign_of(m, combine(m, (Base){LN_2, ONE}, exponent, f), x);
    LLVMBasicBlockRef others = begin_case(m, unlikely(e, bit_not(e, is_positive_normal(m, sum))));
    end_case(m, others, special_log(m, sum));
    return usual;
}

// --- With more digits

// 2 f / (2 + f)
static Precise precise_ratio(const Math *m, Val f) {
    Val inverse = reciprocal(m, fused(m, f, 0.5, 1));
    Val u = times(m, f, inverse);
    Val gap = minus(m, f, u); // exact
    Val half = times(m, f, -0.5);
    Val residue = fused(m, half, u, gap);
    return (Precise){u, times(m, residue, inverse)};
}

// The terms from u^3 / 12 on, and what the low part of u adds to all.
static Precise precise_excess(const Math *m, Precise u) {
    Precise twelfth = precise_constant(m, TWELFTH, 0);
    Precise square = exact_product(m, u.high, u.high);
    Precise cube = exact_product(m, square.high, u.high);
    cube.low = fused(m, square.low, u.high, cube.low);
    Precise excess = exact_product(m, cube.high, twelfth.high);
    Val further = fused(m, polynomial(m, &LOG_TAIL_SERIES, square.high), square.high, twelfth.low);
    Val steepening = fused(m, square.high, 1. / 16, 0.25);
    Val slope = fused(m, square.high, steepening, 1);
    excess.low = fused(m, cube.low, twelfth.high, excess.low);
    excess.low = fused(m, u.low, slope, excess.low);
    excess.low = fused(m, cube.high, further, excess.low);
    return excess;
}

Precise precise_log(const Math *m, Val x) {
    Precise ln2 = precise_constant(m, LN_2, m->is_double ? 11 : 8); // so that any exponent times it is exact
    Split parts = split(m, x);
    Val k = integer_as_real(m, parts.exponent);
    Precise u = precise_ratio(m, minus(m, parts.fraction, 1));
    Precise excess = precise_excess(m, u);
    Precise of_fraction = exact_sum(m, u.high, excess.high);
    Precise sum = exact_sum(m, times(m, k, ln2.high), of_fraction.high);
    Val low = plus(m, of_fraction.low, excess.low);
    low = plus(m, low, sum.low);
    return exact_sum(m, sum.high, fused(m, k, ln2.low, low));
}

// --- Inverse hyperbolic functions

// log(1 + excess), where that sum tends to 2 x. The excess need not be right where the square of x might overflow.
static Val log_tending_to_double(const Math *m, Val x, Val excess) {
    Val is_huge = is_above(m, x, 0x1p60);
    Val result = math_call(m, IR_LOG1P, pick(m, is_huge, x, excess), NULL);
    Val doubling = pick(m, is_huge, M_LN2, 0);
    return plus(m, result, doubling);
}

// The root of x^2 + 1 exceeds 1 by x^2 / (1 + root).
Val math_asinh(const Math *m, Val x) {
    Val size = magnitude(m, x);
    Val root = square_root(m, fused(m, x, x, 1));
    Val share = times(m, reciprocal(m, plus(m, root, 1)), size);
    return with_sign_of(m, log_tending_to_double(m, size, fused(m, share, size, size)), x);
}

Val math_acosh(const Math *m, Val x) {
    Val root = square_root(m, fused(m, x, x, -1));
    Val excess = plus(m, minus(m, x, 1), root);
    return log_tending_to_double(m, x, pick(m, is_below(m, x, 1), NAN, excess));
}

Val math_atanh(const Math *m, Val x) {
    Val size = magnitude(m, x);
    Val room = fused(m, size, -0.5, 0.5);
    Val twice = math_call(m, IR_LOG1P, over(m, size, room), NULL);
    return with_sign_of(m, times(m, twice, 0.5), x);
}
