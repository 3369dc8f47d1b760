// The built-in functions, in one table. Most are written for scalars, and apply to tuples field by field.
#include "block/lowering.h"

#include "block/habits.h"
#include "scalar/ordered.h"
#include "scalar/special.h"
#include "support/basics.h"

#include <math.h>

typedef struct Builtin Builtin;

typedef struct {
    Lowering *l;
    Builder *b;
    const Builtin *self;
    const Value *const *x;
    int count;
    Place place;
} Call;

struct Builtin {
    const char *name;
    int least, most; // arguments
    const Value *(*apply)(const Call *call);
    int detail; // an operation, a type or an amount
    bool takes_tuples;
    bool takes_complex; // any other that is given a complex number is looked for in complex_values.c
};

static const Value *like_first(const Call *c, Inst *result) {
    return value_number(c->l, result, c->x[0]->weak);
}

static const Value *call_on_scalars(Lowering *l, const void *self, const Value *const *x, int count, Place place) {
    const Builtin *builtin = self;
    if (!builtin->takes_complex && any_is_complex(x, count))
        return apply_complex_builtin(l, builtin->name, x, count, place);
    return builtin->apply(&(Call){l, l->b, builtin, x, count, place});
}

static const Value *call_on_tuples(Lowering *l, const void *self, const Value *const *x, int count, Place place) {
    const Value **present = NEW_ARRAY(l->arena, const Value *, count);
    for (int i = 0; i < count; i++) present[i] = value_present(l, x[i], place);
    const Value *chosen = split_unions(l, ((const Builtin *)self)->name, call_on_tuples, self, present, count, place);
    return chosen ? chosen : call_on_scalars(l, self, present, count, place);
}

// --- Casts and numbers

static const Value *cast(const Call *c) {
    refuse_as_real(c->l, c->x[0], (Scalar)c->self->detail, c->place);
    return value_scalar(c->l, cast_number(c->l, c->x[0], (Scalar)c->self->detail));
}

static const Value *to_float(const Call *c) {
    const Value *x = c->x[0];
    refuse_as_real(c->l, x, c->l->default_float, c->place);
    if (scalar_is_float(x->type) && !x->weak) return x;
    return value_scalar(c->l, cast_number(c->l, x, c->l->default_float));
}

static Inst *widened(const Call *c) {
    return ir_cast(c->b, scalar_widen(c->x[0]->type), c->x[0]->inst);
}

static const Value *absolute(const Call *c) {
    return like_first(c, ir_unary(c->b, IR_ABS, widened(c)));
}

static const Value *sign(const Call *c) {
    return like_first(c, ir_sign(c->b, widened(c)));
}

static const Value *is_zero(const Call *c) {
    return apply_binary(c->l, "==", c->x[0], value_weak_int(c->l, 0), c->place);
}

static const Value *division(const Call *c) {
    return apply_division(c->l, (Op)c->self->detail, c->x[0], c->x[1], c->place);
}

static const Value *whole_division(const Call *c) {
    return apply_whole_division(c->l, c->x[0], c->x[1], c->place);
}

// For a built-in that compares them.
static const Value **unite_numbers(Lowering *l, const char *name, const Value *const *x, int count, Place place) {
    const Value **united = unite(l, x, count, place);
    if (united[0]->kind == VALUE_COMPLEX) refuse_order(l, united[0], arena_format(l->arena, "'%s'", name), place);
    if (united[0]->kind != VALUE_SCALAR)
        fail_at(l->arena, place, "the values here are %s, but have to be numbers of one type",
                value_type_text(l, united[0]));
    return united;
}

static const Value *extreme_of_scalars(Lowering *l, const void *self, const Value *const *x, int count, Place place) {
    const Builtin *builtin = self;
    const Value **united = unite_numbers(l, builtin->name, x, count, place);
    Inst *best = united[0]->inst;
    for (int i = 1; i < count; i++) best = ir_binary(l->b, (Op)builtin->detail, best, united[i]->inst);
    return value_number(l, best, united[0]->weak);
}

