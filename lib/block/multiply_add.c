// Which multiplications fuse with the addition that takes them. Fusing here, and never in LLVM, gives a block the
// same bits in whichever kernel it lands.
//
// A fused product is not rounded. In x * x - w * w one product would be and the other not, so equal values would leave
// a residue of either sign, and its root would be NaN. The other operand may also be the same product as an earlier
// step rounded it. So a subtraction, however it is spelt, takes in only a product by a constant, and that only if
// rounding would not change it, or if it ends a weighted sum in which no other term has its weight.
#include "block/lowering.h"

#include <math.h>

enum { DEEPEST_FACTOR = 4, MOST_TERMS = 32 };

static bool is_varying_product(const Inst *inst) {
    return inst->op == IR_MUL && !inst->uniform;
}

// The size of a product's constant factor, or 0 if it has none. Fused products count too.
static double weight_of(const Inst *term) {
    bool multiplies = term->op == IR_MUL || term->op == IR_FMA;
    return multiplies && ir_is_const(term->args[1]) ? fabs(term->args[1]->value.f) : 0;
}

static bool is_power_of_two(double weight) {
    int exponent;
    return frexp(weight, &exponent) == 0.5;
}

typedef struct {
    double weight; // that is looked for
    int terms;
    bool has_it, has_another;
} Survey;

static void survey_sum(Survey *s, const Inst *sum) {
    if (++s->terms > MOST_TERMS) return;
    s->has_it |= weight_of(sum) == s->weight;
    s->has_another |= sum->op == IR_FMA && weight_of(sum) != 0 && !is_power_of_two(weight_of(sum));
    if (sum->op == IR_FMA) survey_sum(s, sum->args[2]);
    bool has_terms = sum->op == IR_ADD || sum->op == IR_SUB || sum->op == IR_NEG;
    for (int i = 0; has_terms && i < sum->arg_count; i++) survey_sum(s, sum->args[i]);
}

static bool may_be_subtracted(const Inst *product, const Inst *other) {
    Survey s = {.weight = weight_of(product)};
    if (s.weight == 0) return false;
    if (is_power_of_two(s.weight)) return true;
    survey_sum(&s, other);
    return s.has_another && !s.has_it && s.terms <= MOST_TERMS;
}

// Whether the term, or one of its factors, is written with a minus sign.
static bool has_minus_sign(const Inst *term, int depth) {
    if (ir_is_const(term)) return number_cast(F64, term->type, term->value).f < 0;
    bool has_factors = term->op == IR_MUL || term->op == IR_DIV || term->op == IR_CAST;
    for (int i = 0; has_factors && depth < DEEPEST_FACTOR && i < term->arg_count; i++)
        if (has_minus_sign(term->args[i], depth + 1)) return true;
    return term->op == IR_NEG;
}

static bool may_fuse(const Inst *term, const Inst *other, bool subtracts) {
    return is_varying_product(term) && (!subtracts || may_be_subtracted(term, other));
}

Inst *add_and_fuse(Builder *b, Op op, Inst *left, Inst *right) {
    bool subtracts = op == IR_SUB || has_minus_sign(left, 0) || has_minus_sign(right, 0);
    if (may_fuse(right, left, subtracts)) {
        Inst *factor = op == IR_SUB ? ir_unary(b, IR_NEG, right->args[1]) : right->args[1];
        return ir_ternary(b, IR_FMA, right->args[0], factor, left);
    }
    if (may_fuse(left, right, subtracts)) {
        Inst *addend = op == IR_SUB ? ir_unary(b, IR_NEG, right) : right;
        return ir_ternary(b, IR_FMA, left->args[0], left->args[1], addend);
    }
    return ir_binary(b, op, left, right);
}
