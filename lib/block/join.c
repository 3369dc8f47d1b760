// The type of a value where paths meet.
#include "block/lowering.h"

#include "support/basics.h"

#include <math.h>
#include <stdlib.h>

typedef VEC(const Value *) ValueVec;

static const Value *describe(Lowering *l, Value type) {
    for (int i = 0; i < type.count; i++) type.leaves += MAX(type.items[i]->leaves, 1);
    return CLONE(l->arena, Value, &type, 1);
}

const Value *mixed_type(Lowering *l, const Value *a, const Value *b) {
    const char *mixture = arena_format(l->arena, "%s or %s", value_type_text(l, a), value_type_text(l, b));
    return describe(l, (Value){.kind = VALUE_MIXED, .mixture = mixture});
}

static bool overflows(const Inst *constant, Scalar type) {
    return isinf(number_cast(type, constant->type, constant->value).f) &&
           !isinf(number_cast(F64, constant->type, constant->value).f);
}

// The type that results when a weak value joins `type`. False for a negative constant and u64.
static bool admit_weak(const Lowering *l, const Value *weak, Scalar *type) {
    if (scalar_is_half(*type) && value_is_constant(weak) && overflows(weak->inst, *type)) *type = F32;
    if (scalar_is_float(*type)) return true;
    if (weak->type == F64) *type = l->default_float;
    if (weak->type == F64 || !value_is_constant(weak) || ir_fits(weak->inst, *type)) return true;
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
            return mixed_type(l, strong, *value);
        strong = *value;
    }
    Value joined = {.kind = VALUE_SCALAR, .weak = !strong, .leaves = 1};
    EACH (value, values) {
        if (!strong && (*value)->type == F64) type = F64;
        if (strong && (*value)->weak && !admit_weak(l, *value, &type)) return mixed_type(l, strong, *value);
        joined.computed = MAX(joined.computed, (*value)->computed);
        joined.lost_fraction = graver_loss((*value)->lost_fraction, joined.lost_fraction);
    }
    joined.type = type;
    return describe(l, joined);
}

// The parts join with the real numbers. They go first, since even u64 and i64 meet in a float.
static const Value *join_complex(Lowering *l, ValueVec values) {
    ValueVec parts = {0};
    EACH (value, values)
        for (int i = 0; i < (*value)->count; i++) PUSH(l->arena, parts, (*value)->items[i]);
    EACH (value, values)
        if ((*value)->kind == VALUE_SCALAR) PUSH(l->arena, parts, *value);
    const Value *joined = join_numbers(l, parts);
    if (joined->kind == VALUE_MIXED) return joined;
    const Value *part = describe(l, (Value){.kind = VALUE_SCALAR,
                                            .type = scalar_widen(joined->type),
                                            .weak = joined->weak,
                                            .computed = joined->computed,
                                            .leaves = 1});
    return value_of_parts(l, part, part);
}

static const Value *join_one_sort(Lowering *l, ValueVec values) {
    const Value *first = values.items[0];
    if (first->kind == VALUE_NIL) return &NIL_VALUE;
    EACH (value, values)
        if ((*value)->kind == VALUE_SCRATCH) return join_scratch(l, values.items, values.count);
    if (any_is_complex(values.items, values.count)) return join_complex(l, values);
    if (first->kind == VALUE_SCALAR) return join_numbers(l, values);
    const Value **fields = NEW_ARRAY(l->arena, const Value *, first->count);
    const Value **column = NEW_ARRAY(l->arena, const Value *, values.count);
    for (int field = 0; field < first->count; field++) {
        for (int i = 0; i < values.count; i++) column[i] = values.items[i]->items[field];
        fields[field] = join_types(l, column, values.count);
    }
    return describe(l, (Value){.kind = first->kind, .count = first->count, .items = fields, .record = first->record});
}

static int compare_sorts(const void *a, const void *b) {
    return sort_compare(value_sort(*(const Value *const *)a), value_sort(*(const Value *const *)b));
}

