// The bodies of the math functions. Each gets its operands, and gives the result for all that no case has returned.
// Errors are measured by tools/bench/math_errors.py, and special values are those of C's Annex F.
#pragma once

#include "codegen/math/reals.h"

typedef Val Unary(const Math *m, Val x);
typedef Val Binary(const Math *m, Val x, Val y);

// One of the two.
typedef struct {
    Unary *unary;
    Binary *binary;
} Body;

// --- library.c

// Calls another function of the library. `y` is NULL if it has one operand.
Val math_call(const Math *m, Op op, Val x, Val y);
// Calls a body that is seldom needed, and so is kept out of line.
Val call_rare(const Math *m, const char *name, Body body, LLVMTypeRef result, Val x, Val y);

// --- exponentials.c

Unary math_exp, math_exp2, math_expm1, math_sinh, math_cosh, math_tanh, math_fast_exp;

// e^x as 2^exponent e^rest, where |rest| <= ln 2 / 2.
typedef struct {
    Val exponent;
    Val rest;
} Exponential;

// The low part may be NULL.
Exponential reduce_exponential(const Math *m, Precise x);
// Of such a rest, within 1 ulp.
Val exp_of_rest(const Math *m, Val rest);
Val expm1_of_rest(const Math *m, Val rest);
// If so, e^x is e^rest with the exponent added to its own.
Val has_normal_exp(const Math *m, Val x);
// e^x for any x, from its e^rest and its exponent, which are ignored where it is 0 or infinite.
Val extreme_exp(const Math *m, Val x, Val fraction, Val exponent);
// x 2^exponent, for an x near 1 and an exponent of up to twice the greatest.
Val scale_in_halves(const Math *m, Val x, Val exponent);

// --- logarithms.c

Unary math_log, math_log2, math_log10, math_log1p, math_asinh, math_acosh, math_atanh;
Unary math_fast_log, math_fast_log2, math_fast_log10;

// Of a positive, finite number, with some 10 digits more than its type has.
Precise precise_log(const Math *m, Val x);

// --- powers.c

Unary math_rsqrt, math_cbrt;
Binary math_pow, math_hypot, math_ldexp, math_fmod;

// --- trigonometry.c

Unary math_sin, math_cos, math_tan, math_fast_sin, math_fast_cos, math_fast_tan;
Unary math_sin_and_cos; // as an array of two

// --- arcs.c

Unary math_asin, math_acos, math_atan;
Binary math_atan2;

// --- error_functions.c

Unary math_erf, math_erfc;

// --- gamma.c

Unary math_tgamma, math_lgamma;
