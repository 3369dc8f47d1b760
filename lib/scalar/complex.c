#include "scalar/complex.h"

#include "scalar/float_terms.h"

#include <float.h>

Complex complex_constant(Builder *b, Scalar part, double real, double imaginary) {
    return (Complex){ir_float(b, part, real), ir_float(b, part, imaginary)};
}

Complex complex_of_real(Builder *b, Inst *real) {
    return (Complex){real, like(b, real, 0)};
}

Complex complex_cast(Builder *b, Scalar part, Complex z) {
    return (Complex){ir_cast(b, part, z.real), ir_cast(b, part, z.imaginary)};
}

Complex complex_select(Builder *b, Inst *condition, Complex yes, Complex no) {
    return (Complex){ir_select(b, condition, yes.real, no.real), ir_select(b, condition, yes.imaginary, no.imaginary)};
}

static Inst *part_of(Builder *b, Op which, Inst *pair) {
    return ir_make(b, (Model){.op = which, .type = scalar_part(pair->type), .arg_count = 1, .args = &pair});
}

Complex complex_split(Builder *b, Inst *pair) {
    Inst *real = part_of(b, IR_REAL, pair);
    return (Complex){real, part_of(b, IR_IMAGINARY, pair)};
}

Inst *complex_pair(Builder *b, Complex z) {
    Inst *parts[] = {z.real, z.imaginary};
    return ir_make(b, (Model){.op = IR_PAIR, .type = scalar_complex(z.real->type), .arg_count = 2, .args = parts});
}

// --- Arithmetic

Complex complex_negate(Builder *b, Complex z) {
    return (Complex){ir_unary(b, IR_NEG, z.real), ir_unary(b, IR_NEG, z.imaginary)};
}

Complex complex_conjugate(Builder *b, Complex z) {
    return (Complex){z.real, ir_unary(b, IR_NEG, z.imaginary)};
}

Complex complex_add(Builder *b, Complex z, Complex w) {
    return (Complex){plus(b, z.real, w.real), plus(b, z.imaginary, w.imaginary)};
}

Complex complex_subtract(Builder *b, Complex z, Complex w) {
    return (Complex){minus(b, z.real, w.real), minus(b, z.imaginary, w.imaginary)};
}

Complex complex_multiply(Builder *b, Complex z, Complex w) {
    Inst *reals = times(b, z.real, w.real);
    Inst *real = minus(b, reals, times(b, z.imaginary, w.imaginary));
    Inst *mixed = times(b, z.real, w.imaginary);
    return (Complex){real, plus(b, mixed, times(b, z.imaginary, w.real))};
}

static Complex scaled(Builder *b, Complex z, Inst *factor) {
    return (Complex){times(b, z.real, factor), times(b, z.imaginary, factor)};
}

// The divisor is c + ci * ratio, with a ratio of at most 1. Smith's method divides both numbers by c before it
// multiplies them by the divisor's conjugate, so it squares nothing.
static Complex smith_quotient(Builder *b, Complex z, Complex w, Inst *ratio, Inst *is_zero) {
    Inst *zero = like(b, ratio, 0);
    Inst *denominator = ir_select(b, is_zero, zero, plus(b, w.real, times(b, w.imaginary, ratio)));
    Complex sums = {plus(b, z.real, times(b, z.imaginary, ratio)), minus(b, z.imaginary, times(b, z.real, ratio))};
    Complex numerator = complex_select(b, is_zero, z, sums);
    return (Complex){over(b, numerator.real, denominator), over(b, numerator.imaginary, denominator)};
}

// Multiplies by -i.
static Complex turned(Builder *b, Complex z) {
    return (Complex){z.imaginary, ir_unary(b, IR_NEG, z.real)};
}

Complex complex_divide(Builder *b, Complex z, Complex w) {
    if (ir_is_const(w.imaginary) && w.imaginary->value.f == 0)
        return smith_quotient(b, z, w, over(b, w.imaginary, w.real), equals(b, w.real, 0));

    Inst *real_size = magnitude(b, w.real);
    Inst *is_steep = ir_binary(b, IR_LT, real_size, magnitude(b, w.imaginary));
    z = complex_select(b, is_steep, turned(b, z), z);
    w = complex_select(b, is_steep, turned(b, w), w);
    Inst *ratio = over(b, w.imaginary, w.real);
    Inst *is_zero = complex_equal(b, w, complex_constant(b, ratio->type, 0, 0));

    // A sum of two parts may still overflow, unless all are halved.
    double limit = (ratio->type == F32 ? FLT_MAX : DBL_MAX) / 2;
    Inst *is_huge = is_above(b, magnitude(b, w.real), limit);
    is_huge = either(b, is_huge, is_above(b, magnitude(b, z.real), limit));
    is_huge = either(b, is_huge, is_above(b, magnitude(b, z.imaginary), limit));
    Inst *may_halve = both(b, is_huge, is_above(b, magnitude(b, w.real), 0.5));
    Inst *factor = one_of(b, ratio, may_halve, 0.5, 1);
    z = scaled(b, z, factor);
    return smith_quotient(b, z, scaled(b, w, factor), ratio, is_zero);
}

// --- Questions

Inst *complex_equal(Builder *b, Complex z, Complex w) {
    Inst *same_real = ir_binary(b, IR_EQ, z.real, w.real);
    return both(b, same_real, ir_binary(b, IR_EQ, z.imaginary, w.imaginary));
}

Inst *complex_is_nan(Builder *b, Complex z) {
    return ir_unary(b, IR_NOT, complex_equal(b, z, z));
}

Inst *complex_is_infinite(Builder *b, Complex z) {
    Inst *real_is = equals(b, magnitude(b, z.real), INFINITY);
    return either(b, real_is, equals(b, magnitude(b, z.imaginary), INFINITY));
}

Inst *complex_is_finite(Builder *b, Complex z) {
    Inst *real_is = is_finite(b, z.real);
    return both(b, real_is, is_finite(b, z.imaginary));
}

Inst *complex_abs2(Builder *b, Complex z) {
    Inst *square = times(b, z.real, z.real);
    return plus(b, square, times(b, z.imaginary, z.imaginary));
}
