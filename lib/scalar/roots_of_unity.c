// The nearest quarter turn is taken off in integers, so no digit of the angle is lost however large the whole is. What
// is left lies within an eighth of a turn, where Taylor's series need few terms.
#include "scalar/roots_of_unity.h"

#include <math.h>

enum { SINGLE_DEGREE = 10, DOUBLE_DEGREE = 17, NARROW_WHOLE = 1 << 30 };

// 1 / first! - square / (first + 2)! + ...
static Inst *alternating_series(Builder *b, Inst *square, int first) {
    int degree = square->type == F32 ? SINGLE_DEGREE : DOUBLE_DEGREE;
    double coefficients[DOUBLE_DEGREE + 1] = {1};
    for (int power = 1; power <= degree; power++) coefficients[power] = coefficients[power - 1] / power;
    int last = degree - (degree - first) % 2;
    Inst *minus_square = ir_unary(b, IR_NEG, square);
    Inst *sum = ir_float(b, square->type, coefficients[last]);
    for (int power = last - 2; power >= first; power -= 2)
        sum = ir_ternary(b, IR_FMA, sum, minus_square, ir_float(b, square->type, coefficients[power]));
    return sum;
}

static Inst *over_whole(Builder *b, Scalar type, double value, Inst *whole) {
    return ir_cast(b, type, ir_binary(b, IR_DIV, ir_float(b, F64, value), ir_cast(b, F64, whole)));
}

static Inst *has_bit(Builder *b, Inst *value, int bit) {
    return ir_binary(b, IR_NE, ir_binary(b, IR_AND, value, ir_int(b, value->type, bit)), ir_int(b, value->type, 0));
}

static Inst *negated_if(Builder *b, Inst *condition, Inst *value) {
    return ir_select(b, condition, ir_unary(b, IR_NEG, value), value);
}

Complex complex_root_of_unity(Builder *b, Scalar type, Inst *part, Inst *whole) {
    Scalar integer = ir_within(whole, 0, NARROW_WHOLE) ? I32 : I64; // the remainder is small, so its terms may wrap
    part = ir_cast(b, integer, part);
    Inst *in_quarters = ir_binary(b, IR_MUL, ir_cast(b, type, part), over_whole(b, type, 4, whole));
    Inst *quarters = ir_cast(b, I32, ir_unary(b, IR_RINT, in_quarters));
    Inst *taken = ir_binary(b, IR_MUL, ir_cast(b, integer, quarters), ir_cast(b, integer, whole));
    Inst *remainder = ir_binary(b, IR_SUB, ir_binary(b, IR_MUL, part, ir_int(b, integer, 4)), taken);
    Inst *angle = ir_binary(b, IR_MUL, ir_cast(b, type, remainder), over_whole(b, type, M_PI_2, whole));

    Inst *square = ir_binary(b, IR_MUL, angle, angle);
    Inst *cosine = alternating_series(b, square, 0);
    Inst *minus_cube = ir_unary(b, IR_NEG, ir_binary(b, IR_MUL, square, angle));
    Inst *sine = ir_ternary(b, IR_FMA, alternating_series(b, square, 3), minus_cube, angle);

    Inst *is_odd = has_bit(b, quarters, 1);
    Inst *points_left = has_bit(b, ir_binary(b, IR_ADD, quarters, ir_int(b, I32, 1)), 2);
    Inst *points_down = ir_unary(b, IR_NOT, has_bit(b, quarters, 2));
    return (Complex){negated_if(b, points_left, ir_select(b, is_odd, sine, cosine)),
                     negated_if(b, points_down, ir_select(b, is_odd, cosine, sine))};
}

Complex complex_rotate(Builder *b, Complex value, Complex by) {
    Inst *of_imags = ir_unary(b, IR_NEG, ir_binary(b, IR_MUL, value.imaginary, by.imaginary));
    Inst *crossed = ir_binary(b, IR_MUL, value.imaginary, by.real);
    return (Complex){ir_ternary(b, IR_FMA, value.real, by.real, of_imags),
                     ir_ternary(b, IR_FMA, value.real, by.imaginary, crossed)};
}