static const Value *need_tuple(const Call *c) {
    if (c->x[0]->kind != VALUE_TUPLE)
        fail_at(c->l->arena, c->place, "'%s' of one value needs a tuple, not %s%s", c->self->name,
                value_type_text(c->l, c->x[0]), habit_hint(ARGUMENT_HABITS, c->self->name).text);
    return c->x[0];
}

static const Value *extreme(const Call *c) {
    if (c->count > 1 || c->x[0]->kind == VALUE_COMPLEX)
        return by_field(c->l, c->self->name, extreme_of_scalars, c->self, c->x, c->count, c->place);
    return by_field(c->l, c->self->name, extreme_of_scalars, c->self, need_tuple(c)->items, c->x[0]->count, c->place);
}

static const Value *clamped(const Call *c) {
    const Value **x = unite_numbers(c->l, c->self->name, c->x, 3, c->place);
    return value_number(c->l, ir_binary(c->b, IR_MIN, ir_binary(c->b, IR_MAX, x[0]->inst, x[1]->inst), x[2]->inst),
                        x[0]->weak);
}

// --- Integers

static Inst *integer(const Call *c) {
    value_integer(c->l, c->x[0], c->place, arena_format(c->l->arena, "the argument of '%s'", c->self->name));
    return widened(c);
}

static const Value *parity(const Call *c) {
    Inst *x = integer(c);
    Inst *bit = ir_binary(c->b, IR_AND, x, ir_int(c->b, x->type, 1));
    return value_scalar(c->l, ir_binary(c->b, IR_EQ, bit, ir_int(c->b, x->type, c->self->detail)));
}

static const Value *neighbour(const Call *c) {
    Inst *x = integer(c);
    return like_first(c, ir_binary(c->b, IR_ADD, x, ir_int(c->b, x->type, c->self->detail)));
}

static const Value *bit_count(const Call *c, Inst *count) {
    return like_first(c, ir_cast(c->b, c->x[0]->weak ? I64 : I32, count));
}

static const Value *bit_length(const Call *c) {
    Inst *x = integer(c);
    if (scalar_is_signed(x->type)) x = ir_binary(c->b, IR_MAX, x, ir_unary(c->b, IR_NOT, x));
    Inst *width = ir_int(c->b, x->type, scalar_bits(x->type));
    return bit_count(c, ir_binary(c->b, IR_SUB, width, ir_unary(c->b, IR_LEADING_ZEROS, x)));
}

static const Value *popcount(const Call *c) {
    Inst *bits = ir_cast(c->b, scalar_unsigned(c->x[0]->type), integer(c));
    return bit_count(c, ir_unary(c->b, IR_POPCOUNT, bits));
}

// --- Floats

// Converts the first `count` arguments to one float type. True if that is weak.
static bool as_floats(const Call *c, int count, Inst **floats) {
    bool weak = true;
    bool any_float = false;
    bool any_double = false;
    for (int i = 0; i < count; i++) {
        weak &= c->x[i]->weak;
        any_float |= !c->x[i]->weak && scalar_is_float(c->x[i]->type);
        any_double |= !c->x[i]->weak && c->x[i]->type == F64;
    }
    Scalar type = weak || any_double ? F64 : any_float ? F32 : c->l->default_float;
    floats[0] = cast_number(c->l, c->x[0], type);
    for (int i = 1; i < count; i++) floats[i] = cast_number(c->l, c->x[i], type);
    return weak;
}

static const Value *float_function(const Call *c) {
    Inst *x[3] = {0};
    bool weak = as_floats(c, c->count, x);
    return value_number(
        c->l, ir_make(c->b, (Model){.op = (Op)c->self->detail, .type = x[0]->type, .arg_count = c->count, .args = x}),
        weak);
}

static const Value *inverse_erf(const Call *c) {
    Inst *x;
    bool weak = as_floats(c, 1, &x);
    return value_number(c->l, ir_erfinv(c->b, x), weak);
}

static const Value *log_of_exponentials(const Call *c) {
    Inst *x[2];
    bool weak = as_floats(c, 2, x);
    return value_number(c->l, ir_logaddexp(c->b, x[0], x[1]), weak);
}

