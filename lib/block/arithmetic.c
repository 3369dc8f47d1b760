// Operators, and the rules by which numbers of different types meet.
#include "block/lowering.h"

#include "support/basics.h"

static Scalar arithmetic_type(Lowering *l, const Value *a, const Value *b, Place place) {
    if (a->weak && b->weak) return a->type == F64 ? F64 : b->type;
    if (a->weak) return arithmetic_type(l, b, a, place);
    Scalar type = scalar_widen(a->type);
    if (!b->weak) {
        if (scalar_promote(a->type, b->type, &type)) return type;
        fail_at(l->arena, place, "%s meets %s, and no type holds both; cast one of them", scalar_name(a->type),
                scalar_name(b->type));
    }
    if (scalar_is_float(type)) return type;
    if (b->type == F64) return l->environment->default_float;
    if (!ir_is_const(b->inst) || ir_fits(b->inst, type)) return type;
    if (type == U64)
        fail_at(l->arena, place, "the negative number %s meets u64; cast one of them",
                number_format(I64, b->inst->value).text);
    return I64;
}

Inst *coerce(Lowering *l, const Value *value, Scalar type, Place place) {
    return value->weak ? cast_checked(l, value->inst, type, place) : ir_cast(l->b, type, value->inst);
}

// Two numbers in the type of arithmetic between them.
typedef struct {
    Inst *left, *right;
    bool weak;
} Operands;

