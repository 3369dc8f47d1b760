// An angle is n quarter turns and a rest of at most pi / 4, of which polynomials give the sine and the cosine.
//
// For most angles the rest is x - n pi / 2, with pi / 2 in three parts (Cody and Waite). A huge one is a whole number
// times a power of two, and its product with 2 / pi matters only modulo 4. So three words of 2 / pi suffice, from the
// place that the exponent says (Payne and Hanek). They are multiplied in registers, and need no local memory.
#include "codegen/math/estimates.h"
#include "codegen/math/functions.h"

#include <math.h>

typedef struct {
    Val quarters; // modulo 4
    Val rest;
} Angle;

// --- Huge angles. A word here is as wide as the float.

enum { WINDOW_WORDS = 3, PLACES_BEFORE_POINT = 64 };

static LLVMTypeRef words_type(const Math *m, int count) {
    return LLVMIntTypeInContext(m->e->context, (unsigned)(count * scalar_bits(m->type)));
}

static Val table_of_two_over_pi(const Math *m) {
    int width = scalar_bits(m->type);
    int count = m->is_double ? TWO_OVER_PI_WORDS : TWO_OVER_PI_WORDS / 2;
    Val words[TWO_OVER_PI_WORDS];
    for (int i = 0; i < count; i++) {
        int first = i * width;
        uint64_t word = TWO_OVER_PI_BITS[first / 64] << first % 64 >> (64 - width);
        words[i] = LLVMConstInt(words_type(m, 1), word, false);
    }
    return constant_table(m, "two_over_pi", words, count);
}

// Three words of the table as one integer, from bit `first` on.
static Val window_of_two_over_pi(const Math *m, Val first) {
    Emitter *e = m->e;
    int width = scalar_bits(m->type);
    LLVMTypeRef word = words_type(m, 1);
    Val start = element_at(e, word, table_of_two_over_pi(m), quotient(e, first, int32(e, width)));
    Val shift = resize(e, first, word); // which counts modulo the width
    Val window = LLVMConstNull(words_type(m, WINDOW_WORDS));
    Val upper = load(e, word, start);
    for (int i = 1; i <= WINDOW_WORDS; i++) {
        Val lower = load(e, word, element_at(e, word, start, int32(e, i)));
        Val aligned = call_intrinsic(e, "llvm.fshl", word, 1, (Val[]){upper, lower, shift}, 3);
        window = shift_left(e, window, int_like(window, width));
        window = bit_or(e, window, resize(e, aligned, LLVMTypeOf(window)));
        upper = lower;
    }
    return window;
}

// |x| 2 / pi modulo 4, in three words with two bits before the point.
static Val quarters_in_fixed_point(const Math *m, Val x) {
    Emitter *e = m->e;
    Val size = magnitude(m, x);
    Val bits = to_bits(e, size, words_type(m, 1));
    int64_t leading_one = INT64_C(1) << (m->digits - 1);
    Val whole = bit_or(e, bit_and(e, bits, int_like(bits, leading_one - 1)), int_like(bits, leading_one));
    Val biased = shift_right(e, high_word(m, size), int32(e, m->exponent_shift));
    Val exponent = sub(e, biased, int32(e, m->bias + m->digits - 1)); // of the last place
    Val window = window_of_two_over_pi(m, add(e, exponent, int32(e, PLACES_BEFORE_POINT - 2)));
    return mul(e, window, resize(e, whole, LLVMTypeOf(window)));
}

// Some bits of a fraction of three words, from the `first` after the point, as an exact float.
static Val piece_of_fraction(const Math *m, Val fraction, int first, int count) {
    Emitter *e = m->e;
    int after = WINDOW_WORDS * scalar_bits(m->type) - first - count;
    Val word = resize(e, shift_right(e, fraction, int_like(fraction, after)), words_type(m, 1));
    Val piece = bit_and(e, word, int_like(word, (INT64_C(1) << count) - 1));
    return times(m, integer_as_real(m, piece), ldexp(1, -first - count));
}

