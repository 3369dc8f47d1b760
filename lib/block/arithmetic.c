// Operators, and the rules by which numbers of different types meet.
#include "block/lowering.h"

#include "scalar/compare.h"
#include "scalar/powers.h"
#include "support/basics.h"

Scalar arithmetic_type(Lowering *l, const Value *a, const Value *b, Place place) {
    if (a->weak && b->weak) return a->type == F64 ? F64 : b->type;
    if (a->weak) return arithmetic_type(l, b, a, place);
    Scalar type = scalar_widen(a->type);
    if (!b->weak) {
        if (scalar_promote(a->type, b->type, &type)) return type;
        fail_at(l->arena, place, "%s meets %s, and no type holds both; cast one of them", scalar_name(a->type),
                scalar_name(b->type));
    }
    if (scalar_is_float(type)) return type;
    if (b->type == F64) return l->default_float;
    if (!value_is_constant(b) || ir_fits(b->inst, type)) return type;
    if (type == U64)
        fail_at(l->arena, place, "the negative number %s meets u64; cast one of them",
                number_format(I64, b->inst->value).text);
    return I64;
}

Inst *coerce(Lowering *l, const Value *value, Scalar type, Place place) {
    return value->weak ? cast_checked(l, value, type, place) : cast_number(l, value, type);
}

// Two numbers in the type of arithmetic between them.
typedef struct {
    Inst *left, *right;
    bool weak;
} Operands;

static Operands operands_in(Lowering *l, Scalar type, const Value *a, const Value *b, Place place) {
    Inst *left = coerce(l, a, type, place);
    return (Operands){left, coerce(l, b, type, place), a->weak && b->weak};
}

static Operands promote(Lowering *l, const Value *a, const Value *b, Place place) {
    return operands_in(l, arithmetic_type(l, a, b, place), a, b, place);
}

// For products and powers that an i32 could not hold. Ranges narrow them again where they can.
static Operands promote_to_64_bits(Lowering *l, const Value *a, const Value *b, Place place) {
    Scalar type = arithmetic_type(l, a, b, place);
    return operands_in(l, type == I32 ? I64 : type, a, b, place);
}

// The result of an operation on numbers, which is a constant only if they all are.
static const Value *derived_from(Lowering *l, const Value *result, const Value *const *x, int count) {
    if (result->kind == VALUE_COMPLEX) {
        const Value *real = derived_from(l, result->items[0], x, count);
        return value_of_parts(l, real, derived_from(l, result->items[1], x, count));
    }
    bool is_constant = true;
    for (int i = 0; i < count; i++) is_constant &= value_is_constant(x[i]);
    bool needs_mark = result->weak || ir_is_const(result->inst);
    if (is_constant || !needs_mark) return result;
    Value *derived = CLONE(l->arena, Value, result, 1);
    derived->computed = l->effort->numbers;
    return derived;
}

// A lost fraction is still lost after plain arithmetic. After a remainder or a shift, an integer was meant.
static const Value *with_losses_of(Lowering *l, const Value *result, const Value *a, const Value *b) {
    const LostFraction *loss = graver_loss(a->lost_fraction, b->lost_fraction);
    if (!loss) return result;
    Value *marked = CLONE(l->arena, Value, result, 1);
    marked->lost_fraction = loss;
    return marked;
}

typedef struct {
    const char *name;
    OnValues scalar;
    const void *detail;
} FieldWise;

static const Value *again_by_field(Lowering *l, const void *context, const Value *const *x, int count, Place place) {
    const FieldWise *f = context;
    return by_field(l, f->name, f->scalar, f->detail, x, count, place);
}

const Value *by_field(Lowering *l, const char *name, OnValues scalar, const void *detail, const Value *const *operands,
                      int count, Place place) {
    const Value **x = NEW_ARRAY(l->arena, const Value *, count);
    for (int i = 0; i < count; i++) {
        x[i] = i && operands[i] == operands[i - 1] ? x[i - 1] : value_present(l, operands[i], place);
        if (x[i]->kind == VALUE_RECORD)
            fail_at(l->arena, place, "the record %s %s", x[i]->record->name, lacks_operation(l, name));
    }
    const Value *chosen = split_unions(l, name, again_by_field, &(FieldWise){name, scalar, detail}, x, count, place);
    if (chosen) return chosen;
    int length = 0;
    for (int i = 0; i < count; i++) {
        if (x[i]->kind != VALUE_TUPLE) continue;
        if (length && x[i]->count != length)
            fail_at(l->arena, place, "tuples of %d and %d fields meet; their lengths must be equal", length,
                    x[i]->count);
        length = x[i]->count;
    }
    if (!length) return derived_from(l, scalar(l, detail, x, count, place), x, count);
    const Value **fields = NEW_ARRAY(l->arena, const Value *, length);
    const Value **parts = NEW_ARRAY(l->arena, const Value *, count);
    for (int field = 0; field < length; field++) {
        for (int i = 0; i < count; i++) parts[i] = x[i]->kind == VALUE_TUPLE ? x[i]->items[field] : x[i];
        fields[field] = by_field(l, name, scalar, detail, parts, count, place);
    }
    return value_tuple(l, fields, length, place);
}