static const Value *rounding(const Call *c) {
    return scalar_is_float(c->x[0]->type) ? like_first(c, ir_unary(c->b, (Op)c->self->detail, c->x[0]->inst)) : c->x[0];
}

static const Value *scale_by_power(const Call *c) {
    Inst *x;
    Inst *exponent = ir_cast(c->b, I32, ir_cast(c->b, c->x[1]->type == F64 ? F64 : F32, c->x[1]->inst)); // saturates
    bool weak = as_floats(c, 1, &x);
    if (weak && !c->x[1]->weak) x = ir_cast(c->b, c->l->default_float, x);
    return value_number(c->l, ir_binary(c->b, IR_LDEXP, x, exponent), weak && c->x[1]->weak);
}

static const Value *is_nan(const Call *c) {
    return value_scalar(c->l, ir_binary(c->b, IR_NE, c->x[0]->inst, c->x[0]->inst));
}

static const Value *against_infinity(const Call *c) {
    Inst *x;
    as_floats(c, 1, &x);
    return value_scalar(
        c->l, ir_binary(c->b, (Op)c->self->detail, ir_unary(c->b, IR_ABS, x), ir_float(c->b, x->type, INFINITY)));
}

// --- Complex numbers, and what they have in common with real ones

static const Value *cast_to_complex(const Call *c) {
    return value_convert(c->l, c->x[0], type_complex((Scalar)c->self->detail), c->place);
}

static const Value *new_complex(const Call *c) {
    Inst *parts[2];
    bool weak = as_floats(c, 2, parts);
    Complex z = {parts[0], parts[1]};
    return value_complex(c->l, weak ? complex_cast(c->b, c->l->default_float, z) : z, false);
}

static const Value *itself(const Call *c) {
    return c->x[0];
}

static const Value *zero_like(const Call *c) {
    return like_first(c, ir_int(c->b, c->x[0]->type, 0));
}

static const Value *square(const Call *c) {
    return apply_binary(c->l, "*", c->x[0], c->x[0], c->place);
}

static const Value *angle(const Call *c) {
    Inst *x;
    bool weak = as_floats(c, 1, &x);
    return value_number(c->l, complex_arg(c->b, complex_of_real(c->b, x)), weak);
}

// --- Random numbers

enum { RANDOM_BITS, RANDOM_UNIFORM, RANDOM_NORMAL };

static const Value *random_number(const Call *c) {
    Inst *seed = value_integer(c->l, c->x[0], c->place, "the seed");
    Inst *counter = value_integer(c->l, c->x[1], c->place, "the counter");
    Inst *stream = c->count > 2 ? value_integer(c->l, c->x[2], c->place, "the stream") : ir_int(c->b, I64, 0);
    Inst *words[4];
    philox(c->b, seed, counter, stream, c->self->detail == RANDOM_NORMAL, words);
    Scalar type = c->l->default_float;
    if (c->self->detail == RANDOM_BITS) return value_scalar(c->l, words[0]);
    return value_scalar(c->l, c->self->detail == RANDOM_UNIFORM ? random_uniform(c->b, type, words[0], words[1])
                                                                : random_normal(c->b, type, words));
}

// --- Tuples

static const Value *new_tuple(const Call *c) {
    if (!value_is_constant(c->x[0])) return new_long_scratch(c->l, c->x[0], c->x[1], c->place);
    int64_t count = need_constant(c->l, c->x[0], c->place, "the count of Array.new");
    if (count < 1 || count > LONGEST_SCRATCH)
        fail_at(c->l->arena, c->place, "the count of Array.new must be from 1 to 2^20");
    if (count * count_numbers(c->x[1]) > MAX_LEAVES) return new_long_scratch(c->l, c->x[0], c->x[1], c->place);
    const Value *fill = unpacked(c->l, c->x[1], c->place);
    const Value **items = NEW_ARRAY(c->l->arena, const Value *, count);
    for (int i = 0; i < count; i++) items[i] = fill;
    return value_tuple(c->l, items, (int)count, c->place);
}

static const Value *tuple_size(const Call *c) {
    return value_weak_int(c->l, need_tuple(c)->count);
}

