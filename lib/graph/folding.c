// Chooses the operators and types of a fold, and lifts its values.
#include "graph/fold_parts.h"

#include "block/complex_values.h"
#include "graph/habits.h"
#include "support/basics.h"

#include <math.h>

static const char *const OP_NAMES[] = {"sum",    "product", "min",       "max",     "any",
                                       "all",    "bit_and", "bit_or",    "bit_xor", "mean",
                                       "argmin", "argmax",  "logaddexp", "set",     NULL};

static bool has_init(const Folding *f) {
    return f->onto || blocks_given(&f->init);
}

const char *part_name(const Part *part) {
    return part->function ? part->function->name : OP_NAMES[part->op];
}

// --- Operators

static _Noreturn void refuse_operator(const Step *step, const char *name, Place place) {
    Suggestion suggestion = {.unknown = name, .advice = habit_advice(OP_HABITS, name)};
    for (int i = 0; OP_NAMES[i]; i++) suggestion_offer(&suggestion, OP_NAMES[i]);
    EACH (definition, step->checker->environment->definitions) {
        bool can_fold = !definition->owner && definition->parameters.count == 2;
        if (can_fold && !is_private(definition->home, definition->name))
            suggestion_offer(&suggestion, definition->name);
    }
    if (!suggestion.advice && !suggestion.nearest)
        suggestion.advice = "write sum, product, min, max or another built-in, or the name of a 'def' of two arguments";
    fail_at(step->arena, place, "unknown operator or function '%s'%s", name, suggestion_hint(&suggestion).text);
}

static Part read_operator(const Folding *f, const Term *term) {
    const Step *step = f->step;
    if (!term_given(term)) return (Part){.op = FOLD_SUM, .place = step->value.place};
    const char *name = term->phrase.text;
    int op = name_find(OP_NAMES, name);
    bool can_be_hidden = op == FOLD_SET || op == FOLD_LOGADDEXP;
    if (can_be_hidden && find_definition(step->checker->environment, name)) op = -1;
    Part part = {.op = op < 0 ? FOLD_FUNCTION : (FoldOp)op, .place = term->phrase.place};
    if (op < 0) part.function = find_definition(step->checker->environment, name);
    if (op < 0 && !part.function) refuse_operator(step, name, part.place);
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

static Number identity_of(const Folding *f, FoldOp op, Scalar type) {
    if (keeps_negative_zero(f, op, type)) return (Number){.f = -0.0};
    bool highest = op == FOLD_MIN || op == FOLD_ARGMIN;
    bool lowest = op == FOLD_MAX || op == FOLD_ARGMAX || op == FOLD_LOGADDEXP;
    if (lowest && type == BOOL) return (Number){0};
    if (highest || lowest) return number_cast(type, F64, (Number){.f = highest ? INFINITY : -INFINITY});
    bool has_all_bits = op == FOLD_ALL || op == FOLD_BIT_AND;
    return number_cast(type, I64, (Number){.i = has_all_bits ? -1 : op == FOLD_PRODUCT});
}

// --- Lifting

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
                        InstVec *operands);

// Each field has its own entry of a list of operators, or else the one operator.
static const Type *lift_tuple(Folding *f, const Term *op, const Value *value, const Type *declared, Inst *ordinal,
                              InstVec *operands) {
    Lowering *l = f->step->l;
    bool declares_fields = declared && declared->kind == TYPE_TUPLE && declared->count == value->count;
    if (declared && !declares_fields && !kind_is_number(declared->kind))
        fail_at(l->arena, op->phrase.place, "a value of type %s cannot be converted to %s", value_type_text(l, value),
                type_text(l->arena, declared));
    const Type **fields = NEW_ARRAY(l->arena, const Type *, value->count);
    for (int i = 0; i < value->count; i++) {
        const Type *type = declares_fields ? declared->fields[i] : declared;
        fields[i] = lift(f, term_item(op, i), value->items[i], type, ordinal, operands);
    }
    return type_tuple(l->arena, fields, value->count);
}

static const Value *without_nil(const Folding *f, const Term *op, const Value *value) {
    Lowering *l = f->step->l;
    const char *name = op->phrase.text ? op->phrase.text : "sum";
    const char *folder = op->listed ? "a list of operators" : arena_format(l->arena, "'%s'", name);
    const char *complaint =
        arena_format(l->arena, "%s cannot fold: a built-in operator takes no union, so skip nil with 'where'", folder);
    return value_without_nil(l, value, complaint, f->step->value.place);
}

static void require_plain(const Folding *f, const Part *part, const Value *value, const Type *declared) {
    Lowering *l = f->step->l;
    bool is_plain = value_is_number(value) || value->kind == VALUE_TUPLE;
    if (is_plain && (!declared || type_is_plain(declared))) return;
    fail_at(l->arena, f->step->value.place,
            "'%s' takes no union, record or nil, but this is %s; narrow it with 'where', read a field, or fold by a "
            "function",
            part_name(part), is_plain ? type_text(l->arena, declared) : value_type_text(l, value));
}

static const Type *lift(Folding *f, const Term *op, const Value *value, const Type *declared, Inst *ordinal,
                        InstVec *operands) {
    Lowering *l = f->step->l;
    if (value->kind == VALUE_UNION && declared && declared->kind != TYPE_UNION)
        value = value_convert(l, value, declared, f->step->value.place);
    if (op->listed) {
        value = without_nil(f, op, value);
        if (value->kind != VALUE_TUPLE || op->items.count != value->count)
            fail_at(l->arena, op->phrase.place, "a list of %d operators needs a tuple of %d fields, not %s",
                    op->items.count, op->items.count, value_type_text(l, value));
        return lift_tuple(f, op, value, declared, ordinal, operands);
    }
    Part part = read_operator(f, op);
    if (takes_whole(&part)) return lift_whole(f, part, value, declared, operands);
    value = without_nil(f, op, value);
    require_plain(f, &part, value, declared);
    if (value->kind == VALUE_TUPLE) return lift_tuple(f, op, value, declared, ordinal, operands);
    bool is_complex = value->kind == VALUE_COMPLEX || (declared && declared->kind == TYPE_COMPLEX);
    return (is_complex ? lift_complex : lift_leaf)(f, part, value, declared, ordinal, operands);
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
