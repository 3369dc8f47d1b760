// How two lifted values become one: the monoid of each operator.
#include "graph/fold_parts.h"

#include "scalar/complex.h"
#include "scalar/special.h"

static const Op COMBINERS[FOLD_MEAN + 1] = {IR_ADD, IR_MUL, IR_MIN, IR_MAX, IR_OR,
                                            IR_AND, IR_AND, IR_OR,  IR_XOR, IR_ADD};

static Inst **call_function(Lowering *l, const Part *part, Inst *const *left, Inst *const *right) {
    const Value *operands[2];
    operands[0] = value_of_leaves(l, part->type, &left);
    operands[1] = value_of_leaves(l, part->type, &right);
    const Value *result = value_storable(l, lower_call(l, part->function, operands, 2, part->place), part->place);
    if (!value_promotes_to(result, part->type))
        fail_at(
            l->arena, part->place,
            "'%s' gives %s, which does not promote to the fold's type %s; give the step a 'type', or cast the result",
            part->function->name, value_type_text(l, result), type_text(l->arena, part->type));
    InstVec leaves = {0};
    value_flatten(l, value_convert(l, result, part->type, part->place), &leaves);
    return leaves.items;
}

// The function runs only on real operands: on the zeros of "nothing yet" it might fault or never end.
static void combine_by_function(Lowering *l, const Part *part, Inst *const *left, Inst *const *right, Inst **result) {
    Builder *b = l->b;
    int flag = part->type->leaves;
    Inst *scope = ir_open_scope(b);
    Inst *both = ir_open_if(b, ir_binary(b, IR_AND, left[flag], right[flag]));
    ir_jump(b, scope, call_function(l, part, left, right), flag);
    ir_close(b, both);
    for (int i = 0; i < flag; i++) result[i] = ir_select(b, left[flag], left[i], right[i]);
    ir_jump(b, scope, result, flag);
    ir_close(b, scope);
    for (int i = 0; i < flag; i++) result[i] = scope->phis.items[i];
    result[flag] = ir_binary(b, IR_OR, left[flag], right[flag]);
}

static void keep_later(Builder *b, const Part *part, Inst *const *left, Inst *const *right, Inst **result) {
    int flag = part->type->leaves;
    for (int i = 0; i <= flag; i++) result[i] = ir_select(b, right[flag], right[i], left[i]);
}

// Whether `x` is strictly better than `y`. A NaN is best.
static Inst *beats(Builder *b, FoldOp op, Inst *x, Inst *y) {
    Inst *no_better = op == FOLD_ARGMIN ? ir_binary(b, IR_LE, y, x) : ir_binary(b, IR_LE, x, y);
    return ir_binary(b, IR_AND, ir_unary(b, IR_NOT, no_better), ir_binary(b, IR_EQ, y, y));
}

static void combine_positions(Builder *b, FoldOp op, Inst *const *left, Inst *const *right, Inst **result) {
    Inst *ties = ir_unary(b, IR_NOT, beats(b, op, left[0], right[0]));
    Inst *earlier = ir_binary(b, IR_AND, ties, ir_binary(b, IR_LT, right[1], left[1]));
    Inst *wins = ir_binary(b, IR_OR, beats(b, op, right[0], left[0]), earlier);
    for (int i = 0; i < 2; i++) result[i] = ir_select(b, wins, right[i], left[i]);
}

static void multiply_complex(Builder *b, Inst *const *left, Inst *const *right, Inst **result) {
    Complex product = complex_multiply(b, (Complex){left[0], left[1]}, (Complex){right[0], right[1]});
    result[0] = product.real;
    result[1] = product.imaginary;
}

static void add_exponentials(Builder *b, Inst *const *left, Inst *const *right, Inst **result) {
    Inst *ratio = ir_cast(b, F64, ir_ratio_of_exponentials(b, left[0], right[0]));
    Inst *right_leads = ir_binary(b, IR_LT, left[0], right[0]);
    Inst *leading = ir_select(b, right_leads, right[1], left[1]);
    result[0] = ir_binary(b, IR_MAX, left[0], right[0]);
    result[1] = ir_ternary(b, IR_FMA, ir_select(b, right_leads, left[1], right[1]), ratio, leading);
}

void combine_part(Lowering *l, const Part *part, Inst *const *left, Inst *const *right, Inst **result) {
    if (part->function)
        combine_by_function(l, part, left, right, result);
    else if (part->op == FOLD_SET)
        keep_later(l->b, part, left, right, result);
    else if (finds_position(part->op))
        combine_positions(l->b, part->op, left, right, result);
    else if (part->op == FOLD_LOGADDEXP)
        add_exponentials(l->b, left, right, result);
    else if (multiplies_complex(part))
        multiply_complex(l->b, left, right, result);
    else
        result[0] = ir_binary(l->b, COMBINERS[part->op], left[0], right[0]);
}

static bool holds_floats(const Type *type) {
    for (int i = 0; i < type->leaves; i++)
        if (scalar_is_float(type_leaf(type, i))) return true;
    return false;
}

// Whether its result depends on the grouping.
static bool rounds(const Folding *f, const Part *part) {
    if (part->function) return holds_floats(part->type);
    bool is_arithmetic = is_sum_or_product(part->op) || part->op == FOLD_MEAN || part->op == FOLD_LOGADDEXP;
    return is_arithmetic && scalar_is_float(f->scalars.items[part->first]);
}

static Op sole_extreme(const Folding *f) {
    if (f->parts.count != 1 || f->tally >= 0) return 0;
    FoldOp op = f->parts.items[0].op;
    if (op == FOLD_MIN || op == FOLD_ARGMIN) return IR_MIN;
    return op == FOLD_MAX || op == FOLD_ARGMAX ? IR_MAX : 0;
}

static bool *find_sums_in_singles(const Folding *f) {
    if (!accumulates_in_singles(f->step->checker, &f->step->keys[KEY_ACCUMULATE])) return NULL;
    bool *in_singles = NULL;
    EACH (part, f->parts) {
        if (!part->adds_singles) continue;
        if (!in_singles) in_singles = NEW_ARRAY(f->step->arena, bool, f->scalars.count);
        in_singles[part->first] = true;
    }
    return in_singles;
}

const Fold *make_fold(const Folding *f) {
    Step *step = f->step;
    int count = f->scalars.count;
    Fold fold = {
        .count = count, .types = f->scalars.items, .identity = f->identity.items, .commutative = true, .exact = true};
    Lowering *l = step_lowering(step, NULL);
    Inst **left = NEW_ARRAY(step->arena, Inst *, 2 * count);
    Inst **right = left + count;
    Inst **result = NEW_ARRAY(step->arena, Inst *, count);
    for (int i = 0; i < 2 * count; i++) left[i] = ir_input(l->b, IR_ARGUMENT, fold.types[i % count], i);
    bool declared_commutative = term_bool(step->arena, &step->keys[KEY_COMMUTATIVE], "commutative");
    EACH (part, f->parts) {
        combine_part(l, part, left + part->first, right + part->first, result + part->first);
        fold.exact &= !rounds(f, part);
        fold.commutative &= !takes_whole(part) || declared_commutative;
    }
    if (f->tally >= 0) result[f->tally] = ir_binary(l->b, IR_ADD, left[f->tally], right[f->tally]);
    for (int i = 0; i < count; i++) ir_result(l->b, result[i]);
    fold.adds_in_singles = find_sums_in_singles(f);
    fold.extreme = sole_extreme(f);
    fold.combine = finish_function(step->arena, l->b);
    return CLONE(step->arena, Fold, &fold, 1);
}