static Operands promote(Lowering *l, const Value *a, const Value *b, Place place) {
    Scalar type = arithmetic_type(l, a, b, place);
    Inst *left = coerce(l, a, type, place);
    return (Operands){left, coerce(l, b, type, place), a->weak && b->weak};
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
        if (length && x[i]->count && x[i]->count != length)
            fail_at(l->arena, place, "tuples of %d and %d fields meet; their lengths must be equal", length,
                    x[i]->count);
        length = MAX(length, x[i]->count);
    }
    if (!length) return scalar(l, detail, x, count, place);
    const Value **fields = NEW_ARRAY(l->arena, const Value *, length),
                **parts = NEW_ARRAY(l->arena, const Value *, count);
    for (int field = 0; field < length; field++) {
        for (int i = 0; i < count; i++) parts[i] = x[i]->count ? x[i]->items[field] : x[i];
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

static const Value *plain(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    Operands x = promote(l, a, b, place);
    return value_number(l, ir_binary(l->b, self->op, x.left, x.right), x.weak);
}

// Fusing here, and never in LLVM, gives a block the same bits in whichever kernel it lands.
static const Value *add(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    Operands x = promote(l, a, b, place);
    bool on_right = x.right->op == IR_MUL && !x.right->uniform;
    Inst *product = on_right ? x.right : x.left, *addend = on_right ? x.left : x.right;
    if (!l->environment->contract || product->op != IR_MUL || product->uniform || !scalar_is_float(product->type))
        return value_number(l, ir_binary(l->b, self->op, x.left, x.right), x.weak);
    Inst *factor = product->args[1];
    if (self->op == IR_SUB && !on_right)
        addend = ir_unary(l->b, IR_NEG, addend);
    else if (self->op == IR_SUB)
        factor = ir_unary(l->b, IR_NEG, factor);
    return value_number(l, ir_ternary(l->b, IR_FMA, product->args[0], factor, addend), x.weak);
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

static const Value *divide(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    return apply_division(l, self->op, a, b, place);
}

static Inst *constant_power(Builder *b, Inst *base, uint64_t exponent) {
    if (exponent <= 1) return exponent ? base : ir_int(b, base->type, 1);
    Inst *root = constant_power(b, base, exponent / 2), *square = ir_binary(b, IR_MUL, root, root);
    return exponent % 2 ? ir_binary(b, IR_MUL, square, base) : square;
}

// Square and multiply, for an exponent that is not negative.
static Inst *computed_power(Builder *b, Inst *base, Inst *exponent) {
    Inst *zero = ir_int(b, base->type, 0), *one = ir_int(b, base->type, 1), *scope = ir_open_scope(b);
    Inst *loop = ir_open_loop(b, (InstVec){(Inst *[]){one, base, exponent}, 3, 3});
    Inst *product = loop->phis.items[0], *square = loop->phis.items[1], *bits = loop->phis.items[2];
    Inst *done = ir_open_if(b, ir_binary(b, IR_LE, bits, zero));
    ir_jump(b, scope, &product, 1);
    ir_close(b, done);
    Inst *odd = ir_binary(b, IR_EQ, ir_binary(b, IR_AND, bits, one), one), *next[3];
    next[0] = ir_select(b, odd, ir_binary(b, IR_MUL, product, square), product);
    next[1] = ir_binary(b, IR_MUL, square, square);
    next[2] = ir_binary(b, IR_SHR, bits, one);
    ir_jump(b, loop, next, 3);
    ir_close(b, loop);
    ir_close(b, scope);
    return scope->phis.items[0];
}

static const Value *power(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    Operands x = promote(l, a, b, place);
    Scalar type = x.left->type;
    if (scalar_is_float(type)) {
        // Up to the fourth power, multiplying is as accurate as pow.
        double exponent = x.right->value.f;
        bool small = ir_is_const(x.right) && !ir_is_const(x.left) &&
                     (exponent == 1 || exponent == 2 || exponent == 3 || exponent == 4);
        return value_number(
            l, small ? constant_power(l->b, x.left, (uint64_t)exponent) : ir_binary(l->b, self->op, x.left, x.right),
            x.weak);
    }
    if (ir_is_const(x.right) && x.right->range.low >= 0)
        return value_number(l, constant_power(l->b, x.left, x.right->value.u), x.weak);
    Inst *holds = ir_binary(l->b, IR_LE, ir_int(l->b, type, 0), x.right);
    Inst *exponent =
        lower_check(l, holds, x.right, x.right, place, "an integer is raised to the negative power {value}");
    return value_number(l, computed_power(l->b, x.left, exponent), x.weak);
}

static void need_bits(Lowering *l, const char *name, const Value *value, Place place) {
    if (scalar_is_float(value->type))
        fail_at(l->arena, place, "'%s' needs integers, not %s", name, value_type_text(l, value));
}

static const Value *bitwise(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    need_bits(l, self->name, a, place);
    need_bits(l, self->name, b, place);
    if (a->type == BOOL && b->type == BOOL) return value_scalar(l, ir_binary(l->b, self->op, a->inst, b->inst));
    return plain(l, self, a, b, place);
}

static const Value *shift(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    need_bits(l, self->name, a, place);
    need_bits(l, self->name, b, place);
    Scalar type = scalar_widen(a->type), count_type = scalar_widen(b->type);
    Inst *value = ir_cast(l->b, type, a->inst), *count = ir_cast(l->b, count_type, b->inst);
    Inst *inside = ir_binary(l->b, IR_WITHIN, count, ir_int(l->b, count_type, scalar_bits(type)));
    Inst *shifted = ir_binary(l->b, self->op, value, ir_cast(l->b, type, count));
    bool keeps_sign = self->op == IR_SHR && scalar_is_signed(type);
    Inst *emptied =
        keeps_sign ? ir_binary(l->b, IR_SHR, value, ir_int(l->b, type, scalar_bits(type) - 1)) : ir_int(l->b, type, 0);
    return value_number(l, ir_select(l->b, inside, shifted, emptied), a->weak && b->weak);
}

static const Value *reversed(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    Operands x = promote(l, a, b, place);
    return value_scalar(l, ir_binary(l->b, self->op, x.right, x.left));
}

static const Value *three_way(Lowering *l, const Operator *self, const Value *a, const Value *b, Place place) {
    Operands x = promote(l, a, b, place);
    Inst *greater = ir_cast(l->b, I32, ir_binary(l->b, self->op, x.right, x.left));
    return value_scalar(
        l, ir_binary(l->b, IR_SUB, greater, ir_cast(l->b, I32, ir_binary(l->b, self->op, x.left, x.right))));
}

static const Operator OPERATORS[] = {
    {"+", IR_ADD, add},      {"-", IR_SUB, add},        {"*", IR_MUL, plain},   {"/", IR_DIV, divide},
    {"%", IR_MOD, divide},   {"**", IR_POW, power},     {"&", IR_AND, bitwise}, {"|", IR_OR, bitwise},
    {"^", IR_XOR, bitwise},  {"<<", IR_SHL, shift},     {">>", IR_SHR, shift},  {"==", IR_EQ, plain},
    {"!=", IR_NE, plain},    {"<", IR_LT, plain},       {"<=", IR_LE, plain},   {">", IR_LT, reversed},
    {">=", IR_LE, reversed}, {"<=>", IR_LT, three_way},
};

static const Value *apply_operator(Lowering *l, const void *detail, const Value *const *x, int count, Place place) {
    const Operator *self = detail;
    return self->apply(l, self, x[0], x[count - 1], place);
}

static bool is_arithmetic(const Value *value) {
    return value->kind == VALUE_SCALAR || value->kind == VALUE_TUPLE;
}

// Values of different classes are unequal. A number stands for each field of a tuple.
static const Value *equality(Lowering *l, const void *detail, const Value *const *x, int count, Place place) {
    const Operator *self = detail;
    const Value *a = x[0], *b = x[1], *chosen = split_unions(l, self->name, equality, self, x, count, place);
    if (chosen) return chosen;
    if (a->kind == VALUE_SCALAR && b->kind == VALUE_SCALAR) return self->apply(l, self, a, b, place);
    if (a->kind == VALUE_TUPLE && b->kind == VALUE_TUPLE && a->count != b->count)
        fail_at(l->arena, place, "tuples of %d and %d fields meet; their lengths must be equal", a->count, b->count);
    bool comparable = (is_arithmetic(a) && is_arithmetic(b)) || !sort_compare(value_sort(a), value_sort(b));
    Inst *verdict = ir_bool(l->b, comparable == (self->op == IR_EQ));
    for (int i = 0; comparable && i < MAX(a->count, b->count); i++) {
        const Value *fields[] = {a->count ? a->items[i] : a, b->count ? b->items[i] : b};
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
    return chosen ? chosen : by_field(l, self->name, apply_operator, self, x, count, place);
}

const Value *apply_binary(Lowering *l, const char *name, const Value *a, const Value *b, Place place) {
    const Operator *self = OPERATORS;
    while (!same_text(self->name, name)) self++;
    const Value *x[] = {a, b};
    if (self->op == IR_EQ || self->op == IR_NE) return equality(l, self, x, 2, place);
    return self->op == IR_LT || self->op == IR_LE ? ordering(l, self, x, 2, place)
                                                  : by_field(l, name, apply_operator, self, x, 2, place);
}

// --- Unary operators

static const Value *apply_sign(Lowering *l, const void *detail, const Value *const *x, int count, Place place) {
    const char *name = detail;
    const Value *a = x[count - 1];
    if (name[0] == '~') need_bits(l, name, a, place);
    Inst *value = ir_cast(l->b, scalar_widen(a->type), a->inst);
    return value_number(l, name[0] == '+' ? value : ir_unary(l->b, name[0] == '-' ? IR_NEG : IR_NOT, value), a->weak);
}

const Value *apply_unary(Lowering *l, const char *name, const Value *a, Place place) {
    if (name[0] == '!') return value_scalar(l, ir_unary(l->b, IR_NOT, value_condition(l, a, place)));
    return by_field(l, name, apply_sign, name, &a, 1, place);
}
