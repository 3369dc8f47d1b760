// A whole power is made by squaring and multiplying, and so is exact wherever the parts fit. Any other is
// exp(w * log(z)).
#include "scalar/complex.h"

#include "scalar/float_terms.h"
#include "scalar/nans.h"

// Below this NumPy multiplies too. From here on, a product that has overflowed gives way to the logarithm.
enum { LONG_POWER = 100 };

static const double LARGEST_WHOLE_POWER = 0x1p62;

static void jump_with(Builder *b, Inst *scope, Complex z) {
    ir_jump(b, scope, (Inst *[]){z.real, z.imaginary}, 2);
}

static Complex close_scope(Builder *b, Inst *scope, Complex last) {
    jump_with(b, scope, last);
    ir_close(b, scope);
    return (Complex){scope->phis.items[0], scope->phis.items[1]};
}

static Complex one_like(Builder *b, Complex z) {
    return complex_constant(b, z.real->type, 1, 0);
}

static Inst *is_origin(Builder *b, Complex z) {
    return complex_equal(b, z, complex_constant(b, z.real->type, 0, 0));
}

// These two multiply in the same order, and never by the 1 that would turn an infinity into NaN.
static Complex constant_power(Builder *b, Complex square, uint64_t count) {
    if (!count) return one_like(b, square);
    for (; count % 2 == 0; count /= 2) square = complex_multiply(b, square, square);
    Complex product = square;
    for (count /= 2; count; count /= 2) {
        square = complex_multiply(b, square, square);
        if (count % 2) product = complex_multiply(b, product, square);
    }
    return product;
}

static Complex computed_power(Builder *b, Complex z, Inst *count) {
    Inst *zero = ir_int(b, U64, 0);
    Inst *one = ir_int(b, U64, 1);
    Complex unit = one_like(b, z);
    Inst *firsts[] = {unit.real, unit.imaginary, z.real, z.imaginary, count, ir_bool(b, false)};
    Inst *scope = ir_open_scope(b);
    Inst *loop = ir_open_loop(b, (InstVec){firsts, COUNT_OF(firsts), COUNT_OF(firsts)});
    Inst *const *phis = loop->phis.items;
    Complex product = {phis[0], phis[1]};
    Complex square = {phis[2], phis[3]};
    Inst *bits = phis[4];
    Inst *has_factor = phis[5];

    Inst *done = ir_open_if(b, ir_binary(b, IR_EQ, bits, zero));
    jump_with(b, scope, product);
    ir_close(b, done);
    Inst *is_odd = ir_binary(b, IR_EQ, ir_binary(b, IR_AND, bits, one), one);
    Complex grown = complex_select(b, has_factor, complex_multiply(b, product, square), square);
    product = complex_select(b, is_odd, grown, product);
    square = complex_multiply(b, square, square);
    Inst *nexts[] = {product.real,
                     product.imaginary,
                     square.real,
                     square.imaginary,
                     ir_binary(b, IR_SHR, bits, one),
                     either(b, has_factor, is_odd)};
    ir_jump(b, loop, nexts, COUNT_OF(nexts));
    ir_close(b, loop);
    ir_close(b, scope);
    return (Complex){scope->phis.items[0], scope->phis.items[1]};
}

static Complex multiplied_power(Builder *b, Complex z, Inst *exponent) {
    Inst *count = ir_cast(b, U64, ir_unary(b, IR_ABS, exponent));
    Complex product = ir_is_const(count) ? constant_power(b, z, count->value.u) : computed_power(b, z, count);
    if (exponent->range.low >= 0) return product;
    Inst *is_negative = ir_binary(b, IR_LT, exponent, ir_int(b, I64, 0));
    Complex inverse = complex_divide(b, one_like(b, z), product);
    Inst *nan = ir_made_nan(b, z.real->type);
    inverse = complex_select(b, is_origin(b, z), (Complex){nan, nan}, inverse);
    return complex_select(b, is_negative, inverse, product);
}

static Complex logarithmic_power(Builder *b, Complex z, Complex exponent) {
    Complex power = complex_exp(b, complex_multiply(b, exponent, complex_log(b, z)));
    Inst *of_zero =
        ir_select(b, is_above(b, exponent.real, 0), ir_float(b, z.real->type, 0), ir_made_nan(b, z.real->type));
    return complex_select(b, is_origin(b, z), (Complex){of_zero, of_zero}, power);
}

// Leaves the scope with the product, unless that is long and has failed.
static void try_multiplying(Builder *b, Inst *scope, Complex z, Inst *exponent) {
    Complex product = multiplied_power(b, z, exponent);
    Inst *is_short = ir_binary(b, IR_LT, ir_unary(b, IR_ABS, exponent), ir_int(b, I64, LONG_POWER));
    Inst *test = ir_open_if(b, either(b, is_short, complex_is_finite(b, product)));
    jump_with(b, scope, product);
    ir_close(b, test);
}

Complex complex_whole_power(Builder *b, Complex z, Inst *exponent) {
    if (ir_within(exponent, 1 - LONG_POWER, LONG_POWER - 1)) return multiplied_power(b, z, exponent);
    Inst *scope = ir_open_scope(b);
    try_multiplying(b, scope, z, exponent);
    return close_scope(b, scope, logarithmic_power(b, z, complex_of_real(b, ir_cast(b, z.real->type, exponent))));
}

static Inst *is_whole(Builder *b, Complex z) {
    Complex rounded = complex_of_real(b, ir_unary(b, IR_RINT, z.real));
    Inst *fits = is_under(b, magnitude(b, z.real), LARGEST_WHOLE_POWER);
    return both(b, fits, complex_equal(b, z, rounded));
}

Complex complex_power(Builder *b, Complex z, Complex exponent) {
    Inst *whole = is_whole(b, exponent);
    if (ir_is_int(whole, true)) return complex_whole_power(b, z, ir_cast(b, I64, exponent.real));
    if (ir_is_int(complex_equal(b, exponent, complex_constant(b, z.real->type, 0.5, 0)), true))
        return complex_sqrt(b, z);
    if (ir_is_int(whole, false)) return logarithmic_power(b, z, exponent);

    Inst *scope = ir_open_scope(b);
    Conditional when = ir_open_when(b, whole);
    try_multiplying(b, scope, z, ir_cast(b, I64, exponent.real));
    ir_close_when(b, when);
    return close_scope(b, scope, logarithmic_power(b, z, exponent));
}
