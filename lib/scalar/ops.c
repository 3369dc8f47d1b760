#include "scalar/ops.h"

#include "support/basics.h"

#include <math.h>

#define AS_INFO(name, text, properties, cost) [IR_##name] = {text, properties, cost},
const OpInfo OPS[OP_COUNT] = {OPERATIONS(AS_INFO)};

static double reciprocal_root(double x) {
    return 1 / sqrt(x);
}

// Plain lgamma writes a global variable.
static double log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

static double (*const UNARY[OP_COUNT])(double) = {
    [IR_ABS] = fabs,    [IR_SQRT] = sqrt,   [IR_FLOOR] = floor,  [IR_CEIL] = ceil,
    [IR_TRUNC] = trunc, [IR_ROUND] = round, [IR_RINT] = rint,    [IR_RSQRT] = reciprocal_root,
    [IR_CBRT] = cbrt,   [IR_EXP] = exp,     [IR_EXP2] = exp2,    [IR_EXPM1] = expm1,
    [IR_LOG] = log,     [IR_LOG2] = log2,   [IR_LOG10] = log10,  [IR_LOG1P] = log1p,
    [IR_SIN] = sin,     [IR_COS] = cos,     [IR_TAN] = tan,      [IR_ASIN] = asin,
    [IR_ACOS] = acos,   [IR_ATAN] = atan,   [IR_SINH] = sinh,    [IR_COSH] = cosh,
    [IR_TANH] = tanh,   [IR_ASINH] = asinh, [IR_ACOSH] = acosh,  [IR_ATANH] = atanh,
    [IR_ERF] = erf,     [IR_ERFC] = erfc,   [IR_GAMMA] = tgamma, [IR_LGAMMA] = log_gamma,
};

static double floored_modulo(double a, double b) {
    double remainder = fmod(a, b);
    if (remainder == 0) return copysign(0, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static double extreme(double a, double b, bool least) {
    if (isnan(a) || isnan(b)) return NAN;
    bool a_is_less = a == b ? signbit(a) != 0 : a < b;
    return a_is_less == least ? a : b;
}

// Doubles have over twice the digits of floats, so rounding an f32 result twice does no harm, except in fma.
static double evaluate_float(Op op, Scalar type, const Number *x) {
    switch (op) {
    case IR_ADD: return x[0].f + x[1].f;
    case IR_SUB: return x[0].f - x[1].f;
    case IR_MUL: return x[0].f * x[1].f;
    case IR_DIV: return x[0].f / x[1].f;
    case IR_MOD: return floored_modulo(x[0].f, x[1].f);
    case IR_REM: return fmod(x[0].f, x[1].f);
    case IR_NEG: return -x[0].f;
    case IR_MIN: return extreme(x[0].f, x[1].f, true);
    case IR_MAX: return extreme(x[0].f, x[1].f, false);
    case IR_FMA: return type == F32 ? fmaf((float)x[0].f, (float)x[1].f, (float)x[2].f) : fma(x[0].f, x[1].f, x[2].f);
    case IR_COPYSIGN: return copysign(x[0].f, x[1].f);
    case IR_LDEXP: return ldexp(x[0].f, (int)x[1].i);
    case IR_POW: return pow(x[0].f, x[1].f);
    case IR_HYPOT: return hypot(x[0].f, x[1].f);
    case IR_ATAN2: return atan2(x[0].f, x[1].f);
    default: return UNARY[op](x[0].f);
    }
}

__extension__ typedef unsigned __int128 DoubleWord;

static Wide divide(Op op, Wide a, Wide b) {
    if (b == 0) return 0;
    Wide remainder = a % b;
    bool rounded_up = op != IR_REM && remainder != 0 && (remainder < 0) != (b < 0);
    return op == IR_DIV ? a / b - rounded_up : remainder + (rounded_up ? b : 0);
}

static uint64_t evaluate_integer(Op op, Scalar type, const Number *x) {
    unsigned width = (unsigned)scalar_bits(type);
    uint64_t bits = x[0].u & (UINT64_MAX >> (64 - width));
    Wide a = number_wide(type, x[0]);
    switch (op) {
    case IR_BOUNDED: return x[0].u;
    case IR_OFFSET: return x[0].u * x[1].u + x[2].u;
    case IR_ADD: return x[0].u + x[1].u;
    case IR_SUB: return x[0].u - x[1].u;
    case IR_MUL: return x[0].u * x[1].u;
    case IR_MUL_HIGH: return (uint64_t)((DoubleWord)x[0].u * x[1].u >> width);
    case IR_DIV_HIGH: return x[1].u ? (uint64_t)(((DoubleWord)x[0].u << width) / x[1].u) : 0;
    case IR_NEG: return -x[0].u;
    case IR_ABS: return a < 0 ? -x[0].u : x[0].u;
    case IR_MIN: return (uint64_t)MIN(a, number_wide(type, x[1]));
    case IR_MAX: return (uint64_t)MAX(a, number_wide(type, x[1]));
    case IR_AND: return x[0].u & x[1].u;
    case IR_OR: return x[0].u | x[1].u;
    case IR_XOR: return x[0].u ^ x[1].u;
    case IR_NOT: return ~x[0].u;
    case IR_USUAL: return x[0].u;
    case IR_SHL: return x[0].u << (x[1].u % width);
    case IR_SHR: return (uint64_t)(a >> (x[1].u % width));
    case IR_POPCOUNT: return (uint64_t)__builtin_popcountll(bits);
    case IR_LEADING_ZEROS: return bits ? (unsigned)__builtin_clzll(bits) - (64 - width) : width;
    default: return (uint64_t)divide(op, a, number_wide(type, x[1]));
    }
}

static bool compare(Op op, Scalar type, Number a, Number b) {
    bool equal = scalar_is_float(type) ? a.f == b.f : a.u == b.u;
    bool less = scalar_is_float(type) ? a.f < b.f : number_wide(type, a) < number_wide(type, b);
    switch (op) {
    case IR_EQ: return equal;
    case IR_NE: return !equal;
    case IR_LT: return less;
    case IR_LE: return less || equal;
    default: return less && number_wide(type, a) >= 0;
    }
}

Number op_evaluate(Op op, Scalar type, Scalar from, const Number *operands) {
    if (op == IR_SELECT) return operands[operands[0].u ? 1 : 2];
    if (op == IR_CAST) return number_cast(type, from, operands[0]);
    if (op == IR_BITCAST) {
        uint64_t bits = 0;
        number_store(from, operands[0], &bits);
        return number_load(type, &bits);
    }
    if (op_compares(op)) return (Number){.u = compare(op, from, operands[0], operands[1])};
    if (scalar_is_float(type)) return number_fit(type, (Number){.f = evaluate_float(op, type, operands)});
    return number_fit(type, (Number){.u = evaluate_integer(op, type, operands)});
}
