// The elementary functions of a complex number, with the branch cuts and the special values of C's Annex G. They
// select and never branch, so they vectorise, and none overflows before its result does.
#include "scalar/complex.h"

#include "scalar/float_terms.h"

// A number times a power of four that lets its parts be squared.
typedef struct {
    Inst *is_huge, *is_tiny;
    int exponent; // of two, by which a tiny number was scaled up, or a huge one down
    Complex z;
    Inst *abs;
} Scaled;

static Inst *by_size(Builder *b, const Scaled *s, const Inst *model, double huge, double tiny, double usual) {
    Inst *otherwise = one_of(b, model, s->is_tiny, tiny, usual);
    return ir_select(b, s->is_huge, like(b, model, huge), otherwise);
}

static Scaled scale(Builder *b, Complex z) {
    bool is_single = z.real->type == F32;
    int safe_exponent = is_single ? 40 : 400;
    Inst *real_size = magnitude(b, z.real);
    Inst *size = larger(b, real_size, magnitude(b, z.imaginary));
    Scaled s = {.exponent = is_single ? 90 : 700};
    s.is_huge = is_above(b, size, ldexp(1, safe_exponent));
    s.is_tiny = is_under(b, size, ldexp(1, -safe_exponent));
    Inst *factor = by_size(b, &s, size, ldexp(1, -s.exponent), ldexp(1, s.exponent), 1);
    s.z = (Complex){times(b, z.real, factor), times(b, z.imaginary, factor)};
    Inst *root = ir_unary(b, IR_SQRT, complex_abs2(b, s.z));
    Inst *is_infinite = complex_is_infinite(b, z); // although the other part may be NaN
    s.abs = ir_select(b, is_infinite, like(b, size, INFINITY), root);
    return s;
}

// Undoes the scaling, for a result that goes with the number's size to some power.
static Inst *unscale(Builder *b, const Scaled *s, Inst *result, double power) {
    int exponent = (int)(s->exponent * power);
    return times(b, result, by_size(b, s, result, ldexp(1, exponent), ldexp(1, -exponent), 1));
}

Inst *complex_abs(Builder *b, Complex z) {
    Scaled s = scale(b, z);
    return unscale(b, &s, s.abs, 1);
}

Inst *complex_arg(Builder *b, Complex z) {
    return ir_binary(b, IR_ATAN2, z.imaginary, z.real);
}

// The larger part of the root comes from a sum that cannot cancel, and the smaller from the larger.
Complex complex_sqrt(Builder *b, Complex z) {
    Scaled s = scale(b, z);
    Inst *sum = plus(b, magnitude(b, s.z.real), s.abs);
    Inst *large = unscale(b, &s, ir_unary(b, IR_SQRT, times(b, sum, like(b, sum, 0.5))), 0.5);
    Inst *height = magnitude(b, z.imaginary);
    Inst *small = over(b, height, plus(b, large, large));
    small = ir_select(b, equals(b, large, 0), large, small);

    Inst *is_left = is_under(b, z.real, 0);
    Complex root = complex_select(b, is_left, (Complex){small, large}, (Complex){large, small});
    root = complex_select(b, equals(b, height, INFINITY), (Complex){height, height}, root);
    return (Complex){root.real, ir_binary(b, IR_COPYSIGN, root.imaginary, z.imaginary)};
}

// What rounding took from the square of `x`.
static Inst *error_of_square(Builder *b, Inst *x) {
    return ir_ternary(b, IR_FMA, x, x, ir_unary(b, IR_NEG, times(b, x, x)));
}

// abs2(z) - 1. The 1 is shared between the squares so that, where the terms cancel, both differences are exact.
static Inst *abs2_less_one(Builder *b, Complex z) {
    Complex sizes = {magnitude(b, z.real), magnitude(b, z.imaginary)};
    Inst *is_steep = ir_binary(b, IR_LT, sizes.real, sizes.imaginary);
    Inst *large = ir_select(b, is_steep, sizes.imaginary, sizes.real);
    Inst *small = ir_select(b, is_steep, sizes.real, sizes.imaginary);
    Inst *large_square = times(b, large, large);
    Inst *small_square = times(b, small, small);
    Inst *is_shared = is_under(b, large_square, 0.5);
    Inst *sum = minus(b, large_square, one_of(b, large, is_shared, 0.5, 1));
    sum = plus(b, sum, minus(b, small_square, one_of(b, large, is_shared, 0.5, 0)));
    sum = plus(b, sum, error_of_square(b, large));
    return plus(b, sum, error_of_square(b, small));
}