// No float is so near a multiple of pi / 2 that three pieces would not hold all the digits of the rest.
static Val fraction_of_quarter_turn(const Math *m, Val fraction) {
    Precise half_pi = precise_constant(m, HALF_PI, 0);
    Val sum = real(m, 0);
    for (int i = 2; i >= 0; i--) {
        Val piece = piece_of_fraction(m, fraction, i * m->digits, m->digits);
        sum = fused(m, piece, half_pi.low, sum);
        sum = fused(m, piece, half_pi.high, sum);
    }
    return sum;
}

static LLVMTypeRef angle_type(const Math *m) {
    return LLVMStructTypeInContext(m->e->context, (LLVMTypeRef[]){m->e->i32, value_type(m->e, m->type)}, 2, false);
}

static Val reduce_huge_angle(const Math *m, Val x) {
    Emitter *e = m->e;
    int width = WINDOW_WORDS * scalar_bits(m->type);
    Val fixed = quarters_in_fixed_point(m, x);
    Val fraction = shift_left(e, fixed, int_like(fixed, 2));
    Val rounds_up = LLVMBuildICmp(e->builder, LLVMIntSLT, fraction, int_like(fraction, 0), "");
    Val quarters = resize(e, shift_right(e, fixed, int_like(fixed, width - 2)), e->i32);
    quarters = add(e, quarters, resize(e, rounds_up, e->i32));
    Val rest = fraction_of_quarter_turn(m, choose(e, rounds_up, bit_not(e, fraction), fraction));

    Val is_negative = has_sign_bit(m, x);
    quarters = choose(e, is_negative, LLVMBuildNeg(e->builder, quarters, ""), quarters);
    rest = pick(m, LLVMBuildXor(e->builder, is_negative, rounds_up, ""), negated(m, rest), rest);
    rest = pick(m, is_finite(m, x), rest, NAN);
    Val angle = LLVMBuildInsertValue(e->builder, LLVMGetPoison(angle_type(m)), quarters, 0, "");
    return LLVMBuildInsertValue(e->builder, angle, rest, 1, "");
}

// --- Any angle

static Angle reduce_angle(const Math *m, Val x) {
    Emitter *e = m->e;
    const double *half_pi = m->is_double ? HALF_PI_IN_DOUBLES : HALF_PI_IN_SINGLES;
    Rounded n = round_product(m, x, M_2_PI);
    Val near = x;
    for (int i = 0; i < 3; i++) near = fused(m, n.real, -half_pi[i], near);
    Var quarters = var_new(e, n.integer, "quarters");
    Var rest = var_new(e, near, "rest");
    Val is_huge = is_above(m, magnitude(m, x), m->is_double ? 0x1p40 : 0x1p17);
    Branch huge = begin_if(e, unlikely(e, is_huge), "huge");
    Val angle = call_rare(m, "reduce_huge_angle", (Body){.unary = reduce_huge_angle}, angle_type(m), x, NULL);
    set(e, quarters, LLVMBuildExtractValue(e->builder, angle, 0, ""));
    set(e, rest, LLVMBuildExtractValue(e->builder, angle, 1, ""));
    end_if(e, huge);
    return (Angle){get(e, quarters), get(e, rest)};
}

static Val is_odd(Emitter *e, Val quarters) {
    return is_int(e, bit_and(e, quarters, int32(e, 1)), 1);
}

