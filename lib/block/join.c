// The type of a value where paths meet.
#include "block/lowering.h"

#include "support/basics.h"

typedef VEC(const Value *) ValueVec;

static const Value *describe(Lowering *l, Value type) {
    for (int i = 0; i < type.count; i++) type.leaves += type.items[i]->leaves;
    return CLONE(l->arena, Value, &type, 1);
}

static const Value *mixed(Lowering *l, const Value *a, const Value *b) {
    if (a->kind == VALUE_MIXED || b->kind == VALUE_MIXED) return a->kind == VALUE_MIXED ? a : b;
    const char *mixture = arena_format(l->arena, "%s or %s", value_type_text(l, a), value_type_text(l, b));
    return describe(l, (Value){.kind = VALUE_MIXED, .mixture = mixture});
}

// The type that results when a weak value joins `type`. False for a negative constant and u64.
static bool admit_weak(const Lowering *l, const Value *weak, Scalar *type) {
    if (scalar_is_float(*type)) return true;
    if (weak->type == F64) *type = l->environment->default_float;
    if (weak->type == F64 || !weak->inst || !ir_is_const(weak->inst) || ir_fits(weak->inst, *type)) return true;
    if (*type == U64) return false;
    *type = ir_fits(weak->inst, scalar_widen(*type)) ? scalar_widen(*type) : I64;
    return true;
}

static const Value *join_numbers(Lowering *l, ValueVec values) {
    const Value *strong = NULL;
    Scalar type = I64;
    EACH (value, values) {
        if ((*value)->weak) continue;
        if (!strong)
            type = (*value)->type;
        else if ((*value)->type != type && !scalar_promote(type, (*value)->type, &type))
            return mixed(l, strong, *value);
        strong = *value;
    }
    EACH (value, values) {
        if (!strong && (*value)->type == F64) type = F64;
        if (strong && (*value)->weak && !admit_weak(l, *value, &type)) return mixed(l, strong, *value);
    }
    return describe(l, (Value){.kind = VALUE_SCALAR, .type = type, .weak = !strong, .leaves = 1});
}

static const Value *join_tuples(Lowering *l, ValueVec values) {
    int count = values.items[0]->count;
    const Value **fields = NEW_ARRAY(l->arena, const Value *, count),
                **column = NEW_ARRAY(l->arena, const Value *, values.count);
    for (int field = 0; field < count; field++) {
        for (int i = 0; i < values.count; i++) column[i] = values.items[i]->items[field];
        fields[field] = join_types(l, column, values.count);
    }
    return describe(l, (Value){.kind = VALUE_TUPLE, .count = count, .items = fields});
}

static bool compatible(const Value *a, const Value *b) {
    if (a->kind != b->kind || a->count != b->count || a->kind == VALUE_MIXED) return false;
    return a->kind == VALUE_TUPLE || (a->type == BOOL) == (b->type == BOOL);
}

const Value *join_types(Lowering *l, const Value *const *values, int count) {
    ValueVec present = {0};
    bool may_be_nil = false;
    for (int i = 0; i < count; i++) {
        const Value *value = values[i];
        may_be_nil |= value->kind == VALUE_NIL || value->kind == VALUE_OPTIONAL;
        if (value->kind == VALUE_NIL || value->kind == VALUE_NEVER) continue;
        PUSH(l->arena, present, value->kind == VALUE_OPTIONAL ? value->items[0] : value);
    }
    if (!present.count) return may_be_nil ? &NIL_VALUE : &NEVER_VALUE;
    EACH (value, present)
        if (!compatible(present.items[0], *value)) return mixed(l, present.items[0], *value);
    const Value *type = present.items[0]->kind == VALUE_TUPLE ? join_tuples(l, present) : join_numbers(l, present);
    if (!may_be_nil || type->kind == VALUE_MIXED) return type;
    return describe(
        l, (Value){.kind = VALUE_OPTIONAL, .count = 1, .items = CLONE(l->arena, const Value *, &type, 1), .leaves = 1});
}

bool same_type(const Value *a, const Value *b) {
    if (a->kind != b->kind || a->count != b->count || a->type != b->type || a->weak != b->weak) return false;
    for (int i = 0; i < a->count; i++)
        if (!same_type(a->items[i], b->items[i])) return false;
    return true;
}

static void fill(Lowering *l, const Value *type, bool with_zeros, InstVec *leaves) {
    if (type->kind == VALUE_SCALAR || type->kind == VALUE_OPTIONAL)
        PUSH(l->arena, *leaves, with_zeros ? ir_int(l->b, type->type, 0) : NULL);
    for (int i = 0; i < type->count; i++) fill(l, type->items[i], with_zeros, leaves);
}

void conform(Lowering *l, const Value *value, const Value *type, Place place, InstVec *leaves) {
    if (value->kind == VALUE_NEVER || value->kind == VALUE_NIL) {
        fill(l, type, value->kind == VALUE_NIL, leaves);
    } else if (type->kind == VALUE_SCALAR) {
        PUSH(l->arena, *leaves, coerce(l, value, type->type, place));
    } else if (type->kind == VALUE_OPTIONAL) {
        bool optional = value->kind == VALUE_OPTIONAL;
        PUSH(l->arena, *leaves, optional ? value->inst : ir_bool(l->b, true));
        conform(l, optional ? value->items[0] : value, type->items[0], place, leaves);
    } else {
        for (int i = 0; i < type->count; i++) conform(l, value->items[i], type->items[i], place, leaves);
    }
}

const Value *rebuild(Lowering *l, const Value *type, Inst *const **leaves) {
    Value *value = CLONE(l->arena, Value, type, 1);
    if (type->kind == VALUE_SCALAR || type->kind == VALUE_OPTIONAL) value->inst = *(*leaves)++;
    value->items = NEW_ARRAY(l->arena, const Value *, type->count);
    for (int i = 0; i < type->count; i++) value->items[i] = rebuild(l, type->items[i], leaves);
    return value;
}

const Value **unite(Lowering *l, const Value *const *values, int count, Place place) {
    const Value *type = join_types(l, values, count), **united = NEW_ARRAY(l->arena, const Value *, count);
    if (type->kind == VALUE_MIXED)
        fail_at(l->arena, place, "the values here are %s; a cast must give them one type", type->mixture);
    for (int i = 0; i < count; i++) {
        InstVec leaves = {0};
        conform(l, values[i], type, place, &leaves);
        Inst *const *next = leaves.items;
        united[i] = rebuild(l, type, &next);
    }
    return united;
}
