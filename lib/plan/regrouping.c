#include "plan/regrouping.h"

static bool add_factors(const Divider *d, Factors *factors, Factor factor, int room) {
    Inst *value = factor.value = unrounded(factor.value);
    if (!is_mixed(d, value) && factors->count < MOST_FACTORS) {
        factor.side = side_of(d, value);
        factors->items[factors->count++] = factor;
        return true;
    }
    if (!room || factor.divides || (value->op != IR_MUL && value->op != IR_DIV)) return false;
    return add_factors(d, factors, (Factor){.value = value->args[0]}, room - 1) &&
           add_factors(d, factors, (Factor){value->args[1], .divides = value->op == IR_DIV}, room - 1);
}

bool gather_factors(const Divider *d, Inst *term, Factors *factors) {
    *factors = (Factors){0};
    return add_factors(d, factors, (Factor){.value = term}, MOST_FACTORS);
}

// Several are multiplied in f64, so that those of f32 cannot overflow in their new order.
Inst *product_of_side(Builder *b, const Factors *factors, Side side) {
    Inst *product = NULL;
    for (int divides = 0; divides < 2; divides++) {
        EACH (factor, *factors) {
            if (factor->divides != divides || factor->side != side) continue;
            if (divides && !product) product = ir_float(b, F64, 1);
            Op op = divides ? IR_DIV : IR_MUL;
            product =
                product ? ir_binary(b, op, ir_cast(b, F64, product), ir_cast(b, F64, factor->value)) : factor->value;
        }
    }
    return product ? product : ir_float(b, F64, 1);
}

Inst *product_of_sides(Builder *b, Inst *const *sides) {
    Inst *left = ir_cast(b, F64, sides[LEFT]);
    return ir_binary(b, IR_MUL, left, ir_cast(b, F64, sides[RIGHT]));
}

// c ? x * z : y * z becomes (c ? x : y) * z. NULL for any other choice.
static Inst *without_common_factor(const Divider *d, const Inst *choice) {
    const Inst *yes = unrounded(choice->args[1]);
    const Inst *no = unrounded(choice->args[2]);
    for (int i = 0; yes->op == IR_MUL && no->op == IR_MUL && i < 4; i++) {
        Inst *common = yes->args[i / 2];
        if (common != no->args[i % 2]) continue;
        return ir_binary(d->b, IR_MUL, ir_select(d->b, choice->args[0], yes->args[!(i / 2)], no->args[!(i % 2)]),
                         common);
    }
    return NULL;
}

// A GPU widens an f32 at a quarter of the rate at which it adds doubles. So in (a - b) ** 2 it widens a and b, which
// many terms share, and not their difference. NULL for any other term.
static Inst *square_in_doubles(const Divider *d, const Inst *term) {
    if (term->op != IR_MUL || term->type != F32 || term->args[0] != term->args[1]) return NULL;
    const Inst *root = term->args[0];
    if ((root->op != IR_SUB && root->op != IR_ADD) || !is_mixed(d, root)) return NULL;
    if (is_mixed(d, root->args[0]) || is_mixed(d, root->args[1]) || d->node->reduce.fold->adds_in_singles) return NULL;
    Inst *left = ir_cast(d->b, F64, root->args[0]);
    Inst *wide = ir_binary(d->b, root->op, left, ir_cast(d->b, F64, root->args[1]));
    return ir_binary(d->b, IR_MUL, wide, wide);
}

// One last factor that stays along the depth is better set aside.
static bool has_only_a_scale(const Divider *d, const Inst *term, int factor_count) {
    return factor_count == 3 &&
           !(depends_on(d, term->args[0], DEPTH_INDEX) && depends_on(d, term->args[1], DEPTH_INDEX));
}

// a[k, i] * b[k, j] * w[k] becomes (a[k, i] * w[k]) * b[k, j].
void regroup(Divider *d, InstVec results) {
    if (results.count != 1 || !may_fuse_products(d)) return;
    Inst *term = unrounded(results.items[0]);
    Inst *product = term->op == IR_SELECT ? without_common_factor(d, term) : square_in_doubles(d, term);
    Factors factors;
    if (gather_factors(d, term, &factors) && factors.count > 2 && !has_only_a_scale(d, term, factors.count)) {
        Inst *sides[SIDES];
        for (Side side = LEFT; side < SIDES; side++) sides[side] = product_of_side(d->b, &factors, side);
        product = product_of_sides(d->b, sides);
    }
    if (product) results.items[0] = ir_cast(d->b, F64, product);
    survey_dependences(d);
}