// --- Binary operators

typedef struct Operator Operator;
struct Operator {
    const char *name;
    Op op;
    const Value *(*apply)(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place);
};

static const Value *add(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    Operands x = promote(l, a, b, place);
    bool may_fuse = l->environment->contract && scalar_is_float(x.left->type);
    return value_number(l, (may_fuse ? add_and_fuse : ir_binary)(l->b, self->op, x.left, x.right), x.weak);
}

static const Value *multiply(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    bool of_u16s = (a->type == U16 || a->weak) && (b->type == U16 || b->weak);
    Operands x = (of_u16s ? promote_to_64_bits : promote)(l, a, b, place);
    return value_number(l, ir_binary(l->b, self->op, x.left, x.right), x.weak);
}

const Value *apply_division(Lowering *l, Op op, const Value *a, const Value *b, Place place) {
    Operands x = promote(l, a, b, place);
    Inst *result = ir_binary(l->b, op, x.left, x.right);
    if (!scalar_is_float(result->type)) {
        Inst *nonzero = ir_binary(l->b, IR_NE, x.right, ir_int(l->b, result->type, 0));
        result = lower_check(l, nonzero, result, x.left, place, "integer division by zero (of {value})");
    }
    return value_number(l, result, x.weak);
}

// The floor of x / y would be one too many where the quotient rounds up to a whole number, as that of 1 and 0.1 does.
// Without its remainder, x is a multiple of y, so that quotient is within rounding of the right whole number.
static Inst *floored_quotient(Builder *b, Inst *x, Inst *y) {
    Inst *zero = ir_float(b, x->type, 0);
    Inst *one = ir_float(b, x->type, 1);
    Inst *remainder = ir_binary(b, IR_REM, x, y);
    Inst *truncated = ir_binary(b, IR_DIV, ir_binary(b, IR_SUB, x, remainder), y);

    Inst *is_negative = ir_binary(b, IR_LT, remainder, zero);
    Inst *signs_differ = ir_binary(b, IR_XOR, is_negative, ir_binary(b, IR_LT, y, zero));
    Inst *was_rounded_up = ir_binary(b, IR_AND, signs_differ, ir_binary(b, IR_NE, remainder, zero));
    Inst *nearly = ir_select(b, was_rounded_up, ir_binary(b, IR_SUB, truncated, one), truncated);

    Inst *below = ir_unary(b, IR_FLOOR, nearly);
    Inst *excess = ir_binary(b, IR_SUB, nearly, below);
    Inst *is_nearer_above = ir_binary(b, IR_LT, ir_float(b, x->type, 0.5), excess);
    Inst *whole = ir_select(b, is_nearer_above, ir_binary(b, IR_ADD, below, one), below);

    Inst *plain = ir_binary(b, IR_DIV, x, y); // has the sign of a zero, and the result for a divisor of zero
    Inst *with_sign = ir_binary(b, IR_COPYSIGN, whole, plain);
    return ir_select(b, ir_binary(b, IR_EQ, y, zero), plain, with_sign);
}

const Value *apply_whole_division(Lowering *l, const Value *a, const Value *b, Place place) {
    if (!scalar_is_float(a->type) && !scalar_is_float(b->type)) return apply_division(l, IR_DIV, a, b, place);
    Operands x = promote(l, a, b, place);
    return value_number(l, floored_quotient(l->b, x.left, x.right), x.weak);
}

static const Value *divide(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    return apply_division(l, self->op, a, b, place);
}

// Square and multiply without a loop, so that it folds where the exponent comes to be a constant.
static Inst *short_power(Builder *b, Inst *base, Inst *exponent) {
    Inst *product = ir_int(b, base->type, 1);
    Inst *square = base;
    for (int bit = 1; bit <= exponent->range.high; bit *= 2) {
        Inst *masked = ir_binary(b, IR_AND, exponent, ir_int(b, base->type, bit));
        Inst *is_set = ir_binary(b, IR_NE, masked, ir_int(b, base->type, 0));
        product = ir_select(b, is_set, ir_binary(b, IR_MUL, product, square), product);
        square = ir_binary(b, IR_MUL, square, square);
    }
    return product;
}

