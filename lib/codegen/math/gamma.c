// With f the distance of x from the nearest whole number, a polynomial gives 1 / gamma(1 + f). The recurrence
// gamma(x + 1) = x gamma(x) leads from there to x. Its factors are exact, and their product is kept with twice the
// digits, so the error does not grow with x, and factorials are exact. lgamma takes Stirling's series far from zero.
#include "codegen/math/estimates.h"
#include "codegen/math/functions.h"

#include <math.h>

// gamma(x) is gamma(1 + f) times the product if x rises above 1 + f, and otherwise over it.
typedef struct {
    Val rises;
    Val product;
    Val excess; // of 1 / gamma(1 + f) over 1
} Recurrence;

static Val nearest_whole(const Math *m, Val x) {
    return real_intrinsic(m, "llvm.rint", &x, 1);
}

static Val excess_of_reciprocal_gamma(const Math *m, Val f) {
    return times(m, polynomial(m, &RECIPROCAL_GAMMA_SERIES, f), f);
}

// The product starts from `scale`. It has the factors 1 + f to x - 1, or x to f.
static Recurrence recur(const Math *m, Val x, Val scale) {
    Emitter *e = m->e;
    Val f = minus(m, x, nearest_whole(m, x));
    Val rises = is_above(m, x, 0.5);
    Val after_f = plus(m, f, 1);
    Val before_x = minus(m, x, 1);
    Val last = pick(m, rises, before_x, f);
    Var factor = var_new(e, pick(m, rises, after_f, x), "factor");
    Var high = var_new(e, scale, "high");
    Var low = var_new(e, real(m, 0), "low");
    Loop loop = begin_loop(e, "recur");
    Val next = get(e, factor);
    leave_unless(e, loop, real_comparison(m, LLVMRealOLE, next, last));
    Precise product = exact_product(m, get(e, high), next);
    set(e, high, product.high);
    set(e, low, fused(m, get(e, low), next, product.low));
    set(e, factor, plus(m, next, 1));
    end_rolled_loop(e, loop);
    Val sum = get(e, high);
    return (Recurrence){rises, plus(m, sum, get(e, low)), excess_of_reciprocal_gamma(m, f)};
}

Val math_tgamma(const Math *m, Val x) {
    Emitter *e = m->e;
    double limit = m->is_double ? 185 : 43; // beyond which all is infinite or 0
    Val size = magnitude(m, x);
    Val is_pole = bit_and(e, bit_not(e, is_above(m, x, 0)), is_whole(m, x));
    LLVMBasicBlockRef others = begin_case(m, unlikely(e, bit_or(e, is_pole, bit_not(e, is_below(m, size, limit)))));
    Val half = times(m, x, 0.5);
    Val from_even = minus(m, half, nearest_whole(m, half));
    Val result = pick(m, is_below(m, x, 0), with_sign_of(m, 0, from_even), plus(m, x, INFINITY));
    Val at_pole = pick(m, is_same(m, x, 0), with_sign_of(m, INFINITY, x), NAN);
    end_case(m, others, pick(m, is_pole, at_pole, result));

    // A long product could overflow where the result does not.
    double shrinking = m->is_double ? 0x1p-120 : 0x1p-60;
    Val is_long = is_above(m, size, 20);
    Val scale = pick(m, is_long, shrinking, 1);
    Val unscale = pick(m, is_long, 1 / shrinking, 1);
    Recurrence r = recur(m, x, scale);
    Val reciprocal_gamma = plus(m, r.excess, 1);
    Val whole_divisor = fused(m, r.product, r.excess, r.product);
    Val dividend = pick(m, r.rises, r.product, scale);
    Val ratio = over(m, dividend, pick(m, r.rises, reciprocal_gamma, whole_divisor));
    return times(m, ratio, pick(m, r.rises, unscale, 1));
}

// --- lgamma

// (x - 1/2) (log x - 1) + (log(2 pi) - 1) / 2 + 1 / (12 x) - ..., from 8 on.
static Val stirling(const Math *m, Val x) {
    Precise logarithm = precise_log(m, x);
    Val inverse = reciprocal(m, at_most(m, x, 0x1p60));
    Val series = polynomial(m, &STIRLING_SERIES, times(m, inverse, inverse));
    Val sum = fused(m, series, inverse, (log(2 * M_PI) - 1) / 2);
    Val factor = minus(m, x, 0.5);
    sum = fused(m, factor, logarithm.low, sum);
    return fused(m, factor, minus(m, logarithm.high, 1), sum);
}

// log |pi / (x sin(pi x))|, where pi f / sin(pi f) is gamma(1 + f) gamma(1 - f).
static Val log_of_reflection(const Math *m, Val x) {
    Val f = minus(m, x, nearest_whole(m, x));
    Val product = magnitude(m, times(m, x, f));
    product = fused(m, product, excess_of_reciprocal_gamma(m, f), product);
    product = fused(m, product, excess_of_reciprocal_gamma(m, negated(m, f)), product);
    return negated(m, math_call(m, IR_LOG, product, NULL));
}

static Val lgamma_far_from_zero(const Math *m, Val x) {
    Emitter *e = m->e;
    Val is_pole = bit_and(e, is_below(m, x, 0), is_whole(m, x));
    LLVMBasicBlockRef others = begin_case(m, bit_or(e, is_pole, bit_not(e, is_finite(m, x))));
    end_case(m, others, plus(m, magnitude(m, x), INFINITY));
    Val of_size = stirling(m, magnitude(m, x));
    others = begin_case(m, is_below(m, x, 0));
    end_case(m, others, minus(m, log_of_reflection(m, x), of_size));
    return of_size;
}

// Around the zero at 2 the logarithms would cancel. Around those below -2 they do, and the error is absolute.
Val math_lgamma(const Math *m, Val x) {
    Emitter *e = m->e;
    LLVMBasicBlockRef others = begin_case(m, bit_not(e, bit_and(e, is_above(m, x, -30), is_below(m, x, 8))));
    end_case(m, others, lgamma_far_from_zero(m, x));
    others = begin_case(m, bit_and(e, bit_not(e, is_below(m, x, 1.5)), is_below(m, x, 3)));
    Val offset = minus(m, x, 2);
    end_case(m, others, times(m, polynomial(m, &LGAMMA_SERIES, offset), offset));
    Recurrence r = recur(m, x, real(m, 1));
    Val of_product = math_call(m, IR_LOG, magnitude(m, r.product), NULL);
    Val of_reciprocal = math_call(m, IR_LOG1P, r.excess, NULL);
    return minus(m, pick(m, r.rises, of_product, negated(m, of_product)), of_reciprocal);
}
