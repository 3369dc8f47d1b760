#include "graph/folding.h"

#include "block/complex_values.h"
#include "graph/habits.h"
#include "scalar/special.h"
#include "support/basics.h"

#include <math.h>

static const char *const OP_NAMES[] = {"sum",    "product", "min",       "max",     "any",
                                       "all",    "bit_and", "bit_or",    "bit_xor", "mean",
                                       "argmin", "argmax",  "logaddexp", "set",     NULL};

static const Op COMBINERS[FOLD_MEAN + 1] = {IR_ADD, IR_MUL, IR_MIN, IR_MAX, IR_OR,
                                            IR_AND, IR_AND, IR_OR,  IR_XOR, IR_ADD};

static bool finds_position(FoldOp op) {
    return op == FOLD_ARGMIN || op == FOLD_ARGMAX;
}

static bool is_sum_or_product(FoldOp op) {
    return op == FOLD_SUM || op == FOLD_PRODUCT;
}

static bool is_bitwise(FoldOp op) {
    return op == FOLD_BIT_AND || op == FOLD_BIT_OR || op == FOLD_BIT_XOR;
}

static bool has_identity(FoldOp op) {
    return is_sum_or_product(op) || is_bitwise(op) || op == FOLD_ANY || op == FOLD_ALL || op == FOLD_MEAN ||
           op == FOLD_LOGADDEXP;
}

// These take a field whole, whatever its type, and have a flag after its leaves.
static bool takes_whole(const Part *part) {
    return part->op == FOLD_SET || part->op == FOLD_FUNCTION;
}

static bool has_init(const Folding *f) {
    return f->onto || blocks_given(&f->init);
}

static const char *part_name(const Part *part) {
    return part->function ? part->function->name : OP_NAMES[part->op];
}

// --- Choosing operators and types

static Part read_operator(const Folding *f, const Term *term) {
    const Step *step = f->step;
    if (!term_given(term)) return (Part){.op = FOLD_SUM, .place = step->value.place};
    const char *name = term->phrase.text;
    int op = name_find(OP_NAMES, name);
    bool can_be_hidden = op == FOLD_SET || op == FOLD_LOGADDEXP;
    if (can_be_hidden && find_definition(step->checker->environment, name)) op = -1;
    Part part = {.op = op < 0 ? FOLD_FUNCTION : (FoldOp)op, .place = term->phrase.place};
    if (op < 0) part.function = find_definition(step->checker->environment, name);
    if (op < 0 && !part.function) {
        Suggestion suggestion = {.unknown = name, .advice = habit_advice(OP_HABITS, name)};
        for (int i = 0; OP_NAMES[i]; i++) suggestion_offer(&suggestion, OP_NAMES[i]);
        EACH (definition, step->checker->environment->definitions)
            if (!definition->owner && definition->parameters.count == 2 &&
                !is_private(definition->home, definition->name))
                suggestion_offer(&suggestion, definition->name);
        if (!suggestion.advice && !suggestion.nearest)
            suggestion.advice =
                "write sum, product, min, max or another built-in, or the name of a 'def' of two arguments";
        fail_at(step->arena, part.place, "unknown operator or function '%s'%s", name,
                suggestion_hint(&suggestion).text);
    }
    Verb verb = step->draft->verb;
    bool is_foreign = (finds_position(part.op) && verb != VERB_REDUCE) || (part.op == FOLD_MEAN && verb == VERB_SCAN) ||
                      (part.op == FOLD_SET && verb != VERB_SCATTER);
    if (is_foreign) fail_at(step->arena, part.place, "'%s' has no operator '%s'", VERB_NAMES[verb], name);
    bool may_be_empty = verb == VERB_SCATTER || term_bool(step->arena, &step->keys[KEY_EXCLUSIVE], "exclusive");
    if (f->onto && part.op == FOLD_MEAN) fail_at(step->arena, part.place, "'mean' takes no 'onto'");
    if (has_init(f) && (finds_position(part.op) || part.op == FOLD_MEAN))
        fail_at(step->arena, f->init.place, "'%s' takes no 'init'", name);
    if (!has_init(f) && may_be_empty && !has_identity(part.op))
        fail_at(step->arena, part.place, "'%s' needs 'init'%s here, as the result where there is nothing to fold", name,
                verb == VERB_SCATTER ? " or 'onto'" : "");
    return part;
}

