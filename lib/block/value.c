#include "block/lowering.h"

#include "support/basics.h"

const Value NIL_VALUE = {.kind = VALUE_NIL}, NEVER_VALUE = {.kind = VALUE_NEVER};

static Value *new_number(Lowering *l, Inst *inst, bool weak) {
    spend(l, &l->effort->numbers, MAX_TERMS, "intermediate values");
    Value value = {
        .kind = VALUE_SCALAR, .type = inst->type, .weak = weak && inst->type != BOOL, .inst = inst, .leaves = 1};
    return CLONE(l->arena, Value, &value, 1);
}

const Value *value_number(Lowering *l, Inst *inst, bool weak) {
    return new_number(l, inst, weak);
}

const Value *value_variable(Lowering *l, Inst *inst) {
    Value *value = new_number(l, inst, false);
    value->computed = l->effort->numbers;
    return value;
}

bool value_is_constant(const Value *value) {
    if (value->kind == VALUE_COMPLEX) return value_is_constant(value->items[0]) && value_is_constant(value->items[1]);
    return value->inst && ir_is_const(value->inst) && !value->computed;
}

const Value *value_scalar(Lowering *l, Inst *inst) {
    return value_number(l, inst, false);
}

const Value *value_weak_int(Lowering *l, int64_t value) {
    return value_number(l, ir_int(l->b, I64, value), true);
}

