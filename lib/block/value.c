#include "block/lowering.h"

#include "support/basics.h"

const Value NIL_VALUE = {.kind = VALUE_NIL}, NEVER_VALUE = {.kind = VALUE_NEVER};

const Value *value_number(Lowering *l, Inst *inst, bool weak) {
    Value value = {
        .kind = VALUE_SCALAR, .type = inst->type, .weak = weak && inst->type != BOOL, .inst = inst, .leaves = 1};
    return CLONE(l->arena, Value, &value, 1);
}

const Value *value_scalar(Lowering *l, Inst *inst) {
    return value_number(l, inst, false);
}

const Value *value_weak_int(Lowering *l, int64_t value) {
    return value_number(l, ir_int(l->b, I64, value), true);
}

static bool nests_deeper(const Value *value, int levels) {
    for (int i = 0; i < value->count; i++)
        if (levels == 0 || nests_deeper(value->items[i], levels - 1)) return true;
    return false;
}

const Value *value_tuple(Lowering *l, const Value *const *items, int count, Place place) {
    Value tuple = {.kind = VALUE_TUPLE, .count = count, .items = CLONE(l->arena, const Value *, items, count)};
    for (int i = 0; i < count; i++) tuple.leaves += MAX(items[i]->leaves, 1);
    if (!count) fail_at(l->arena, place, "a tuple cannot be empty");
    if (tuple.leaves > MAX_LEAVES) fail_at(l->arena, place, "a tuple holds at most %d numbers", MAX_LEAVES);
    if (nests_deeper(&tuple, MAX_TYPE_DEPTH))
        fail_at(l->arena, place, "tuples nest deeper than the limit of %d", MAX_TYPE_DEPTH);
    return CLONE(l->arena, Value, &tuple, 1);
}

const Value *value_of_leaves(Lowering *l, const Type *type, Inst *const **leaves) {
    if (type->kind == TYPE_SCALAR) return value_scalar(l, *(*leaves)++);
    const Value **items = NEW_ARRAY(l->arena, const Value *, type->count);
    for (int i = 0; i < type->count; i++) items[i] = value_of_leaves(l, type->fields[i], leaves);
    return value_tuple(l, items, type->count, (Place){0});
}

void value_flatten(Lowering *l, const Value *value, InstVec *leaves) {
    if (value->inst) PUSH(l->arena, *leaves, value->inst);
    for (int i = 0; i < value->count; i++) value_flatten(l, value->items[i], leaves);
}

const char *value_type_text(Lowering *l, const Value *value) {
    switch (value->kind) {
    case VALUE_SCALAR: return !value->weak ? scalar_name(value->type) : value->type == F64 ? "float" : "integer";
    case VALUE_OPTIONAL: return arena_format(l->arena, "%s | nil", value_type_text(l, value->items[0]));
    case VALUE_MIXED: return value->mixture;
    case VALUE_TUPLE: {
        Text text = {.arena = l->arena};
        for (int i = 0; i < value->count; i++)
            text_add(&text, "%s%s", i ? ", " : "[", value_type_text(l, value->items[i]));
        text_add(&text, "]");
        return text_string(&text);
    }
    default: return "nil";
    }
}

static const Value *unwrap(Lowering *l, const Value *optional, Place place) {
    InstVec leaves = {0};
    value_flatten(l, optional->items[0], &leaves);
    EACH (leaf, leaves)
        *leaf = lower_check(l, optional->inst, *leaf, optional->inst, place,
                            "this is nil: it was given no value on the path taken");
    Inst *const *next = leaves.items;
    return rebuild(l, optional->items[0], &next);
}

// In a loop, a later pass may find that an earlier round assigns the value. Until then, 0 stands in for it.
static const Value *surely_nil(Lowering *l, Place place) {
    Error *error = NEW(l->arena, Error);
    error_at(error, STATUS_INVALID, place, "this is always nil, but a value is needed");
    for (const Frame *frame = l->frame; frame; frame = frame->caller) {
        if (!frame->breaks) continue;
        if (!l->doubt) l->doubt = error;
        return value_weak_int(l, 0);
    }
    *l->arena->error = *error;
    arena_unwind(l->arena);
}

const Value *value_present(Lowering *l, const Value *value, Place place) {
    switch (value->kind) {
    case VALUE_SCALAR: return value;
    case VALUE_NIL: return surely_nil(l, place);
    case VALUE_OPTIONAL: return value_present(l, unwrap(l, value, place), place);
    case VALUE_NEVER: fail_at(l->arena, place, "this gives no value, since it always jumps away");
    case VALUE_MIXED:
        fail_at(l->arena, place, "this is %s, depending on the path taken; a cast must give it one type",
                value->mixture);
    default: break;
    }
    const Value **items = NEW_ARRAY(l->arena, const Value *, value->count);
    bool changed = false;
    for (int i = 0; i < value->count; i++) {
        items[i] = value_present(l, value->items[i], place);
        changed |= items[i] != value->items[i];
    }
    return changed ? value_tuple(l, items, value->count, place) : value;
}

