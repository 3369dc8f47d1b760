// An integer i is at most a float x just if it is at most floor(x), and at least x just if it is at least ceil(x).
// Those are comparisons of integers, once x is known to lie within the type of i. The other relations follow from
// these two. Whichever operand is uniform gets the conversions, since they then cost a kernel nothing.
#include "scalar/compare.h"

typedef struct {
    Inst *at_most, *at_least; // the integer, of the float; both false for NaN
} Order;

static Inst *both(Builder *b, Inst *first, Inst *second) {
    return ir_binary(b, IR_AND, first, second);
}

static bool converts_exactly(const Inst *integer, Scalar type) {
    Wide largest = (Wide)1 << (type == F32 ? 24 : 53);
    return ir_within(integer, -largest, largest);
}

// The casts saturate, which gives the right answer on one side of the integer's type. The other side is tested for.
static Order order_as_integers(Builder *b, Inst *integer, Inst *real) {
    Scalar type = integer->type;
    Inst *lowest = ir_float(b, real->type, (double)scalar_min(type));
    Inst *beyond = ir_float(b, real->type, (double)(scalar_max(type) + 1));
    Inst *floor = ir_unary(b, IR_FLOOR, real);
    Inst *ceiling = ir_unary(b, IR_CEIL, real);
    Inst *at_most = ir_binary(b, IR_LE, integer, ir_cast(b, type, floor));
    Inst *at_least = ir_binary(b, IR_LE, ir_cast(b, type, ceiling), integer);
    return (Order){both(b, at_most, ir_binary(b, IR_LE, lowest, floor)),
                   both(b, at_least, ir_binary(b, IR_LT, ceiling, beyond))};
}

// Rounding keeps order, so the way that the integer was rounded matters only where the two floats are equal.
static Order order_as_floats(Builder *b, Inst *integer, Inst *real) {
    Inst *rounded = ir_cast(b, real->type, integer);
    Order tie = order_as_integers(b, integer, rounded);
    Inst *at_most = ir_binary(b, IR_LE, rounded, real);
    Inst *at_least = ir_binary(b, IR_LE, real, rounded);
    Inst *differ = ir_binary(b, IR_NE, rounded, real);
    return (Order){both(b, at_most, ir_binary(b, IR_OR, differ, tie.at_most)),
                   both(b, at_least, ir_binary(b, IR_OR, differ, tie.at_least))};
}

Inst *ir_compare_mixed(Builder *b, Op op, Inst *left, Inst *right) {
    bool integer_is_left = scalar_is_float(right->type);
    Inst *integer = integer_is_left ? left : right;
    Inst *real = integer_is_left ? right : left;
    integer = ir_cast(b, scalar_widen(integer->type), integer);
    real = ir_cast(b, scalar_widen(real->type), real);
    if (!real->uniform && converts_exactly(integer, real->type)) {
        Inst *converted = ir_cast(b, real->type, integer);
        return integer_is_left ? ir_binary(b, op, converted, real) : ir_binary(b, op, real, converted);
    }

    Order order = (integer->uniform ? order_as_floats : order_as_integers)(b, integer, real);
    Inst *forwards = integer_is_left ? order.at_most : order.at_least;
    Inst *backwards = integer_is_left ? order.at_least : order.at_most;
    if (op == IR_LE) return forwards;
    if (op == IR_LT) return both(b, ir_unary(b, IR_NOT, backwards), ir_binary(b, IR_EQ, real, real));
    Inst *equal = both(b, forwards, backwards);
    return op == IR_EQ ? equal : ir_unary(b, IR_NOT, equal);
}

Inst *ir_integer_less(Builder *b, Inst *left, Inst *right) {
    if (left->type != U64 && right->type != U64) {
        left = ir_cast(b, I64, left);
        return ir_binary(b, IR_LT, left, ir_cast(b, I64, right));
    }
    Inst *left_is_negative = ir_binary(b, IR_LT, left, ir_int(b, left->type, 0));
    Inst *right_is_natural = ir_binary(b, IR_LE, ir_int(b, right->type, 0), right);
    left = ir_cast(b, U64, left);
    Inst *less_as_naturals = ir_binary(b, IR_LT, left, ir_cast(b, U64, right));
    return ir_binary(b, IR_OR, left_is_negative, both(b, right_is_natural, less_as_naturals));
}
