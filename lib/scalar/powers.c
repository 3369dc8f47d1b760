// The error of plain multiplying grows with the exponent. So beyond the fourth power each product carries what its
// roundings have lost, which a fused multiply-add gives exactly, and that is added once at the end. A negative power is
// one of the reciprocal, so that nothing overflows on the way to a tiny result.
#include "scalar/powers.h"

#include "scalar/float_terms.h"

enum {
    HIGHEST_PLAIN_POWER = 4,
    HIGHEST_WRITTEN_POWER = 32,
};

typedef struct {
    Inst *rounded;
    Inst *lost; // NULL for nothing
} Product;

Inst *ir_whole_power(Builder *b, Inst *base, uint64_t exponent) {
    if (exponent <= 1) return exponent ? base : ir_int(b, base->type, 1);
    Inst *root = ir_whole_power(b, base, exponent / 2);
    Inst *square = times(b, root, root);
    return exponent % 2 ? times(b, square, base) : square;
}

static Product multiply(Builder *b, Product x, Product y) {
    Inst *rounded = times(b, x.rounded, y.rounded);
    Inst *lost = ir_ternary(b, IR_FMA, x.rounded, y.rounded, ir_unary(b, IR_NEG, rounded));
    if (x.lost) lost = ir_ternary(b, IR_FMA, x.lost, y.rounded, lost);
    if (y.lost) lost = ir_ternary(b, IR_FMA, y.lost, x.rounded, lost);
    return (Product){rounded, lost};
}

static Product raise_to(Builder *b, Product base, int exponent) {
    if (exponent == 1) return base;
    Product root = raise_to(b, base, exponent / 2);
    Product square = multiply(b, root, root);
    return exponent % 2 ? multiply(b, square, base) : square;
}

static Product reciprocal(Builder *b, Inst *x) {
    Inst *one = like(b, x, 1);
    Inst *rounded = over(b, one, x);
    Inst *shortfall = ir_ternary(b, IR_FMA, ir_unary(b, IR_NEG, rounded), x, one);
    return (Product){rounded, times(b, shortfall, rounded)};
}

// Zeros and infinities stay as they are, with their signs.
static Inst *corrected(Builder *b, Product x) {
    Inst *has_lost = both(b, is_above(b, magnitude(b, x.lost), 0), is_finite(b, x.lost));
    return ir_select(b, has_lost, plus(b, x.rounded, x.lost), x.rounded);
}

static Inst *signed_power(Builder *b, Inst *x, int exponent) {
    if (exponent >= 0 && exponent <= HIGHEST_PLAIN_POWER) return ir_whole_power(b, x, (uint64_t)exponent);
    if (exponent == -1) return over(b, like(b, x, 1), x);
    if (exponent < 0) return corrected(b, raise_to(b, reciprocal(b, x), -exponent));
    return corrected(b, raise_to(b, (Product){x, NULL}, exponent));
}

// Unlike a root, pow drops the signs of zero and infinity.
static Inst *power_with_root(Builder *b, Inst *base, double exponent) {
    Inst *x = ir_select(b, equals(b, base, -INFINITY), like(b, base, INFINITY), plus(b, base, like(b, base, 0)));
    Inst *root = ir_unary(b, exponent < 0 ? IR_RSQRT : IR_SQRT, x);
    int whole = (int)exponent;
    if (whole <= 2) return whole ? times(b, signed_power(b, x, whole), root) : root;
    return times(b, corrected(b, raise_to(b, (Product){x, NULL}, whole)),
                 root); // the root takes its share of the error
}

Inst *ir_float_power(Builder *b, Inst *base, Inst *exponent) {
    double value = ir_is_const(exponent) && !ir_is_const(base) ? exponent->value.f : 0;
    bool is_whole = value == trunc(value);
    bool is_plain = is_whole && value > 0 && value <= HIGHEST_PLAIN_POWER;
    bool is_written = value != 0 && fabs(value) <= HIGHEST_WRITTEN_POWER && 2 * value == trunc(2 * value);
    if (!is_plain && (!is_written || base->uniform)) return ir_binary(b, IR_POW, base, exponent);
    return is_whole ? signed_power(b, base, (int)value) : power_with_root(b, base, value);
}