static const Value *tuple_sum(const Call *c) {
    const Value *tuple = need_tuple(c);
    const Value *sum = apply_unary(c->l, "+", tuple->items[0], c->place);
    for (int i = 1; i < tuple->count; i++)
        sum = apply_binary(c->l, "+", i == 1 ? tuple->items[0] : sum, tuple->items[i], c->place);
    return sum;
}

static const Value *tuple_dot(const Call *c) {
    for (int i = 0; i < 2; i++)
        if (c->x[i]->kind != VALUE_TUPLE)
            fail_at(c->l->arena, c->place, "'dot' needs two tuples, not %s%s", value_type_text(c->l, c->x[i]),
                    habit_hint(ARGUMENT_HABITS, "dot").text);
    Call products = *c;
    products.x = (const Value *[]){apply_binary(c->l, "*", c->x[0], c->x[1], c->place)};
    return tuple_sum(&products);
}

static const Value **ordered_fields(const Call *c) {
    int count = need_tuple(c)->count;
    const Value **fields = NEW_ARRAY(c->l->arena, const Value *, count);
    for (int i = 0; i < count; i++) fields[i] = value_present(c->l, c->x[0]->items[i], c->place);
    return unite_numbers(c->l, c->self->name, fields, count, c->place);
}

// NaN is the best, either way.
static const Value *tuple_best_place(const Call *c) {
    const Value **fields = ordered_fields(c);
    Inst *best = fields[0]->inst;
    Inst *place = ir_int(c->b, I64, 0);
    for (int i = 1; i < c->x[0]->count; i++) {
        Inst *x = fields[i]->inst;
        Inst *is_no_better =
            c->self->detail == IR_MIN ? ir_binary(c->b, IR_LE, best, x) : ir_binary(c->b, IR_LE, x, best);
        Inst *stays = ir_binary(c->b, IR_OR, is_no_better, ir_binary(c->b, IR_NE, best, best));
        best = ir_select(c->b, stays, best, x);
        place = ir_select(c->b, stays, place, ir_int(c->b, I64, i));
    }
    return value_variable(c->l, place);
}

static const Value *tuple_sort(const Call *c) {
    enum { LONGEST_NETWORK = 128 };
    const Value **fields = ordered_fields(c);
    int count = c->x[0]->count;
    if (count > LONGEST_NETWORK && c->l->domain && fields[0]->type != BOOL) {
        const Value *packed = pack_for_subscript(c->l, value_tuple(c->l, fields, count, c->place), NULL, c->place);
        return apply_scratch_builtin(c->l, "sort", packed, c->place);
    }
    Inst **numbers = NEW_ARRAY(c->l->arena, Inst *, count);
    for (int i = 0; i < count; i++) numbers[i] = fields[i]->inst;
    ir_sort_by_network(c->b, numbers, count);
    for (int i = 0; i < count; i++) fields[i] = value_number(c->l, numbers[i], fields[i]->weak);
    return value_tuple(c->l, fields, count, c->place);
}

// --- The table

#define ON_SCALARS(name, arguments, apply, detail) {name, arguments, arguments, apply, detail, false, false}
#define ON_NUMBERS(name, arguments, apply, detail) {name, arguments, arguments, apply, detail, false, true}
#define ON_TUPLES(name, least, most, apply, detail) {name, least, most, apply, detail, true, true}
#define MATH(name, arguments, op) ON_SCALARS(name, arguments, float_function, op)

