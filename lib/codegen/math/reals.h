// The words in which math functions are written, once for both widths. An operand is a Val, or a number of C.
#pragma once

#include "codegen/emit.h"
#include "codegen/math/constants.h"

// Of the function in hand.
typedef struct {
    Emitter *e;
    Scalar type;
    bool is_double;
    int digits;
    int bias;           // of the exponent
    int exponent_shift; // where that starts in the high word
} Math;

// A number of twice the digits, as a sum.
typedef struct {
    Val high;
    Val low;
} Precise;

Val real_constant(const Math *m, double value);
Val real_itself(const Math *m, Val value);
#define real(m, x) _Generic((x), Val: real_itself, default: real_constant)(m, x)
// A constant whose high part leaves `spare_digits` zeros, and whose low part has the same sign.
Precise precise_constant(const Math *m, Digits value, int spare_digits);

// --- Arithmetic

Val real_binary(const Math *m, LLVMOpcode opcode, Val a, Val b);
Val real_intrinsic(const Math *m, const char *name, Val *operands, int count);
#define plus(m, a, b) real_binary(m, LLVMFAdd, real(m, a), real(m, b))
#define minus(m, a, b) real_binary(m, LLVMFSub, real(m, a), real(m, b))
#define times(m, a, b) real_binary(m, LLVMFMul, real(m, a), real(m, b))
#define over(m, a, b) real_binary(m, LLVMFDiv, real(m, a), real(m, b))
#define fused(m, a, b, c) real_intrinsic(m, "llvm.fma", (Val[]){real(m, a), real(m, b), real(m, c)}, 3)
#define with_sign_of(m, a, b) real_intrinsic(m, "llvm.copysign", (Val[]){real(m, a), b}, 2)
Val negated(const Math *m, Val x);
Val magnitude(const Math *m, Val x);
Val truncated(const Math *m, Val x);
// Both keep a NaN.
Val at_most(const Math *m, Val x, double bound);
Val at_least(const Math *m, Val x, double bound);

Precise exact_product(const Math *m, Val a, Val b);
// `larger` is zero, or has at least the exponent of `smaller`.
Precise exact_sum(const Math *m, Val larger, Val smaller);

Val polynomial(const Math *m, const Polynomial *p, Val x);
// x + x^3 p(x^2), with the sign of a zero lost.
Val odd_series(const Math *m, const Polynomial *p, Val x);

// --- Conditions. NaN fails the comparisons.

Val real_comparison(const Math *m, LLVMRealPredicate relation, Val a, Val b);
#define is_below(m, a, b) real_comparison(m, LLVMRealOLT, real(m, a), real(m, b))
#define is_above(m, a, b) real_comparison(m, LLVMRealOGT, real(m, a), real(m, b))
#define is_same(m, a, b) real_comparison(m, LLVMRealOEQ, real(m, a), real(m, b))
#define pick(m, condition, a, b) choose((m)->e, condition, real(m, a), real(m, b))
Val is_nan(const Math *m, Val x);
Val is_finite(const Math *m, Val x);
Val is_whole(const Math *m, Val x);
Val has_sign_bit(const Math *m, Val x);

// The code between these two runs if the condition holds, and then the function returns the result.
LLVMBasicBlockRef begin_case(const Math *m, Val condition);
void end_case(const Math *m, LLVMBasicBlockRef others, Val result);

// --- Bits. Words and exponents are i32.

// The one with the sign and the exponent.
Val high_word(const Math *m, Val x);
Val with_high_word(const Math *m, Val x, Val word);
// These two need a normal result.
Val power_of_two(const Math *m, Val exponent);
Val add_to_exponent(const Math *m, Val x, Val exponent);
Val integer_as_real(const Math *m, Val integer);

typedef struct {
    Val real;
    Val integer; // modulo 2^22
} Rounded;

// The whole number nearest to x factor, which has to be below 2^(digits - 2).
Rounded round_product(const Math *m, Val x, double factor);

typedef struct {
    Val exponent;
    Val fraction; // between the square roots of 1/2 and of 2
} Split;

// Both are for positive, finite numbers.
Split split_normal(const Math *m, Val x);
Split split(const Math *m, Val x);

// Constants in device memory, as one array of the module.
Val constant_table(const Math *m, const char *name, Val *entries, int count);