// Square and multiply, for an exponent that is not negative.
static Inst *computed_power(Builder *b, Inst *base, Inst *exponent) {
    enum { LONGEST_SHORT_POWER = 63 };
    if (exponent->range.high <= LONGEST_SHORT_POWER) return short_power(b, base, exponent);
    Inst *zero = ir_int(b, base->type, 0);
    Inst *one = ir_int(b, base->type, 1);
    Inst *scope = ir_open_scope(b);
    Inst *loop = ir_open_loop(b, (InstVec){(Inst *[]){one, base, exponent}, 3, 3});
    Inst *product = loop->phis.items[0];
    Inst *square = loop->phis.items[1];
    Inst *bits = loop->phis.items[2];
    Inst *done = ir_open_if(b, ir_binary(b, IR_LE, bits, zero));
    ir_jump(b, scope, &product, 1);
    ir_close(b, done);
    Inst *odd = ir_binary(b, IR_EQ, ir_binary(b, IR_AND, bits, one), one);
    Inst *next[3];
    next[0] = ir_select(b, odd, ir_binary(b, IR_MUL, product, square), product);
    next[1] = ir_binary(b, IR_MUL, square, square);
    next[2] = ir_binary(b, IR_SHR, bits, one);
    ir_jump(b, loop, next, 3);
    ir_close(b, loop);
    ir_close(b, scope);
    return scope->phis.items[0];
}

static const Value *power(Lowering *l, UNUSED const Operator *self, const Value *a, const Value *b, Place place) {
    bool of_u16s = a->type == U16 || (a->weak && b->type == U16);
    Operands x = (of_u16s ? promote_to_64_bits : promote)(l, a, b, place);
    Scalar type = x.left->type;
    if (scalar_is_float(type)) return value_number(l, ir_float_power(l->b, x.left, x.right), x.weak);
    if (ir_is_const(x.right) && x.right->range.low >= 0)
        return value_number(l, ir_whole_power(l->b, x.left, x.right->value.u), x.weak);
    Inst *holds = ir_binary(l->b, IR_LE, ir_int(l->b, type, 0), x.right);
    Inst *exponent =
        lower_check(l, holds, x.right, x.right, place, "an integer is raised to the negative power {value}");
    return value_number(l, computed_power(l->b, x.left, exponent), x.weak);
}

static void need_bits(Lowering *l, const char *name, const Value *value, Place place) {
    static const Habit habits[] = {
        {"^", "it is exclusive or, and a power is written **"},
        {"& |", "conditions are joined by && and ||"},
        {"~", "a condition is negated by !"},
        {0},
    };
    if (scalar_is_float(value->type))
        fail_at(l->arena, place, "'%s' needs integers, not %s%s", name, value_type_text(l, value),
                habit_hint(habits, name).text);
}

static const Value *bitwise(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    need_bits(l, self->name, a, place);
    need_bits(l, self->name, b, place);
    if (a->type == BOOL && b->type == BOOL) return value_scalar(l, ir_binary(l->b, self->op, a->inst, b->inst));
    Operands x = promote(l, a, b, place);
    return value_number(l, ir_binary(l->b, self->op, x.left, x.right), x.weak);
}

static const Value *shift(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    need_bits(l, self->name, a, place);
    need_bits(l, self->name, b, place);
    Scalar type = scalar_widen(a->type);
    Scalar count_type = scalar_widen(b->type);
    Inst *value = ir_cast(l->b, type, a->inst);
    Inst *count = ir_cast(l->b, count_type, b->inst);
    Inst *inside = ir_binary(l->b, IR_WITHIN, count, ir_int(l->b, count_type, scalar_bits(type)));
    Inst *shifted = ir_binary(l->b, self->op, value, ir_cast(l->b, type, count));
    bool keeps_sign = self->op == IR_SHR && scalar_is_signed(type);
    Inst *emptied =
        keeps_sign ? ir_binary(l->b, IR_SHR, value, ir_int(l->b, type, scalar_bits(type) - 1)) : ir_int(l->b, type, 0);
    return value_number(l, ir_select(l->b, inside, shifted, emptied), a->weak && b->weak);
}

static Inst *compare(Lowering *l, Op op, const Value *a, const Value *b, Place place) {
    if (scalar_is_float(a->type) == scalar_is_float(b->type)) {
        Operands x = promote(l, a, b, place);
        return ir_binary(l->b, op, x.left, x.right);
    }
    report_lost_fraction(l, a);
    report_lost_fraction(l, b);
    return ir_compare_mixed(l->b, op, a->inst, b->inst);
}

static const Value *relation(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    return value_scalar(l, compare(l, self->op, a, b, place));
}

static const Value *reversed(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    return relation(l, self, b, a, place);
}

static const Value *three_way(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    Inst *less = ir_cast(l->b, I32, compare(l, self->op, a, b, place));
    Inst *greater = ir_cast(l->b, I32, compare(l, self->op, b, a, place));
    return value_scalar(l, ir_binary(l->b, IR_SUB, greater, less));
}