// Whether no part is weak, narrowed or without a type.
static bool is_firm(const Value *value) {
    for (int i = 0; i < value->count; i++)
        if (!is_firm(value->items[i])) return false;
    return !value->weak && !value->whole && value->kind != VALUE_MIXED;
}

// The value that already describes the join, as in most joins, or NULL.
static const Value *common_type(const Value *const *values, int count) {
    const Value *common = NULL;
    for (int i = 0; i < count; i++) {
        if (values[i]->kind == VALUE_NEVER) continue;
        if (!is_firm(values[i]) || (common && !same_type(common, values[i]))) return NULL;
        common = values[i];
    }
    return common;
}

const Value *join_types(Lowering *l, const Value *const *values, int count) {
    const Value *common = common_type(values, count);
    if (common) return common;
    ValueVec all = {0};
    ValueVec members = {0};
    for (int i = 0; i < count; i++) {
        if (values[i]->kind == VALUE_MIXED) return values[i];
        if (values[i]->kind != VALUE_UNION && values[i]->kind != VALUE_NEVER) PUSH(l->arena, all, values[i]);
        for (int m = 0; values[i]->kind == VALUE_UNION && m < values[i]->count; m++)
            PUSH(l->arena, all, values[i]->items[m]);
    }

    for (int i = 0; i < all.count; i++) {
        bool is_new = true;
        EACH (member, members) is_new &= compare_sorts(member, &all.items[i]) != 0;
        if (!is_new) continue;
        ValueVec alike = {0};
        for (int j = i; j < all.count; j++)
            if (j == i || !compare_sorts(&all.items[i], &all.items[j])) PUSH(l->arena, alike, all.items[j]);
        const Value *member = join_one_sort(l, alike);
        if (member->kind == VALUE_MIXED) return member;
        PUSH(l->arena, members, member);
    }
    if (members.count < 2) return members.count ? members.items[0] : &NEVER_VALUE;
    qsort(members.items, (size_t)members.count, sizeof *members.items, compare_sorts);
    return value_union(l, NULL, members.items, members.count);
}

bool same_type(const Value *a, const Value *b) {
    if (a->kind != b->kind || a->count != b->count || a->type != b->type || a->weak != b->weak ||
        a->record != b->record || !same_length(a->length, b->length))
        return false;
    for (int i = 0; i < a->count; i++)
        if (!same_type(a->items[i], b->items[i])) return false;
    return true;
}

const Value *without_weakness(Lowering *l, const Value *type) {
    Value *firm = CLONE(l->arena, Value, type, 1);
    if (type->weak) firm->type = value_stored_type(l, type)->scalar;
    firm->weak = false;
    firm->items = NEW_ARRAY(l->arena, const Value *, type->count);
    for (int i = 0; i < type->count; i++) firm->items[i] = without_weakness(l, type->items[i]);
    return firm;
}

// --- Converting to a joined type

static void fill(Lowering *l, const Value *type, bool with_zeros, InstVec *leaves) {
    if (type->kind == VALUE_SCRATCH) {
        conform_to_scratch(l, &NEVER_VALUE, type, l->place, leaves);
        return;
    }
    if (type->kind == VALUE_SCALAR || type->kind == VALUE_UNION)
        PUSH(l->arena, *leaves, with_zeros ? ir_int(l->b, type->type, 0) : NULL);
    for (int i = 0; i < type->count; i++) fill(l, type->items[i], with_zeros, leaves);
}

int find_member(const Value *value, const Value *like) {
    if (value->kind != VALUE_UNION) return compare_sorts(&value, &like) ? -1 : 0;
    for (int i = 0; i < value->count; i++)
        if (!compare_sorts(&value->items[i], &like)) return i;
    return -1;
}

static Inst *conform_tag(Lowering *l, const Value *value, const Value *type) {
    if (value->kind != VALUE_UNION) return ir_int(l->b, U8, find_member(type, value));
    bool same = true;
    for (int i = 0; i < value->count; i++) same &= find_member(type, value->items[i]) == value->tags[i];
    Inst *tag = ir_int(l->b, U8, find_member(type, value->items[value->count - 1]));
    for (int i = value->count - 2; !same && i >= 0; i--)
        tag = ir_select(l->b, holds_member(l, value, i), ir_int(l->b, U8, find_member(type, value->items[i])), tag);
    return same ? value->inst : tag;
}

