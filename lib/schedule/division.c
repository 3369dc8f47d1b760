// For words of w bits and a divisor d, let s = ceil(log2 d) and m = floor(2^w (2^s - d) / d) + 1. Then the quotient of
// any unsigned n is (mul_high(n, m) + n) >> s (Granlund and Montgomery, 1994). Signed numbers are brought to that by
// masks, which the builder folds away wherever ranges show a sign.
#include "schedule/division.h"

#include "scalar/passes.h"
#include "support/basics.h"

#include <float.h>
#include <math.h>

bool is_power_of_two(const Inst *real) {
    return ir_is_const(real) && frexp(fabs(real->value.f), &(int){0}) == 0.5;
}

bool divides_by_uniform(const Inst *inst) {
    if (inst->op != IR_DIV && inst->op != IR_MOD && inst->op != IR_REM) return false;
    const Inst *divisor = inst->args[1];
    if (inst->uniform || !divisor->uniform) return false;
    if (scalar_is_float(inst->type)) return inst->op != IR_DIV || !(has_reciprocal(inst) || is_power_of_two(divisor));
    return !ir_is_const(divisor) && scalar_bits(inst->type) >= 32; // the emitter has its own ways with constants
}

static void note_subscript(void *wrapped, Inst *test) {
    if (test->op != IR_WITHIN) return;
    const Inst *value = test->args[0];
    while (value->op == IR_CHECK || value->op == IR_CAST) value = value->args[value->op == IR_CHECK];
    if (value->op == IR_MOD && ir_fits(value->args[0], I64)) ((bool *)wrapped)[value->id] = true;
}

bool *find_wrapped_subscripts(Arena *arena, const Function *function) {
    bool *wrapped = NEW_ARRAY(arena, bool, function->inst_count);
    ir_walk(function, note_subscript, wrapped);
    return wrapped;
}

// --- Integers

// The sum in the formula has w + 1 bits, unless both numbers are at most 2^(w - 1), as magnitudes are.
static Inst *unsigned_quotient(Builder *b, Inst *n, Inst *d, bool of_magnitudes) {
    Scalar word = n->type;
    Inst *one = ir_int(b, word, 1);
    Inst *width = ir_int(b, word, scalar_bits(word));
    Inst *shift = ir_binary(b, IR_SUB, width, ir_unary(b, IR_LEADING_ZEROS, ir_binary(b, IR_SUB, d, one)));
    Inst *power = ir_select(b, ir_binary(b, IR_LT, shift, width), ir_binary(b, IR_SHL, one, shift), ir_int(b, word, 0));
    Inst *multiplier = ir_binary(b, IR_ADD, ir_binary(b, IR_DIV_HIGH, ir_binary(b, IR_SUB, power, d), d), one);
    Inst *high = ir_binary(b, IR_MUL_HIGH, n, multiplier);
    if (of_magnitudes) {
        Inst *count = ir_binary(b, IR_AND, shift, ir_binary(b, IR_SUB, width, one));
        return ir_binary(b, IR_SHR, ir_binary(b, IR_ADD, high, n), count);
    }
    Inst *first_shift = ir_binary(b, IR_MIN, shift, one);
    Inst *mean = ir_binary(b, IR_ADD, high, ir_binary(b, IR_SHR, ir_binary(b, IR_SUB, n, high), first_shift));
    return ir_binary(b, IR_SHR, mean, ir_binary(b, IR_SUB, shift, first_shift));
}

// All ones if the value is negative, and otherwise 0.
static Inst *sign_mask(Builder *b, Inst *value) {
    if (!scalar_is_signed(value->type)) return ir_int(b, value->type, 0);
    return ir_binary(b, IR_SHR, value, ir_int(b, value->type, scalar_bits(value->type) - 1));
}

static Inst *negate_where(Builder *b, Inst *mask, Inst *value) {
    return ir_binary(b, IR_SUB, ir_binary(b, IR_XOR, value, mask), mask);
}