static const Operator OPERATORS[] = {
    {"+", IR_ADD, add},      {"-", IR_SUB, add},        {"*", IR_MUL, multiply}, {"/", IR_DIV, divide},
    {"%", IR_MOD, divide},   {"**", IR_POW, power},     {"&", IR_AND, bitwise},  {"|", IR_OR, bitwise},
    {"^", IR_XOR, bitwise},  {"<<", IR_SHL, shift},     {">>", IR_SHR, shift},   {"==", IR_EQ, relation},
    {"!=", IR_NE, relation}, {"<", IR_LT, relation},    {"<=", IR_LE, relation}, {">", IR_LT, reversed},
    {">=", IR_LE, reversed}, {"<=>", IR_LT, three_way},
};

static const Value *apply_operator(Lowering *l, const void *detail, const Value *const *x, int count, Place place) {
    const Operator *self = detail;
    const Value *a = x[0];
    const Value *b = x[count - 1];
    if (any_is_complex(x, count)) return apply_complex_binary(l, self->name, a, b, place);
    const Value *result = self->apply(l, self, a, b, place);
    return strchr("+-*/", self->name[0]) ? with_losses_of(l, result, a, b) : result;
}

static bool is_arithmetic(const Value *value) {
    return value_is_number(value) || value->kind == VALUE_TUPLE;
}

// Values of different classes are unequal. A number stands for each field of a tuple.
static const Value *equality(Lowering *l, const void *detail, const Value *const *x, int count, Place place) {
    const Operator *self = detail;
    const Value *a = x[0];
    const Value *b = x[1];
    const Value *chosen = split_unions(l, self->name, equality, self, x, count, place);
    if (chosen) return chosen;
    if (value_is_number(a) && value_is_number(b))
        return derived_from(l, apply_operator(l, self, x, count, place), x, count);
    if (a->kind == VALUE_TUPLE && b->kind == VALUE_TUPLE && a->count != b->count)
        fail_at(l->arena, place, "tuples of %d and %d fields meet; their lengths must be equal", a->count, b->count);
    bool comparable = (is_arithmetic(a) && is_arithmetic(b)) || !sort_compare(value_sort(a), value_sort(b));
    Inst *verdict = ir_bool(l->b, comparable == (self->op == IR_EQ));
    for (int i = 0; comparable && i < (value_is_number(a) ? b : a)->count; i++) {
        const Value *fields[] = {value_is_number(a) ? a : a->items[i], value_is_number(b) ? b : b->items[i]};
        verdict =
            ir_binary(l->b, self->op == IR_EQ ? IR_AND : IR_OR, verdict, equality(l, self, fields, 2, place)->inst);
    }
    return value_scalar(l, verdict);
}

static const Value *ordering(Lowering *l, const void *detail, const Value *const *x, int count, Place place) {
    const Operator *self = detail;
    const Value *chosen = split_unions(l, self->name, ordering, self, x, count, place);
    if (!chosen && (x[0]->kind == VALUE_TUPLE || x[1]->kind == VALUE_TUPLE))
        fail_at(l->arena, place, "tuples have no order, so '%s' cannot compare them", self->name);
    if (!chosen && any_is_complex(x, count))
        refuse_order(l, x[x[0]->kind != VALUE_COMPLEX], arena_format(l->arena, "'%s'", self->name), place);
    return chosen ? chosen : by_field(l, self->name, apply_operator, self, x, count, place);
}

const Value *apply_binary(Lowering *l, const char *name, const Value *a, const Value *b, Place place) {
    const Operator *self = OPERATORS;
    while (!same_text(self->name, name)) self++;
    const Value *x[] = {a, b};
    if (self->op == IR_EQ || self->op == IR_NE) return equality(l, self, x, 2, place);
    if (self->op == IR_LT || self->op == IR_LE) return ordering(l, self, x, 2, place);
    return by_field(l, name, apply_operator, self, x, 2, place);
}

// --- Unary operators

static const Value *apply_sign(Lowering *l, const void *detail, const Value *const *x, int count, Place place) {
    const char *name = detail;
    const Value *a = x[count - 1];
    if (a->kind == VALUE_COMPLEX) return apply_complex_unary(l, name, a, place);
    Inst *value = ir_cast(l->b, scalar_widen(a->type), a->inst);
    if (name[0] == '~') {
        need_bits(l, name, a, place);
        warn_of_complement(l, a, place);
        return value_number(l, ir_unary(l->b, IR_NOT, value), a->weak);
    }
    if (name[0] == '-') value = ir_unary(l->b, IR_NEG, value);
    return with_losses_of(l, value_number(l, value, a->weak), a, a);
}

const Value *apply_unary(Lowering *l, const char *name, const Value *a, Place place) {
    if (name[0] == '!') return value_scalar(l, ir_unary(l->b, IR_NOT, value_condition(l, a, place)));
    return by_field(l, name, apply_sign, name, &a, 1, place);
}
