// Inverse trigonometric functions: an odd polynomial near zero, and the same about another quarter turn.
#include "codegen/math/estimates.h"
#include "codegen/math/functions.h"

#include <math.h>

// quarters pi / 2 + angle
static Val after_quarters(const Math *m, Val quarters, Val angle) {
    Precise half_pi = precise_constant(m, HALF_PI, 0);
    Val rest = fused(m, quarters, half_pi.low, angle);
    return fused(m, quarters, half_pi.high, rest);
}

// Of |x| up to 1/2, its arc sine. Beyond that, its arc cosine, which is 2 asin(sqrt((1 - |x|) / 2)).
static Val smaller_arc(const Math *m, Val x, Val is_far) {
    Val size = magnitude(m, x);
    Val of_half = square_root(m, fused(m, size, -0.5, 0.5));
    Val arc = odd_series(m, &ASIN_SERIES, pick(m, is_far, of_half, size));
    return pick(m, is_far, plus(m, arc, arc), arc);
}

Val math_asin(const Math *m, Val x) {
    Val is_far = is_above(m, magnitude(m, x), 0.5);
    Val arc = smaller_arc(m, x, is_far);
    Val complement = after_quarters(m, real(m, 1), negated(m, arc));
    return with_sign_of(m, pick(m, is_far, complement, arc), x);
}

Val math_acos(const Math *m, Val x) {
    Val is_far = is_above(m, magnitude(m, x), 0.5);
    Val arc = with_sign_of(m, smaller_arc(m, x, is_far), x);
    Val nearest_end = pick(m, is_below(m, x, 0), 2, 0);
    Val quarters = pick(m, is_far, nearest_end, 1);
    return after_quarters(m, quarters, pick(m, is_far, arc, negated(m, arc)));
}

Val math_atan(const Math *m, Val x) {
    Val size = magnitude(m, x);
    Val is_steep = is_above(m, size, 1);
    Val inverse = reciprocal(m, m->is_double ? at_most(m, size, 0x1p60) : size);
    Val arc = odd_series(m, &ATAN_SERIES, pick(m, is_steep, inverse, size));
    Val complement = after_quarters(m, real(m, 1), negated(m, arc));
    return with_sign_of(m, pick(m, is_steep, complement, arc), x);
}

Val math_atan2(const Math *m, Val y, Val x) {
    Val rise = magnitude(m, y);
    Val run = magnitude(m, x);
    Val is_steep = is_above(m, rise, run);
    Val smaller = pick(m, is_steep, run, rise);
    Val larger = pick(m, is_steep, rise, run);
    Val ratio = over(m, smaller, larger);
    Val if_equal = pick(m, is_same(m, run, 0), 0, 1); // two zeros and two infinities have no quotient
    Val arc = odd_series(m, &ATAN_SERIES, pick(m, is_same(m, rise, run), if_equal, ratio));

    Val is_leftward = has_sign_bit(m, x);
    Val nearest_end = pick(m, is_leftward, 2, 0);
    Val quarters = pick(m, is_steep, 1, nearest_end);
    Val goes_back = LLVMBuildXor(m->e->builder, is_steep, is_leftward, "");
    return with_sign_of(m, after_quarters(m, quarters, pick(m, goes_back, negated(m, arc), arc)), y);
}