// Arithmetic in f64 is dear, so there the factors are loaded, and only one polynomial is evaluated.
static Val sine_or_cosine_series(const Math *m, Val is_cosine, Val square) {
    enum { ROW = 8 };
    Emitter *e = m->e;
    if (!m->is_double) {
        Val of_cosine = polynomial(m, &COS_SERIES, square);
        return choose(e, is_cosine, of_cosine, polynomial(m, &SIN_SERIES, square));
    }
    const Factors *rows[] = {&SIN_SERIES.in_double, &COS_SERIES.in_double};
    Val factors[2 * ROW]; // each row from the lowest power up
    for (int i = 0; i < 2 * ROW; i++) {
        int place = rows[i / ROW]->count - 1 - i % ROW;
        factors[i] = real(m, place >= 0 ? rows[i / ROW]->values[place] : 0);
    }
    LLVMTypeRef row_type = LLVMVectorType(LLVMTypeOf(square), ROW);
    Val table = constant_table(m, "sine_and_cosine", factors, 2 * ROW);
    Val row = load(e, row_type, element_at(e, row_type, table, resize(e, is_cosine, e->i32)));
    LLVMSetAlignment(row, 16);
    Val sum = NULL;
    for (int power = COS_SERIES.in_double.count - 1; power >= 0; power--) {
        Val factor = LLVMBuildExtractElement(e->builder, row, int32(e, power), "");
        sum = sum ? fused(m, sum, square, factor) : factor;
    }
    return sum;
}

static Val sine_of(const Math *m, Angle angle) {
    Emitter *e = m->e;
    Val is_cosine = is_odd(e, angle.quarters);
    Val square = times(m, angle.rest, angle.rest);
    Val first = pick(m, is_cosine, 1, angle.rest);
    Val second = fused(m, first, square, 0); // never -0.0, so that its negative multiple keeps the sign of any zero
    Val value = fused(m, sine_or_cosine_series(m, is_cosine, square), second, first);
    Val sign = bit_and(e, shift_left(e, angle.quarters, int32(e, 30)), int32(e, INT32_MIN));
    return with_high_word(m, value, LLVMBuildXor(e->builder, high_word(m, value), sign, ""));
}

Val math_sin(const Math *m, Val x) {
    return sine_of(m, reduce_angle(m, x));
}

Val math_cos(const Math *m, Val x) {
    Angle angle = reduce_angle(m, x);
    angle.quarters = add(m->e, angle.quarters, int32(m->e, 1));
    return sine_of(m, angle);
}

Val math_sin_and_cos(const Math *m, Val x) {
    Emitter *e = m->e;
    Angle angle = reduce_angle(m, x);
    Val both =
        LLVMBuildInsertValue(e->builder, LLVMGetPoison(LLVMArrayType2(LLVMTypeOf(x), 2)), sine_of(m, angle), 0, "");
    angle.quarters = add(e, angle.quarters, int32(e, 1));
    return LLVMBuildInsertValue(e->builder, both, sine_of(m, angle), 1, "");
}

// In odd quarters it is -1 / tan, with a step of Newton's method against the tangent before its last rounding.
Val math_tan(const Math *m, Val x) {
    Angle angle = reduce_angle(m, x);
    Val square = times(m, angle.rest, angle.rest);
    Val excess = times(m, polynomial(m, &TAN_SERIES, square), square);
    Val tangent = fused(m, excess, angle.rest, angle.rest);
    Val first_less_all = minus(m, angle.rest, tangent); // exact
    Val lost = fused(m, excess, angle.rest, first_less_all);
    Val guess = reciprocal(m, negated(m, tangent));
    Val miss = fused(m, guess, tangent, 1);
    miss = fused(m, guess, lost, miss);
    Val inverse = fused(m, miss, guess, guess);
    return pick(m, is_odd(m->e, angle.quarters), inverse, tangent);
}

Val math_fast_sin(const Math *m, Val x) {
    return estimate(m, ESTIMATE_SIN, x);
}

Val math_fast_cos(const Math *m, Val x) {
    return estimate(m, ESTIMATE_COS, x);
}

Val math_fast_tan(const Math *m, Val x) {
    Val sine = estimate(m, ESTIMATE_SIN, x);
    return times(m, sine, reciprocal(m, estimate(m, ESTIMATE_COS, x)));
}