static Scalar natural_type(const Folding *f, FoldOp op, Scalar value) {
    if (finds_position(op)) return I64;
    if (scalar_is_float(value)) return value;
    if (op == FOLD_MEAN || op == FOLD_LOGADDEXP) return f->step->l->default_float;
    return is_sum_or_product(op) && value != U64 ? I64 : value;
}

static void check_operand(const Folding *f, const Part *part, Scalar type) {
    const char *needs = NULL;
    if ((part->op == FOLD_ANY || part->op == FOLD_ALL) && type != BOOL) needs = "bool values";
    if (is_bitwise(part->op) && scalar_is_float(type)) needs = "integers or bools";
    if (is_sum_or_product(part->op) && type == BOOL) needs = "a number as its type";
    if (part->op == FOLD_LOGADDEXP && !scalar_is_float(type)) needs = "a float as its type";
    if (needs) fail_at(f->step->arena, part->place, "'%s' needs %s, not %s", part_name(part), needs, scalar_name(type));
}

// As in NumPy, a running sum starts from its first value, and any other sum from 0. Only -0.0 leaves -0.0 as it is.
static bool keeps_negative_zero(const Folding *f, FoldOp op, Scalar type) {
    return f->step->draft->verb == VERB_SCAN && op == FOLD_SUM && scalar_is_float(type);
}

static Number identity_of(const Folding *f, FoldOp op, Scalar type) {
    if (keeps_negative_zero(f, op, type)) return (Number){.f = -0.0};
    bool highest = op == FOLD_MIN || op == FOLD_ARGMIN;
    bool lowest = op == FOLD_MAX || op == FOLD_ARGMAX || op == FOLD_LOGADDEXP;
    if (lowest && type == BOOL) return (Number){0};
    if (highest || lowest) return number_cast(type, F64, (Number){.f = highest ? INFINITY : -INFINITY});
    return number_cast(type, I64,
                       (Number){.i = op == FOLD_PRODUCT                     ? 1
                                     : op == FOLD_ALL || op == FOLD_BIT_AND ? -1
                                                                            : 0});
}

static void add_scalar(Folding *f, InstVec *operands, Inst *operand, Number identity) {
    PUSH(f->step->arena, f->scalars, operand->type);
    PUSH(f->step->arena, f->identity, identity);
    PUSH(f->step->arena, *operands, operand);
}

// A NaN among the operands of a built-in operator is sure to decide the result. A scan shows as much at each position.
static Inst *trap_operand(const Folding *f, Inst *operand) {
    return f->step->draft->verb == VERB_SCAN ? operand : trap_if_nan(f->step, operand);
}

// Float sums run in f64, so that they do not drift.
static const Type *lift_leaf(Folding *f, Part part, const Value *value, const Type *declared, Inst *ordinal,
                             InstVec *operands) {
    Lowering *l = f->step->l;
    const Type *stored = value_stored_type(l, value);
    part.type = declared ? declared : type_scalar(natural_type(f, part.op, stored->scalar));
    part.first = f->scalars.count;
    if (part.type->kind != TYPE_SCALAR) value_convert(l, value, part.type, part.place); // says why it cannot be
    bool as_stored = finds_position(part.op) || (part.op == FOLD_MEAN && !declared);
    Inst *operand = value_convert(l, value, as_stored ? stored : part.type, f->step->value.place)->inst;
    check_operand(f, &part, operand->type);
    operand = trap_operand(f, operand);
    bool adds = part.op == FOLD_SUM || part.op == FOLD_MEAN;
    part.adds_singles = adds && (operand->type == F32 || scalar_is_half(operand->type));
    if (part.op == FOLD_MEAN || (part.op == FOLD_SUM && scalar_is_float(operand->type)))
        operand = ir_cast(l->b, F64, operand);
    bool is_inexact = part.op == FOLD_PRODUCT || part.op == FOLD_LOGADDEXP;
    if (is_inexact && scalar_is_half(operand->type)) operand = ir_cast(l->b, F32, operand);
    add_scalar(f, operands, operand, identity_of(f, part.op, operand->type));
    if (finds_position(part.op)) add_scalar(f, operands, ordinal, (Number){.i = INT64_MAX});
    if (part.op == FOLD_LOGADDEXP) add_scalar(f, operands, ir_float(l->b, F64, 1), (Number){0});
    PUSH(l->arena, f->parts, part);
    return part.type;
}

