// Which multiplications fuse with the addition that takes them. Fusing here, and never in LLVM, gives a block the
// same bits in whichever kernel it lands.
//
// A fused product is not rounded. In x * x - w * w one product would be and the other not, so equal values would leave
// a residue of either sign, and its root would be NaN. The other operand may also be the same product as an earlier
// step rounded it. So a subtraction, however it is spelt, takes in only a product that rounding would not change.
#include "block/lowering.h"

#include <math.h>

enum { DEEPEST_FACTOR = 4 };

static bool is_varying_product(const Inst *inst) {
    return inst->op == IR_MUL && !inst->uniform;
}

static bool is_exact(const Inst *product) {
    const Inst *factor = product->args[1];
    int exponent;
    return ir_is_const(factor) && fabs(frexp(factor->value.f, &exponent)) == 0.5;
}

// Whether the term, or one of its factors, is written with a minus sign.
static bool has_minus_sign(const Inst *term, int depth) {
    if (ir_is_const(term)) return number_cast(F64, term->type, term->value).f < 0;
    bool has_factors = term->op == IR_MUL || term->op == IR_DIV || term->op == IR_CAST;
    for (int i = 0; has_factors && depth < DEEPEST_FACTOR && i < term->arg_count; i++)
        if (has_minus_sign(term->args[i], depth + 1)) return true;
    return term->op == IR_NEG;
}

static bool may_fuse(const Inst *term, bool subtracts) {
    return is_varying_product(term) && (!subtracts || is_exact(term));
}

Inst *add_and_fuse(Builder *b, Op op, Inst *left, Inst *right) {
    bool subtracts = op == IR_SUB || has_minus_sign(left, 0) || has_minus_sign(right, 0);
    if (may_fuse(right, subtracts)) {
        Inst *factor = op == IR_SUB ? ir_unary(b, IR_NEG, right->args[1]) : right->args[1];
        return ir_ternary(b, IR_FMA, right->args[0], factor, left);
    }
    if (may_fuse(left, subtracts)) {
        Inst *addend = op == IR_SUB ? ir_unary(b, IR_NEG, right) : right;
        return ir_ternary(b, IR_FMA, left->args[0], left->args[1], addend);
    }
    return ir_binary(b, op, left, right);
}