const Type *value_stored_type(Lowering *l, const Value *value) {
    if (value->kind == VALUE_SCALAR)
        return type_scalar(value->weak && value->type == F64 ? l->environment->default_float : value->type);
    const Type **fields = NEW_ARRAY(l->arena, const Type *, value->count);
    for (int i = 0; i < value->count; i++) fields[i] = value_stored_type(l, value->items[i]);
    return type_tuple(l->arena, fields, value->count);
}

Inst *cast_checked(Lowering *l, Inst *inst, Scalar type, Place place) {
    Builder *b = l->b;
    if (!scalar_is_integer(inst->type) || !scalar_is_integer(type) || ir_fits(inst, type))
        return ir_cast(b, type, inst);
    Inst *low = ir_const(b, inst->type, (Number){.u = (uint64_t)MAX(scalar_min(type), scalar_min(inst->type))});
    Inst *high = ir_const(b, inst->type, (Number){.u = (uint64_t)MIN(scalar_max(type), scalar_max(inst->type))});
    Inst *fits = ir_binary(b, IR_AND, ir_binary(b, IR_LE, low, inst), ir_binary(b, IR_LE, inst, high));
    return lower_check(l, fits, ir_cast(b, type, inst), inst, place,
                       arena_format(l->arena, "{value} does not fit %s", scalar_name(type)));
}

// A scalar type applies to every field of a tuple.
const Value *value_convert(Lowering *l, const Value *value, const Type *type, Place place) {
    if (type->kind == TYPE_TUPLE && type->count != value->count)
        fail_at(l->arena, place, "a value of type %s cannot be converted to %s", value_type_text(l, value),
                type_text(l->arena, type));
    if (value->kind == VALUE_SCALAR) return value_scalar(l, cast_checked(l, value->inst, type->scalar, place));
    const Value **items = NEW_ARRAY(l->arena, const Value *, value->count);
    for (int i = 0; i < value->count; i++)
        items[i] = value_convert(l, value->items[i], type->count ? type->fields[i] : type, place);
    return value_tuple(l, items, value->count, place);
}

void value_spread(Lowering *l, const Value *value, const Type *type, Place place, InstVec *leaves) {
    if (value->count && value->count != type->count)
        fail_at(l->arena, place, "this is %s, but %s is needed", value_type_text(l, value), type_text(l->arena, type));
    if (!type->count) PUSH(l->arena, *leaves, value_convert(l, value, type, place)->inst);
    for (int i = 0; i < type->count; i++)
        value_spread(l, value->count ? value->items[i] : value, type->fields[i], place, leaves);
}

bool value_promotes_to(const Value *value, const Type *type) {
    if (value->count != type->count) return false;
    for (int i = 0; i < value->count; i++)
        if (!value_promotes_to(value->items[i], type->fields[i])) return false;
    if (value->count || value->type == type->scalar) return true;
    if (value->weak) return scalar_is_float(type->scalar) || (value->type == I64 && type->scalar != BOOL);
    Scalar promoted;
    return scalar_promote(value->type, type->scalar, &promoted) && promoted == type->scalar;
}

Inst *value_condition(Lowering *l, const Value *value, Place place) {
    if (value->kind == VALUE_NEVER) return ir_bool(l->b, false);
    const Value *present = value_present(l, value, place);
    if (value->kind == VALUE_NIL) return ir_bool(l->b, false);
    if (present->kind != VALUE_SCALAR || present->type != BOOL)
        fail_at(l->arena, place, "a condition must be bool, not %s; compare it, as in x != 0",
                value_type_text(l, value));
    return present->inst;
}

const Value *need_scalar(Lowering *l, const Value *value, Place place, const char *role) {
    if (value->kind != VALUE_SCALAR)
        fail_at(l->arena, place, "%s must be a number, not the tuple %s", role, value_type_text(l, value));
    return value;
}

Inst *value_integer(Lowering *l, const Value *value, Place place, const char *role) {
    value = value_present(l, value, place);
    if (value->kind != VALUE_SCALAR || !scalar_is_integer(value->type))
        fail_at(l->arena, place, "%s must be an integer, not %s", role, value_type_text(l, value));
    return ir_cast(l->b, I64, value->inst);
}

int64_t need_constant(Lowering *l, const Value *value, Place place, const char *role) {
    const Inst *inst = value_integer(l, value, place, role);
    if (!ir_is_const(inst))
        fail_at(l->arena, place, "%s must be a constant, made of literals, const params and sizes of tuples", role);
    return inst->value.i;
}