// Near the unit circle the logarithm is small, and would lose its digits to the rounding of abs(z).
Complex complex_log(Builder *b, Complex z) {
    Scaled s = scale(b, z);
    Inst *plain = ir_unary(b, IR_LOG, s.abs);
    Inst *far = plus(b, plain, by_size(b, &s, plain, s.exponent * M_LN2, -s.exponent * M_LN2, 0));
    Inst *excess = abs2_less_one(b, z);
    Inst *doubled = ir_unary(b, IR_LOG1P, excess);
    Inst *near = times(b, doubled, like(b, doubled, 0.5));
    Inst *is_near = is_under(b, magnitude(b, excess), 0.5);
    return (Complex){ir_select(b, is_near, near, far), complex_arg(b, z)};
}

// Above this, exp overflows, though its product with a sine may not.
static double largest_exponent(const Inst *x) {
    return x->type == F32 ? 88 : 709;
}

// A factor of zero wins over an infinite or an undefined one.
static Inst *zero_or(Builder *b, Inst *factor, Inst *product) {
    return ir_select(b, equals(b, factor, 0), factor, product);
}

// An infinite size at an angle that is not finite is still infinite.
static Inst *infinite_or(Builder *b, Inst *size, Inst *angle, Inst *product) {
    Inst *has_no_angle = ir_unary(b, IR_NOT, is_finite(b, angle));
    Inst *is_lost = both(b, has_no_angle, equals(b, size, INFINITY));
    return ir_select(b, is_lost, size, product);
}

Complex complex_exp(Builder *b, Complex z) {
    Inst *is_large = is_above(b, z.real, largest_exponent(z.real));
    Inst *size = ir_unary(b, IR_EXP, times(b, z.real, one_of(b, z.real, is_large, 0.5, 1)));
    Inst *again = ir_select(b, is_large, size, like(b, size, 1));

    Inst *has_no_angle = ir_unary(b, IR_NOT, is_finite(b, z.imaginary));
    Inst *vanishes = both(b, has_no_angle, equals(b, z.real, -INFINITY));
    Inst *angle = ir_select(b, vanishes, like(b, size, 0), z.imaginary);
    Inst *real = times(b, times(b, size, ir_unary(b, IR_COS, angle)), again);
    Inst *imaginary = times(b, times(b, size, ir_unary(b, IR_SIN, angle)), again);
    return (Complex){infinite_or(b, z.real, angle, real), zero_or(b, angle, imaginary)};
}

// sinh(x) and cosh(x), each as a product with `again`.
typedef struct {
    Inst *sinh, *cosh, *again;
} Hyperbolic;

// With m = exp(|x|) - 1, sinh(|x|) is (m + m / (m + 1)) / 2, which does not cancel.
static Hyperbolic hyperbolic(Builder *b, Inst *x) {
    Inst *size = magnitude(b, x);
    Inst *one = like(b, x, 1);
    Inst *half = like(b, x, 0.5);
    Inst *is_large = is_above(b, size, largest_exponent(x));
    Inst *growth = ir_unary(b, IR_EXPM1, times(b, size, ir_select(b, is_large, half, one)));
    Inst *power = plus(b, growth, one);
    Inst *sinh = ir_select(b, is_large, power, plus(b, growth, over(b, growth, power)));
    Inst *cosh = plus(b, power, over(b, one, power));
    return (Hyperbolic){ir_binary(b, IR_COPYSIGN, times(b, sinh, half), x), times(b, cosh, half),
                        ir_select(b, is_large, power, one)};
}

// `circular`, a sine or a cosine, times one of the hyperbolic functions. A product with zero is a zero.
static Inst *term(Builder *b, Inst *circular, Inst *factor, const Hyperbolic *h) {
    Inst *product = times(b, times(b, circular, factor), h->again);
    Inst *one = like(b, factor, 1);
    Inst *sign = ir_binary(b, IR_COPYSIGN, one, factor);
    product = ir_select(b, equals(b, circular, 0), times(b, circular, sign), product);
    Inst *is_lost = ir_binary(b, IR_NE, circular, circular);
    return ir_select(b, both(b, is_lost, equals(b, factor, 0)), factor, product);
}

Complex complex_sin(Builder *b, Complex z) {
    Hyperbolic h = hyperbolic(b, z.imaginary);
    Inst *real = term(b, ir_unary(b, IR_SIN, z.real), h.cosh, &h);
    Inst *imaginary = term(b, ir_unary(b, IR_COS, z.real), h.sinh, &h);
    return (Complex){real, infinite_or(b, magnitude(b, z.imaginary), z.real, imaginary)};
}

Complex complex_cos(Builder *b, Complex z) {
    Hyperbolic h = hyperbolic(b, z.imaginary);
    Inst *real = term(b, ir_unary(b, IR_COS, z.real), h.cosh, &h);
    Inst *imaginary = term(b, ir_unary(b, IR_SIN, z.real), h.sinh, &h);
    return (Complex){infinite_or(b, magnitude(b, z.imaginary), z.real, real), ir_unary(b, IR_NEG, imaginary)};
}
