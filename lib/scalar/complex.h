// Complex arithmetic, written out in operations on the parts. Zeros keep their signs, and infinities and NaN come out
// as in NumPy.
#pragma once

#include "scalar/ir.h"

// Both are f32, or both f64.
typedef struct {
    Inst *real, *imaginary;
} Complex;

Complex complex_constant(Builder *b, Scalar part, double real, double imaginary);
Complex complex_of_real(Builder *b, Inst *real);
Complex complex_cast(Builder *b, Scalar part, Complex z);
Complex complex_select(Builder *b, Inst *condition, Complex yes, Complex no);

// From a value of the type C64 or C128, and to one.
Complex complex_split(Builder *b, Inst *pair);
Inst *complex_pair(Builder *b, Complex z);

Complex complex_negate(Builder *b, Complex z);
Complex complex_conjugate(Builder *b, Complex z);
Complex complex_add(Builder *b, Complex z, Complex w);
Complex complex_subtract(Builder *b, Complex z, Complex w);
// No multiply and add are fused, so the product commutes, and that of a number and its conjugate is real.
Complex complex_multiply(Builder *b, Complex z, Complex w);
Complex complex_divide(Builder *b, Complex z, Complex w);

Inst *complex_equal(Builder *b, Complex z, Complex w);
Inst *complex_is_nan(Builder *b, Complex z);
Inst *complex_is_infinite(Builder *b, Complex z);
Inst *complex_is_finite(Builder *b, Complex z);
Inst *complex_abs2(Builder *b, Complex z);

// complex_functions.c
Inst *complex_abs(Builder *b, Complex z);
Inst *complex_arg(Builder *b, Complex z);
Complex complex_sqrt(Builder *b, Complex z);
Complex complex_exp(Builder *b, Complex z);
Complex complex_log(Builder *b, Complex z);
Complex complex_sin(Builder *b, Complex z);
Complex complex_cos(Builder *b, Complex z);

// complex_powers.c
Complex complex_power(Builder *b, Complex z, Complex exponent);
// The exponent is an i64.
Complex complex_whole_power(Builder *b, Complex z, Inst *exponent);