// clang-format off
static const Builtin BUILTINS[] = {
    ON_NUMBERS("bool", 1, cast, BOOL),
    ON_NUMBERS("i8", 1, cast, I8),   ON_NUMBERS("i16", 1, cast, I16), ON_NUMBERS("i32", 1, cast, I32),
    ON_NUMBERS("i64", 1, cast, I64), ON_NUMBERS("u8", 1, cast, U8),   ON_NUMBERS("u16", 1, cast, U16),
    ON_NUMBERS("u32", 1, cast, U32), ON_NUMBERS("u64", 1, cast, U64), ON_NUMBERS("f32", 1, cast, F32),
    ON_NUMBERS("f64", 1, cast, F64), ON_NUMBERS("f16", 1, cast, F16), ON_NUMBERS("bf16", 1, cast, BF16),
    ON_NUMBERS("to_i", 1, cast, I64), ON_NUMBERS("to_f", 1, to_float, 0),

    ON_SCALARS("abs", 1, absolute, 0),         ON_SCALARS("magnitude", 1, absolute, 0),
    ON_SCALARS("zero?", 1, is_zero, 0),        ON_NUMBERS("clamp", 3, clamped, 0),
    ON_SCALARS("sign", 1, sign, 0),
    ON_SCALARS("div", 2, whole_division, 0),   MATH("fdiv", 2, IR_DIV),
    ON_SCALARS("modulo", 2, division, IR_MOD), ON_SCALARS("remainder", 2, division, IR_REM),
    ON_TUPLES("min", 1, MAX_LEAVES, extreme, IR_MIN), ON_TUPLES("max", 1, MAX_LEAVES, extreme, IR_MAX),

    ON_SCALARS("even?", 1, parity, 0),   ON_SCALARS("odd?", 1, parity, 1),
    ON_SCALARS("succ", 1, neighbour, 1), ON_SCALARS("next", 1, neighbour, 1), ON_SCALARS("pred", 1, neighbour, -1),
    ON_SCALARS("bit_length", 1, bit_length, 0), ON_SCALARS("popcount", 1, popcount, 0),

    MATH("sqrt", 1, IR_SQRT),   MATH("rsqrt", 1, IR_RSQRT), MATH("cbrt", 1, IR_CBRT),   MATH("hypot", 2, IR_HYPOT),
    MATH("exp", 1, IR_EXP),     MATH("exp2", 1, IR_EXP2),   MATH("expm1", 1, IR_EXPM1), MATH("pow", 2, IR_POW),
    MATH("log", 1, IR_LOG),     MATH("log2", 1, IR_LOG2),   MATH("log10", 1, IR_LOG10), MATH("log1p", 1, IR_LOG1P),
    MATH("sin", 1, IR_SIN),     MATH("cos", 1, IR_COS),     MATH("tan", 1, IR_TAN),
    MATH("asin", 1, IR_ASIN),   MATH("acos", 1, IR_ACOS),   MATH("atan", 1, IR_ATAN),   MATH("atan2", 2, IR_ATAN2),
    MATH("sinh", 1, IR_SINH),   MATH("cosh", 1, IR_COSH),   MATH("tanh", 1, IR_TANH),
    MATH("asinh", 1, IR_ASINH), MATH("acosh", 1, IR_ACOSH), MATH("atanh", 1, IR_ATANH),
    MATH("erf", 1, IR_ERF),     MATH("erfc", 1, IR_ERFC),   MATH("gamma", 1, IR_GAMMA), MATH("lgamma", 1, IR_LGAMMA),
    MATH("fma", 3, IR_FMA),     MATH("copysign", 2, IR_COPYSIGN), ON_SCALARS("ldexp", 2, scale_by_power, 0),
    ON_SCALARS("erfinv", 1, inverse_erf, 0),    ON_SCALARS("logaddexp", 2, log_of_exponentials, 0),
    ON_SCALARS("floor", 1, rounding, IR_FLOOR), ON_SCALARS("ceil", 1, rounding, IR_CEIL),
    ON_SCALARS("trunc", 1, rounding, IR_TRUNC), ON_SCALARS("round", 1, rounding, IR_ROUND),
    ON_SCALARS("rint", 1, rounding, IR_RINT),   ON_SCALARS("nan?", 1, is_nan, 0),
    ON_SCALARS("infinite?", 1, against_infinity, IR_EQ), ON_SCALARS("finite?", 1, against_infinity, IR_LT),

    ON_NUMBERS("c64", 1, cast_to_complex, F32), ON_NUMBERS("c128", 1, cast_to_complex, F64),
    ON_SCALARS("complex", 2, new_complex, 0),   ON_SCALARS("conj", 1, itself, 0),
    ON_SCALARS("real", 1, itself, 0),           ON_SCALARS("imag", 1, zero_like, 0),
    ON_SCALARS("abs2", 1, square, 0),           ON_SCALARS("arg", 1, angle, 0),

    {"rand_bits", 2, 3, random_number, RANDOM_BITS, false, false},
    {"rand", 2, 3, random_number, RANDOM_UNIFORM, false, false},
    {"randn", 2, 3, random_number, RANDOM_NORMAL, false, false},

    ON_TUPLES("Array.new", 2, 2, new_tuple, 0), ON_TUPLES("size", 1, 1, tuple_size, 0),
    ON_TUPLES("sum", 1, 1, tuple_sum, 0),       ON_TUPLES("sort", 1, 1, tuple_sort, 0),
    ON_TUPLES("argmin", 1, 1, tuple_best_place, IR_MIN), ON_TUPLES("argmax", 1, 1, tuple_best_place, IR_MAX),
    ON_TUPLES("dot", 2, 2, tuple_dot, 0),       ON_TUPLES("to_a", 1, 1, need_tuple, 0),
};
// clang-format on