// The quotient of a magnitude, which is held in a signed type, and the divisor's. A divisor that is too large for that
// type gives 0, as the largest that is not does.
static Inst *quotient_of_magnitudes(Builder *b, Inst *magnitude, Inst *divisor) {
    Scalar word = scalar_unsigned(magnitude->type);
    Inst *size = ir_cast(b, scalar_unsigned(divisor->type), negate_where(b, sign_mask(b, divisor), divisor));
    if (word == U32) size = ir_binary(b, IR_MIN, size, ir_int(b, size->type, INT64_C(1) << 31));
    Inst *quotient = unsigned_quotient(b, ir_cast(b, word, magnitude), ir_cast(b, word, size), true);
    return ir_cast(b, magnitude->type, quotient);
}

static Inst *truncated_quotient(Builder *b, Inst *n, Inst *divisor) {
    Inst *is_negative = sign_mask(b, n);
    Inst *signs_differ = ir_binary(b, IR_XOR, is_negative, ir_cast(b, n->type, sign_mask(b, divisor)));
    return negate_where(b, signs_differ, quotient_of_magnitudes(b, negate_where(b, is_negative, n), divisor));
}

// Rounding down, n / d is -n / -d, and for a negative n it is ~(~n / d). The most negative n stays so when it is
// turned, but then stands for a positive number, which the sign of its complement shows.
static Inst *floored_quotient(Builder *b, Inst *n, Inst *divisor) {
    Inst *turns = ir_cast(b, n->type, sign_mask(b, divisor));
    Inst *turned = negate_where(b, turns, n);
    Inst *is_negative = sign_mask(b, ir_binary(b, IR_AND, turned, ir_binary(b, IR_XOR, n, turns)));
    Inst *quotient = quotient_of_magnitudes(b, ir_binary(b, IR_XOR, turned, is_negative), divisor);
    return ir_binary(b, IR_XOR, quotient, is_negative);
}

static Inst *integer_quotient(Builder *b, Op op, Inst *dividend, Inst *divisor) {
    bool is_short = ir_within(dividend, -INT32_MAX, INT32_MAX);
    if (!is_short && !scalar_is_signed(dividend->type)) return unsigned_quotient(b, dividend, divisor, false);
    Inst *n = is_short ? ir_cast(b, I32, dividend) : dividend;
    return (op == IR_REM ? truncated_quotient : floored_quotient)(b, n, divisor);
}

// The arithmetic above hides the range of its result, which lets later operations work in 32 bits.
static Inst *with_range_of(Builder *b, const Inst *division, Inst *value) {
    if (!ir_within(division, INT64_MIN, INT64_MAX - 1)) return ir_cast(b, division->type, value);
    Inst *first = ir_int(b, I64, (int64_t)division->range.low);
    Inst *end = ir_int(b, I64, (int64_t)division->range.high + 1);
    if (division->range.low >= 0) value = ir_cast(b, scalar_unsigned(value->type), value);
    return ir_cast(b, division->type, ir_ternary(b, IR_BOUNDED, ir_cast(b, I64, value), first, end));
}

static Inst *divide_integers(Builder *b, const Inst *division) {
    Inst *dividend = division->args[0];
    Inst *divisor = division->args[1];
    Inst *quotient = integer_quotient(b, division->op, dividend, divisor);
    if (division->op == IR_DIV) return with_range_of(b, division, quotient);
    Scalar type = ir_fits(division, I32) ? I32 : division->type;
    Inst *multiple = ir_binary(b, IR_MUL, ir_cast(b, type, quotient), ir_cast(b, type, divisor));
    return with_range_of(b, division, ir_binary(b, IR_SUB, ir_cast(b, type, dividend), multiple));
}

// --- Remainders of floats
//
// For x >= 0 and d > 0, take a reciprocal that errs upwards by a few units in its last place. While x / d is far below
// 2^digits, the floor q of their product is the true quotient or one more. Then x - q d is less than d in size, and a
// multiple of the last place of d (or x is at least d / 2, or q is 0), so a fused multiply-add gives it exactly.

enum {
    SPARE_DIGITS = 4,       // between the largest quotient and the precision
    FARTHEST_EXPONENT = 100 // of a divisor whose reciprocal is surely a normal number
};

static Inst *power_of_two(Builder *b, Scalar type, int exponent) {
    return ir_float(b, type, ldexp(1, exponent));
}

static int digits_of(Scalar type) {
    return type == F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
}

