#include "block/complex_values.h"

#include "block/lowering.h"

const Value *value_complex(Lowering *l, Complex z, bool weak) {
    const Value *parts[] = {value_number(l, z.real, weak), value_number(l, z.imaginary, weak)};
    return value_of_parts(l, parts[0], parts[1]);
}

const Value *value_of_parts(Lowering *l, const Value *real, const Value *imaginary) {
    Value value = {.kind = VALUE_COMPLEX,
                   .type = real->type,
                   .weak = real->weak,
                   .count = 2,
                   .items = CLONE(l->arena, const Value *, ((const Value *[]){real, imaginary}), 2),
                   .leaves = 2};
    return CLONE(l->arena, Value, &value, 1);
}

// The parts of a complex value, as they are.
static Complex value_parts(const Value *value) {
    return (Complex){value->items[0]->inst, value->items[1]->inst};
}

Complex value_as_complex(Lowering *l, const Value *value, Scalar part) {
    if (value->kind == VALUE_COMPLEX) return complex_cast(l->b, part, value_parts(value));
    return complex_of_real(l->b, cast_number(l, value, part));
}

const Value *value_real_part(const Value *value) {
    return value->kind == VALUE_COMPLEX ? value->items[0] : value;
}

// --- Refusals

static const char *stored_name(Lowering *l, const Value *value) {
    return type_text(l->arena, value_stored_type(l, value));
}

void refuse_order(Lowering *l, const Value *value, const char *asker, Place place) {
    if (value->kind != VALUE_COMPLEX) return;
    fail_at(l->arena, place, "%s needs an order, and %s has none; use 'abs' or 'real' of the numbers", asker,
            stored_name(l, value));
}

void refuse_as_real(Lowering *l, const Value *value, Scalar type, Place place) {
    if (value->kind != VALUE_COMPLEX) return;
    fail_at(l->arena, place, "%s cannot be converted to %s, which has no imaginary part; take 'real', 'imag' or 'abs'",
            stored_name(l, value), scalar_name(type));
}

static _Noreturn void refuse_operation(Lowering *l, const char *name, const Value *value, Place place) {
    fail_at(l->arena, place, "'%s' takes no complex number, but this is %s; apply it to 'real' and 'imag'", name,
            stored_name(l, value));
}

// --- Operators

static const Value *first_complex(const Value *const *x, int count) {
    for (int i = 0; i < count; i++)
        if (x[i]->kind == VALUE_COMPLEX) return x[i];
    return NULL;
}

bool any_is_complex(const Value *const *x, int count) {
    return first_complex(x, count) != NULL;
}

static const struct {
    const char *name;
    Complex (*apply)(Builder *b, Complex z, Complex w);
} OPERATORS[] = {
    {"+", complex_add}, {"-", complex_subtract}, {"*", complex_multiply}, {"/", complex_divide}, {"**", complex_power},
};

const Value *apply_complex_binary(Lowering *l, const char *name, const Value *a, const Value *b, Place place) {
    const Value *culprit = a->kind == VALUE_COMPLEX ? a : b;
    Scalar part = arithmetic_type(l, value_real_part(a), value_real_part(b), place);
    bool weak = a->weak && b->weak;
    Complex z = value_as_complex(l, a, part);
    if (same_text(name, "**") && scalar_is_integer(b->type) && ir_fits(b->inst, I64)) {
        report_lost_fraction(l, b);
        return value_complex(l, complex_whole_power(l->b, z, ir_cast(l->b, I64, b->inst)), weak);
    }
    Complex w = value_as_complex(l, b, part);
    for (int i = 0; i < COUNT_OF(OPERATORS); i++)
        if (same_text(OPERATORS[i].name, name)) return value_complex(l, OPERATORS[i].apply(l->b, z, w), weak);
    if (same_text(name, "==")) return value_scalar(l, complex_equal(l->b, z, w));
    if (same_text(name, "!=")) return value_scalar(l, ir_unary(l->b, IR_NOT, complex_equal(l->b, z, w)));
    refuse_operation(l, name, culprit, place);
}

const Value *apply_complex_unary(Lowering *l, const char *name, const Value *a, Place place) {
    if (name[0] == '~') refuse_operation(l, name, a, place);
    return name[0] == '-' ? value_complex(l, complex_negate(l->b, value_parts(a)), a->weak) : a;
}

// --- Built-ins

static Inst *real_part(UNUSED Builder *b, Complex z) {
    return z.real;
}

static Inst *imaginary_part(UNUSED Builder *b, Complex z) {
    return z.imaginary;
}

static Inst *is_zero(Builder *b, Complex z) {
    return complex_equal(b, z, complex_constant(b, z.real->type, 0, 0));
}

static const struct {
    const char *name;
    Inst *(*to_real)(Builder *b, Complex z);
    Complex (*to_complex)(Builder *b, Complex z);
    const char *operator;
} FUNCTIONS[] = {
    {"real", .to_real = real_part},
    {"imag", .to_real = imaginary_part},
    {"abs", .to_real = complex_abs},
    {"magnitude", .to_real = complex_abs},
    {"abs2", .to_real = complex_abs2},
    {"arg", .to_real = complex_arg},
    {"zero?", .to_real = is_zero},
    {"nan?", .to_real = complex_is_nan},
    {"finite?", .to_real = complex_is_finite},
    {"infinite?", .to_real = complex_is_infinite},
    {"conj", .to_complex = complex_conjugate},
    {"sqrt", .to_complex = complex_sqrt},
    {"exp", .to_complex = complex_exp},
    {"log", .to_complex = complex_log},
    {"sin", .to_complex = complex_sin},
    {"cos", .to_complex = complex_cos},
    {"pow", .operator = "**"},
    {"fdiv", .operator = "/"},
};

const Value *apply_complex_builtin(Lowering *l, const char *name, const Value *const *x, int count, Place place) {
    const Value *z = first_complex(x, count);
    for (int i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        if (!same_text(FUNCTIONS[i].name, name)) continue;
        if (FUNCTIONS[i].operator) return apply_complex_binary(l, FUNCTIONS[i].operator, x[0], x[1], place);
        if (FUNCTIONS[i].to_real) return value_number(l, FUNCTIONS[i].to_real(l->b, value_parts(z)), z->weak);
        return value_complex(l, FUNCTIONS[i].to_complex(l->b, value_parts(z)), z->weak);
    }
    if (same_text(name, "complex"))
        fail_at(l->arena, place, "the parts of a complex number are real, but this is %s", stored_name(l, z));
    refuse_operation(l, name, z, place);
}