static bool multiplies_complex(const Part *part) {
    return part->op == FOLD_PRODUCT && part->type->kind == TYPE_COMPLEX;
}

// A sum or a mean is that of each part on its own.
static const Type *lift_complex(Folding *f, Part part, const Value *value, const Type *declared, Inst *ordinal,
                                InstVec *operands) {
    Lowering *l = f->step->l;
    part.type = declared ? declared : value_stored_type(l, value);
    part.first = f->scalars.count;
    bool compares = part.op == FOLD_MIN || part.op == FOLD_MAX || finds_position(part.op);
    const char *name = arena_format(l->arena, "'%s'", part_name(&part));
    if (compares) refuse_order(l, value, name, part.place);
    value = value_convert(l, value, part.type, f->step->value.place);
    if (compares) refuse_order(l, value, name, part.place);
    if (!is_sum_or_product(part.op) && part.op != FOLD_MEAN)
        fail_at(l->arena, part.place, "%s cannot fold %s; 'sum', 'product', 'mean' and a function can", name,
                value_type_text(l, value));
    for (int i = 0; i < 2; i++) {
        if (multiplies_complex(&part))
            add_scalar(f, operands, trap_operand(f, value->items[i]->inst), (Number){.f = i ? 0 : 1});
        else
            lift_leaf(f, part, value->items[i], part.type->fields[i], ordinal, operands);
    }
    if (multiplies_complex(&part)) PUSH(l->arena, f->parts, part);
    return part.type;
}

// Neither `set` nor a function has an identity, so a flag that is false for "nothing yet" follows the leaves.
static const Type *lift_whole(Folding *f, Part part, const Value *value, const Type *declared, InstVec *operands) {
    Lowering *l = f->step->l;
    value = value_convert(l, value, declared ? declared : value_stored_type(l, value), f->step->value.place);
    part.type = value_stored_type(l, value);
    part.first = f->scalars.count;
    InstVec leaves = {0};
    value_flatten(l, value, &leaves);
    PUSH(l->arena, leaves, ir_bool(l->b, true));
    EACH (leaf, leaves) add_scalar(f, operands, *leaf, (Number){0});
    PUSH(l->arena, f->parts, part);
    return part.type;
}

static const Type *lift(Folding *f, const Term *op, const Value *value, const Type *declared, Inst *ordinal,
                        InstVec *operands) {
    Lowering *l = f->step->l;
    if (value->kind == VALUE_UNION && declared && declared->kind != TYPE_UNION)
        value = value_convert(l, value, declared, f->step->value.place);
    const char *folder =
        op->listed ? "a list of operators" : arena_format(l->arena, "'%s'", op->phrase.text ? op->phrase.text : "sum");
    Part part = op->listed ? (Part){0} : read_operator(f, op);
    if (!takes_whole(&part))
        value = value_without_nil(
            l, value,
            arena_format(l->arena, "%s cannot fold: a built-in operator takes no union, so skip nil with 'where'",
                         folder),
            f->step->value.place);
    if (op->listed && (value->kind != VALUE_TUPLE || op->items.count != value->count))
        fail_at(l->arena, op->phrase.place, "a list of %d operators needs a tuple of %d fields, not %s",
                op->items.count, op->items.count, value_type_text(l, value));
    if (!op->listed) {
        if (takes_whole(&part)) return lift_whole(f, part, value, declared, operands);
        const char *odd = !value_is_number(value) && value->kind != VALUE_TUPLE ? value_type_text(l, value)
                          : declared && !type_is_plain(declared)                ? type_text(l->arena, declared)
                                                                                : NULL;
        if (odd)
            fail_at(l->arena, f->step->value.place,
                    "'%s' takes no union, record or nil, but this is %s; narrow it with 'where', read a field, or fold "
                    "by a function",
                    part_name(&part), odd);
        bool becomes_complex = value->kind == VALUE_SCALAR && declared && declared->kind == TYPE_COMPLEX;
        if (value->kind == VALUE_COMPLEX || becomes_complex)
            return lift_complex(f, part, value, declared, ordinal, operands);
        if (value->kind == VALUE_SCALAR) return lift_leaf(f, part, value, declared, ordinal, operands);
    }
    if (declared && !kind_is_number(declared->kind) &&
        (declared->kind != TYPE_TUPLE || declared->count != value->count))
        fail_at(l->arena, op->phrase.place, "a value of type %s cannot be converted to %s", value_type_text(l, value),
                type_text(l->arena, declared));
    const Type **fields = NEW_ARRAY(l->arena, const Type *, value->count);
    for (int i = 0; i < value->count; i++)
        fields[i] = lift(f, term_item(op, i), value->items[i],
                         declared && declared->kind == TYPE_TUPLE ? declared->fields[i] : declared, ordinal, operands);
    return type_tuple(l->arena, fields, value->count);
}