static bool nests_deeper(const Value *value, int levels) {
    for (int i = 0; !value_is_number(value) && i < value->count; i++)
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

const Value *value_record(Lowering *l, const Type *record, const Value *const *fields) {
    Value value = {.kind = VALUE_RECORD,
                   .record = record,
                   .count = record->count,
                   .items = CLONE(l->arena, const Value *, fields, record->count),
                   .leaves = record->leaves};
    return CLONE(l->arena, Value, &value, 1);
}

const Value *value_union(Lowering *l, Inst *tag, const Value *const *members, int count) {
    int *tags = NEW_ARRAY(l->arena, int, count);
    Value value = {.kind = VALUE_UNION,
                   .type = U8,
                   .inst = tag,
                   .count = count,
                   .items = CLONE(l->arena, const Value *, members, count),
                   .tags = tags,
                   .leaves = 1};
    for (int i = 0; i < count; i++) value.leaves += members[tags[i] = i]->leaves;
    if (count > MAX_MEMBERS) fail_at(l->arena, l->place, "a union has at most %d members", MAX_MEMBERS);
    return CLONE(l->arena, Value, &value, 1);
}

Sort value_sort(const Value *value) {
    switch (value->kind) {
    case VALUE_COMPLEX:
    case VALUE_SCALAR: return type_sort(type_scalar(value->type));
    case VALUE_TUPLE: return (Sort){TYPE_TUPLE, value->count, NULL};
    case VALUE_SCRATCH:
        return (Sort){TYPE_TUPLE, scratch_is_short(value) ? (int)value->length->dim.constant : -1, NULL};
    case VALUE_RECORD: return type_sort(value->record);
    default: return (Sort){value->kind == VALUE_NIL ? TYPE_NIL : TYPE_UNION, 0, NULL};
    }
}

const Value *value_of_leaves(Lowering *l, const Type *type, Inst *const **leaves) {
    if (type->kind == TYPE_SCALAR) return value_scalar(l, *(*leaves)++);
    const Value **items = NEW_ARRAY(l->arena, const Value *, type->count);
    for (int i = 0; i < type->count; i++) items[i] = value_of_leaves(l, type->fields[i], leaves);
    switch (type->kind) {
    case TYPE_COMPLEX: return value_of_parts(l, items[0], items[1]);
    case TYPE_TUPLE: return value_tuple(l, items, type->count, (Place){0});
    case TYPE_RECORD: return value_record(l, type, items);
    case TYPE_UNION: return value_union(l, items[0]->inst, items + 1, type->count - 1);
    default: return &NIL_VALUE;
    }
}

void value_flatten(Lowering *l, const Value *value, InstVec *leaves) {
    if (value->inst) PUSH(l->arena, *leaves, value->inst);
    for (int i = 0; i < value->count; i++) value_flatten(l, value->items[i], leaves);
}

const char *value_type_text(Lowering *l, const Value *value) {
    switch (value->kind) {
    case VALUE_SCALAR: return !value->weak ? scalar_name(value->type) : value->type == F64 ? "float" : "integer";
    case VALUE_COMPLEX: return value->weak ? "complex" : type_text(l->arena, type_complex(value->type));
    case VALUE_RECORD: return value->record->name;
    case VALUE_MIXED: return value->mixture;
    case VALUE_SCRATCH: return arena_format(l->arena, "a scratch array of %s", value_type_text(l, value->items[0]));
    case VALUE_UNION:
    case VALUE_TUPLE: {
        Text text = {.arena = l->arena};
        for (int i = 0; i < value->count; i++)
            text_add(&text, "%s%s",
                     !i                           ? ""
                     : value->kind == VALUE_TUPLE ? ", "
                                                  : " | ",
                     value_type_text(l, value->items[i]));
        return arena_format(l->arena, value->kind == VALUE_TUPLE ? "[%s]" : "%s", text_string(&text));
    }
    default: return "nil";
    }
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

const Value *value_storable(Lowering *l, const Value *value, Place place) {
    if (value->kind == VALUE_NEVER) fail_at(l->arena, place, "this gives no value, since it always jumps away");
    if (value->kind == VALUE_MIXED)
        fail_at(l->arena, place, "this is %s, depending on the path taken; a cast must give it one type",
                value->mixture);
    for (int i = 0; value->kind != VALUE_RECORD && i < value->count; i++) value_storable(l, value->items[i], place);
    return value;
}

static bool is_present(const Value *member) {
    return member->kind != VALUE_NIL;
}

const Value *value_without_nil(Lowering *l, const Value *value, const char *lack, Place place) {
    return keep_members(l, value, is_present, lack, place);
}

const Value *value_present(Lowering *l, const Value *value, Place place) {
    if (value->kind == VALUE_NIL) return surely_nil(l, place);
    return value_without_nil(l, value_storable(l, value, place), "has no value to use", place);
}

const Value *as_subscripted(Lowering *l, const Value *value, Place place) {
    if (value_has_subscripts(value)) return value;
    value = keep_members(l, value_present(l, value, place), value_has_subscripts, "is no tuple", place);
    return value->kind == VALUE_UNION ? unpacked_once(l, value, place) : value;
}

const Value *as_tuple(Lowering *l, const Value *value, Place place) {
    return unpacked_once(l, as_subscripted(l, value, place), place);
}

const Type *value_stored_type(Lowering *l, const Value *value) {
    if (value->kind == VALUE_SCALAR)
        return type_scalar(value->weak && value->type == F64 ? l->default_float : value->type);
    if (value->kind == VALUE_COMPLEX) return type_complex(value->weak ? l->default_float : value->type);
    if (value->kind == VALUE_RECORD) return value->record;
    if (value->kind == VALUE_NIL) return &NIL_TYPE;
    const Type **fields = NEW_ARRAY(l->arena, const Type *, value->count);
    for (int i = 0; i < value->count; i++) fields[i] = value_stored_type(l, value->items[i]);
    return value->kind == VALUE_UNION ? type_union(l->arena, fields, value->count, (Place){0})
                                      : type_tuple(l->arena, fields, value->count);
}

static bool is_bool(const Value *member) {
    return member->kind == VALUE_SCALAR && member->type == BOOL;
}

static bool is_integer(const Value *member) {
    return member->kind == VALUE_SCALAR && scalar_is_integer(member->type);
}

Inst *value_condition(Lowering *l, const Value *value, Place place) {
    if (value->kind == VALUE_NEVER) return ir_bool(l->b, false);
    const Value *present = keep_members(l, value_present(l, value, place), is_bool, "is no bool", place);
    if (value->kind == VALUE_NIL) return ir_bool(l->b, false);
    if (!is_bool(present))
        fail_at(l->arena, place, "a condition must be bool, not %s; %s", value_type_text(l, value),
                value->kind == VALUE_UNION ? "test it, as in x.nil?" : "compare it, as in x != 0");
    return present->inst;
}

Inst *value_integer(Lowering *l, const Value *value, Place place, const char *role) {
    value = keep_members(l, value_present(l, value, place), is_integer, "is no integer", place);
    if (!is_integer(value))
        fail_at(l->arena, place, "%s must be an integer, not %s%s", role, value_type_text(l, value),
                value->kind == VALUE_SCALAR ? "; convert it, as in x.to_i" : "");
    return ir_cast(l->b, I64, value->inst);
}

int64_t need_constant(Lowering *l, const Value *value, Place place, const char *role) {
    const Inst *inst = value_integer(l, value, place, role);
    if (!ir_is_const(inst))
        fail_at(l->arena, place, "%s must be a constant, made of literals, const params and sizes of tuples", role);
    return inst->value.i;
}