typedef struct {
    Place place;
    bool with_zeros;
    InstVec *leaves;
} Conformer;

static void conform_part(Lowering *l, const Conformer *c, const Value *value, const Value *type, Inst *held);

// Gives one member of a union what the value has of it, which may be nothing.
static void conform_member(Lowering *l, const Conformer *c, const Value *value, const Value *member, Inst *held) {
    int own = find_member(value, member);
    if (own < 0 || value->kind != VALUE_UNION) {
        conform_part(l, c, own < 0 ? &NEVER_VALUE : value, member, held);
        return;
    }
    Inst *is_held = ir_binary(l->b, IR_AND, holds_member(l, value, own), held ? held : ir_bool(l->b, true));
    conform_part(l, c, value->items[own], member, is_held);
}

// `held` is NULL, or whether the value is the member that its union holds. If not, it must not fault.
static void conform_part(Lowering *l, const Conformer *c, const Value *value, const Value *type, Inst *held) {
    if (value->kind == VALUE_NEVER) {
        fill(l, type, c->with_zeros, c->leaves);
    } else if (type->kind == VALUE_SCALAR) {
        if (held && value->weak && value->type == I64 && scalar_is_integer(type->type) &&
            !ir_fits(value->inst, type->type))
            value = value_number(l, ir_select(l->b, held, value->inst, ir_int(l->b, I64, 0)), true);
        PUSH(l->arena, *c->leaves, coerce(l, value, type->type, c->place));
    } else if (type->kind == VALUE_SCRATCH) {
        conform_to_scratch(l, value, type, c->place, c->leaves);
    } else if (type->kind == VALUE_COMPLEX) {
        Complex z = value_as_complex(l, value, type->type);
        PUSH(l->arena, *c->leaves, z.real);
        PUSH(l->arena, *c->leaves, z.imaginary);
    } else if (type->kind == VALUE_UNION) {
        PUSH(l->arena, *c->leaves, conform_tag(l, value, type));
        for (int i = 0; i < type->count; i++) conform_member(l, c, value, type->items[i], held);
    } else {
        if (type->kind == VALUE_TUPLE) value = unpacked_once(l, value, c->place);
        for (int i = 0; i < type->count; i++) conform_part(l, c, value->items[i], type->items[i], held);
    }
}

void conform(Lowering *l, const Value *value, const Value *type, Place place, InstVec *leaves) {
    conform_part(l, &(Conformer){place, true, leaves}, value, type, NULL);
}

void conform_with_gaps(Lowering *l, const Value *value, const Value *type, Place place, InstVec *leaves) {
    conform_part(l, &(Conformer){place, false, leaves}, value, type, NULL);
}

const Value *rebuild(Lowering *l, const Value *type, Inst *const **leaves) {
    if (type->kind == VALUE_NIL) return &NIL_VALUE;
    Value *value = CLONE(l->arena, Value, type, 1);
    value->inst = type->kind == VALUE_SCALAR || type->kind == VALUE_UNION ? *(*leaves)++ : NULL;
    value->whole = NULL;
    value->unpacking = NULL;
    value->items = NEW_ARRAY(l->arena, const Value *, type->count);
    for (int i = 0; i < type->count; i++) value->items[i] = rebuild(l, type->items[i], leaves);
    return value;
}

const Value *conformed(Lowering *l, const Value *value, const Value *type, Place place) {
    InstVec leaves = {0};
    conform(l, value, type, place, &leaves);
    Inst *const *next = leaves.items;
    return rebuild(l, type, &next);
}

const Value **unite(Lowering *l, const Value *const *values, int count, Place place) {
    const Value *type = join_types(l, values, count);
    const Value **united = NEW_ARRAY(l->arena, const Value *, count);
    if (type->kind == VALUE_MIXED)
        fail_at(l->arena, place, "the values here are %s; a cast must give them one type", type->mixture);
    for (int i = 0; i < count; i++) united[i] = conformed(l, values[i], type, place);
    return united;
}