// A plain reduce knows how many operands it has; otherwise means and empty extremes have to count them.
static bool needs_tally(const Folding *f) {
    Verb verb = f->step->draft->verb;
    bool uneven = verb == VERB_SCATTER || blocks_given(&f->step->where) || term_given(&f->step->keys[KEY_SEGMENTS]);
    EACH (part, f->parts) {
        bool may_fault = (part->op == FOLD_MIN || part->op == FOLD_MAX) && !has_init(f);
        if (uneven && (part->op == FOLD_MEAN || may_fault)) return true;
    }
    return false;
}

// --- Combining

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

// The sum is at least 1 unless it is empty, and its excess keeps its digits in an f32.
static Inst *logarithm_of_sum(Builder *b, Inst *const *x) {
    Inst *excess = ir_cast(b, x[0]->type, ir_binary(b, IR_SUB, x[1], ir_float(b, F64, 1)));
    return ir_binary(b, IR_ADD, x[0], ir_unary(b, IR_LOG1P, excess));
}

static void combine_part(Lowering *l, const Part *part, Inst *const *left, Inst *const *right, Inst **result) {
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

static Op sole_extreme(const Folding *f) {
    if (f->parts.count != 1 || f->tally >= 0) return 0;
    FoldOp op = f->parts.items[0].op;
    return op == FOLD_MIN || op == FOLD_ARGMIN ? IR_MIN : op == FOLD_MAX || op == FOLD_ARGMAX ? IR_MAX : 0;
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

static const Fold *make_fold(const Folding *f) {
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
        bool rounds = part->function
                          ? holds_floats(part->type)
                          : (is_sum_or_product(part->op) || part->op == FOLD_MEAN || part->op == FOLD_LOGADDEXP) &&
                                scalar_is_float(fold.types[part->first]);
        fold.exact &= !rounds;
        fold.commutative &= !takes_whole(part) || declared_commutative;
    }
    if (f->tally >= 0) result[f->tally] = ir_binary(l->b, IR_ADD, left[f->tally], right[f->tally]);
    for (int i = 0; i < count; i++) ir_result(l->b, result[i]);
    fold.adds_in_singles = find_sums_in_singles(f);
    fold.extreme = sole_extreme(f);
    fold.combine = finish_function(step->arena, l->b);
    return CLONE(step->arena, Fold, &fold, 1);
}

const Definition *folding_function(Step *step, const Term *op) {
    Folding f = {.step = step, .init = parse_blocks(step->checker, &step->keys[KEY_INIT])};
    return read_operator(&f, op).function;
}

static Inst **lift_value(Folding *f, const Value *value, const Type *declared, Inst *ordinal) {
    Step *step = f->step;
    InstVec operands = {0};
    f->type = lift(f, &step->keys[KEY_OP], value, declared, ordinal, &operands);
    if (needs_tally(f)) {
        f->tally = operands.count;
        add_scalar(f, &operands, ir_int(step->b, I64, 1), (Number){0});
    }
    f->fold = make_fold(f);
    return operands.items;
}

Inst **folding_lift(Folding *f, Step *step, Inst *ordinal) {
    *f = (Folding){.step = step, .init = parse_blocks(step->checker, &step->keys[KEY_INIT]), .tally = -1};
    return lift_value(f, lower_blocks(step->l, &step->value), step->type, ordinal);
}

Inst **folding_lift_onto(Folding *f, Step *step, const View *onto) {
    *f = (Folding){.step = step, .onto = onto, .tally = -1};
    const Value *value = step->type ? lower_value(step) : lower_blocks(step->l, &step->value);
    return lift_value(f, value, onto->type, ir_int(step->b, I64, 0));
}

// --- Finishing

static Inst *unless_empty(Lowering *l, const Part *part, Inst *filled, Inst *value) {
    if (!filled) return value;
    const char *message = arena_format(l->arena, "there is nothing to fold, and an empty '%s' has no result%s",
                                       part_name(part), finds_position(part->op) ? "" : " without 'init'");
    return lower_check(l, filled, value, filled, part->place, message);
}

static void finish_part(const Folding *f, Lowering *l, const Part *part, Inst *const *x, Inst *const *init,
                        Inst *length, InstVec *leaves) {
    Builder *b = l->b;
    int count = part->type->leaves;
    Inst **carried = NEW_ARRAY(l->arena, Inst *, count + 1);
    Inst **result = NEW_ARRAY(l->arena, Inst *, count + 1);
    if (init) {
        for (int i = 0; i < count; i++) carried[i] = ir_cast(b, x[i]->type, init[i]);
        carried[count] = part->op == FOLD_LOGADDEXP ? ir_float(b, F64, 1) : ir_bool(b, true);
        combine_part(l, part, carried, x, result);
        x = result;
    }
    Inst *leaf = x[0];
    if (multiplies_complex(part)) {
        for (int i = 0; i < count; i++) PUSH(l->arena, *leaves, x[i]);
        return;
    }
    if (takes_whole(part)) {
        for (int i = 0; i < count; i++) PUSH(l->arena, *leaves, unless_empty(l, part, length ? x[count] : NULL, x[i]));
        return;
    }
    if (part->op == FOLD_MEAN)
        leaf = ir_binary(b, IR_DIV, leaf, ir_cast(b, F64, length));
    else if (part->op == FOLD_LOGADDEXP)
        leaf = logarithm_of_sum(b, x);
    else if (finds_position(part->op))
        leaf = unless_empty(l, part, ir_binary(b, IR_NE, x[1], ir_int(b, I64, INT64_MAX)), x[1]);
    else if (keeps_negative_zero(f, part->op, leaf->type) && !init && length)
        leaf = ir_select(b, ir_binary(b, IR_EQ, length, ir_int(b, I64, 0)), ir_float(b, leaf->type, 0), leaf);
    else if (!has_identity(part->op) && !init && length)
        leaf = unless_empty(l, part, ir_binary(b, IR_NE, length, ir_int(b, I64, 0)), leaf);
    PUSH(l->arena, *leaves, value_convert(l, value_scalar(l, leaf), part->type, part->place)->inst);
}

const Value *folding_finish(const Folding *f, Lowering *l, Inst *const *scalars, Inst *length) {
    InstVec init = {0};
    InstVec leaves = {0};
    if (f->onto)
        value_flatten(l, current_element(l, f->onto), &init);
    else if (blocks_given(&f->init))
        value_spread(l, lower_without_position(l, &f->init), f->type, f->init.place, &init);
    if (f->tally >= 0) length = scalars[f->tally];
    EACH (part, f->parts)
        finish_part(f, l, part, scalars + part->first, init.count ? init.items + leaves.count : NULL, length, &leaves);
    Inst *const *next = leaves.items;
    return value_of_leaves(l, f->type, &next);
}

// --- Guards

Filter filter_open(Step *step) {
    Filter filter = {.holds = blocks_given(&step->where) ? lower_where(step) : ir_bool(step->b, true)};
    filter.scope = ir_open_scope(step->b);
    filter.test = ir_open_if(step->b, filter.holds);
    return filter;
}

Inst **filter_close(Step *step, Filter filter, Inst *const *values, Inst *const *others, int count) {
    ir_jump(step->b, filter.scope, values, count);
    ir_close(step->b, filter.test);
    ir_jump(step->b, filter.scope, others, count);
    ir_close(step->b, filter.scope);
    return filter.scope->phis.items;
}