// Below this, quick_remainder is exact.
static Inst *quick_limit(Builder *b, Inst *d) {
    Scalar type = d->type;
    Inst *is_not_tiny = ir_binary(b, IR_LT, power_of_two(b, type, -FARTHEST_EXPONENT), d);
    Inst *is_not_huge = ir_binary(b, IR_LT, d, power_of_two(b, type, FARTHEST_EXPONENT));
    Inst *limit = ir_binary(b, IR_MUL, d, power_of_two(b, type, digits_of(type) - SPARE_DIGITS));
    return ir_select(b, ir_binary(b, IR_AND, is_not_tiny, is_not_huge), limit, ir_float(b, type, 0));
}

static Inst *quick_remainder(Builder *b, Inst *x, Inst *d) {
    Scalar type = x->type;
    Inst *above_one = ir_float(b, type, 1 + ldexp(4, -digits_of(type)));
    Inst *quotient = ir_unary(b, IR_FLOOR, ir_binary(b, IR_MUL, x, ir_binary(b, IR_DIV, above_one, d)));
    Inst *rest = ir_ternary(b, IR_FMA, quotient, ir_unary(b, IR_NEG, d), x);
    Inst *went_too_far = ir_binary(b, IR_LT, rest, ir_float(b, type, 0));
    return ir_select(b, went_too_far, ir_binary(b, IR_ADD, rest, d), rest);
}

static Inst *truncated_remainder(Builder *b, Inst *dividend, Inst *divisor) {
    Inst *x = ir_unary(b, IR_ABS, dividend);
    Inst *d = ir_unary(b, IR_ABS, divisor);
    Inst *scope = ir_open_scope(b);
    Inst *usual = ir_open_if(b, ir_binary(b, IR_LT, x, quick_limit(b, d)));
    Inst *quick = ir_binary(b, IR_COPYSIGN, quick_remainder(b, x, d), dividend);
    ir_jump(b, scope, &quick, 1);
    ir_close(b, usual);
    Inst *slow = ir_binary(b, IR_REM, dividend, divisor);
    ir_jump(b, scope, &slow, 1);
    ir_close(b, scope);
    return scope->phis.items[0];
}

static Inst *remainder_of_floats(Builder *b, const Inst *division) {
    Inst *divisor = division->args[1];
    Inst *remainder = truncated_remainder(b, division->args[0], divisor);
    if (division->op == IR_REM) return remainder;
    Inst *zero = ir_float(b, division->type, 0);
    Inst *signs_differ = ir_binary(b, IR_XOR, ir_binary(b, IR_LT, remainder, zero), ir_binary(b, IR_LT, divisor, zero));
    Inst *moved = ir_select(b, signs_differ, ir_binary(b, IR_ADD, remainder, divisor), remainder);
    return ir_select(b, ir_binary(b, IR_EQ, remainder, zero), ir_binary(b, IR_COPYSIGN, zero, divisor), moved);
}

// --- Quotients of floats

// The residual of a dividend is exact if it has a float's digits below it, before they underflow.
static Inst *with_reciprocal(Builder *b, const Inst *division) {
    enum { SPARE_BITS = 2 };
    Scalar type = division->type;
    int lowest = (type == F32 ? FLT_MIN_EXP : DBL_MIN_EXP) - 1 + SPARE_BITS;
    Inst *divisor = division->args[1];
    Inst *reciprocal = ir_binary(b, IR_DIV, ir_float(b, type, 1), divisor);
    Inst *least_quotient = power_of_two(b, type, lowest);
    Inst *least_dividend = power_of_two(b, type, lowest + digits_of(type));
    Inst *is_fit = ir_binary(b, IR_LT, least_quotient, reciprocal);
    Inst *args[] = {division->args[0], divisor, ir_select(b, is_fit, reciprocal, ir_float(b, type, NAN)),
                    ir_binary(b, IR_MAX, least_quotient, ir_binary(b, IR_MUL, least_dividend, reciprocal))};
    return ir_make(b, (Model){.op = IR_DIV, .type = type, .arg_count = COUNT_OF(args), .args = args});
}

Inst *divide_by_multiplying(Builder *b, Inst *division) {
    if (!divides_by_uniform(division)) return division;
    if (!scalar_is_float(division->type)) return divide_integers(b, division);
    return (division->op == IR_DIV ? with_reciprocal : remainder_of_floats)(b, division);
}