static const struct {
    const char *name;
    double value;
} CONSTANTS[] = {{"PI", M_PI}, {"E", M_E}, {"INFINITY", INFINITY}, {"NAN", NAN}};

static _Noreturn void refuse_count(Lowering *l, const Builtin *self, int count, Place place) {
    if (!count) refuse_absent_name(l->arena, l->environment, self->name, place); // an array may be called `sum`
    const char *upto = self->most == self->least ? "" : arena_format(l->arena, " to %d", self->most);
    fail_at(l->arena, place, "'%s' takes %d%s argument%s, not %d%s", self->name, self->least, upto,
            self->most > 1 ? "s" : "", count, habit_hint(ARGUMENT_HABITS, self->name).text);
}

// NULL where a tuple's way will do.
static const Value *apply_to_scratch(Lowering *l, const char *name, const Value *x, Place place) {
    if (!l->effort->has_scratch || !holds_scratch(x)) return NULL;
    x = value_present(l, x, place);
    if (x->kind != VALUE_SCRATCH || (scratch_is_short(x) && !same_text(name, "size"))) return NULL;
    return apply_scratch_builtin(l, name, x, place);
}

const Value *apply_builtin(Lowering *l, const char *name, const Value *const *x, int count, Place place) {
    for (int i = 0; !count && i < COUNT_OF(CONSTANTS); i++)
        if (same_text(CONSTANTS[i].name, name)) return value_number(l, ir_float(l->b, F64, CONSTANTS[i].value), true);
    for (const Builtin *self = BUILTINS; self < BUILTINS + COUNT_OF(BUILTINS); self++) {
        if (!same_text(self->name, name)) continue;
        if (count < self->least || count > self->most) refuse_count(l, self, count, place);
        if (self->apply == new_tuple) return call_on_scalars(l, self, x, count, place);
        const Value *of_scratch = count == 1 ? apply_to_scratch(l, name, x[0], place) : NULL;
        if (of_scratch) return of_scratch;
        const Value **plain = NEW_ARRAY(l->arena, const Value *, count);
        for (int i = 0; i < count; i++) plain[i] = unpacked(l, x[i], place);
        return self->takes_tuples ? call_on_tuples(l, self, plain, count, place)
                                  : by_field(l, name, call_on_scalars, self, plain, count, place);
    }
    return NULL;
}

bool is_builtin(const char *name) {
    bool is_found = false;
    for (int i = 0; i < COUNT_OF(BUILTINS); i++) is_found |= same_text(BUILTINS[i].name, name);
    for (int i = 0; i < COUNT_OF(CONSTANTS); i++) is_found |= same_text(CONSTANTS[i].name, name);
    return is_found;
}

void offer_builtin_functions(Suggestion *suggestion) {
    for (int i = 0; i < COUNT_OF(BUILTINS); i++) suggestion_offer(suggestion, BUILTINS[i].name);
}

void offer_builtin_constants(Suggestion *suggestion) {
    for (int i = 0; i < COUNT_OF(CONSTANTS); i++) suggestion_offer(suggestion, CONSTANTS[i].name);
}
