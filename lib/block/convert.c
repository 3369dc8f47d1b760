// Giving a value a declared type.
#include "block/lowering.h"

#include "support/basics.h"

Inst *cast_number(Lowering *l, const Value *value, Scalar type) {
    if (scalar_is_float(type)) report_lost_fraction(l, value);
    return ir_cast(l->b, type, value->inst);
}

Inst *cast_checked(Lowering *l, const Value *value, Scalar type, Place place) {
    Builder *b = l->b;
    Inst *inst = value->inst;
    if (!scalar_is_integer(inst->type) || !scalar_is_integer(type) || ir_fits(inst, type))
        return cast_number(l, value, type);
    Inst *low = ir_const(b, inst->type, (Number){.u = (uint64_t)MAX(scalar_min(type), scalar_min(inst->type))});
    Inst *high = ir_const(b, inst->type, (Number){.u = (uint64_t)MIN(scalar_max(type), scalar_max(inst->type))});
    Inst *fits = ir_binary(b, IR_AND, ir_binary(b, IR_LE, low, inst), ir_binary(b, IR_LE, inst, high));
    return lower_check(l, fits, ir_cast(b, type, inst), inst, place,
                       arena_format(l->arena, "{value} does not fit %s", scalar_name(type)));
}

// A value of a type with all its leaves 0, which serves to describe that.
static const Value *zero_of(Lowering *l, const Type *type) {
    Inst **zeros = NEW_ARRAY(l->arena, Inst *, type->leaves);
    for (int i = 0; i < type->leaves; i++) zeros[i] = ir_int(l->b, type_leaf(type, i), 0);
    Inst *const *next = zeros;
    return value_of_leaves(l, type, &next);
}

static _Noreturn void refuse(Lowering *l, const Value *value, const Type *type, Place place) {
    fail_at(l->arena, place, "a value of type %s cannot be converted to %s", value_type_text(l, value),
            type_text(l->arena, type));
}

typedef struct {
    const Type *type;
    Place place;
} Conversion;

// A bool may become a union's number, if that has no bool.
static const Value *convert_within_sort(Lowering *l, const void *context, const Value *member) {
    const Conversion *c = context;
    if (c->type->kind != TYPE_UNION)
        return member->kind == VALUE_NIL && c->type->kind != TYPE_NIL ? NULL
                                                                      : value_convert(l, member, c->type, c->place);
    int i = type_member(c->type, value_sort(member));
    if (i < 0 && member->kind == VALUE_SCALAR) i = type_member(c->type, type_sort(type_scalar(I64)));
    return i < 0 ? NULL : value_convert(l, member, c->type->fields[1 + i], c->place);
}

static const Value *try_to_convert(Lowering *l, const void *context, const Value *member) {
    return attempt(l, convert_within_sort, context, member);
}

static const Value *convert_members(Lowering *l, const Value *value, const Type *type, Place place) {
    Conversion conversion = {type, place};
    const char *lack = arena_format(l->arena, "cannot be converted to %s", type_text(l->arena, type));
    const Value *converted = value;
    if (value->kind != VALUE_UNION)
        converted = convert_within_sort(l, &conversion, value);
    else if (!type_equal(value_stored_type(l, value), type))
        converted = dispatch(l, value, try_to_convert, &conversion, lack, place);
    if (!converted) refuse(l, value, type, place);
    if (type->kind != TYPE_UNION) return converted;
    if (!value_promotes_to(converted, type)) refuse(l, value, type, place);
    return conformed(l, converted, zero_of(l, type), place);
}

static const Value *convert_to_complex(Lowering *l, const Value *number, Scalar part) {
    return value_complex(l, value_as_complex(l, number, part), false);
}

// A number's type applies to every field of a tuple.
const Value *value_convert(Lowering *l, const Value *value, const Type *type, Place place) {
    if (value->kind == VALUE_NIL && type->kind != TYPE_UNION && type->kind != TYPE_NIL)
        fail_at(l->arena, place, "this is always nil, but %s is needed; the type '%s | nil' would allow it",
                type_text(l->arena, type), type_text(l->arena, type));
    value = type->kind == TYPE_UNION || type->kind == TYPE_NIL ? value_storable(l, value, place)
                                                               : value_present(l, value, place);
    if (value->kind == VALUE_UNION || type->kind == TYPE_UNION) return convert_members(l, value, type, place);
    bool spreads = kind_is_number(type->kind) && (value->kind == VALUE_TUPLE || value_is_number(value));
    if (!spreads && sort_compare(value_sort(value), type_sort(type))) refuse(l, value, type, place);
    if (value_is_number(value) && type->kind == TYPE_COMPLEX) return convert_to_complex(l, value, type->scalar);
    refuse_as_real(l, value, type->scalar, place);
    if (value->kind == VALUE_SCALAR) return value_scalar(l, cast_checked(l, value, type->scalar, place));
    if (value->kind != VALUE_TUPLE) return value;
    const Value **items = NEW_ARRAY(l->arena, const Value *, value->count);
    for (int i = 0; i < value->count; i++)
        items[i] = value_convert(l, value->items[i], spreads ? type : type->fields[i], place);
    return value_tuple(l, items, value->count, place);
}

void value_spread(Lowering *l, const Value *value, const Type *type, Place place, InstVec *leaves) {
    bool has_fields = type->kind == TYPE_TUPLE || (type->kind == TYPE_RECORD && value_is_number(value));
    bool is_tuple = value->kind == VALUE_TUPLE;
    if (is_tuple && type->kind != TYPE_UNION && (type->kind != TYPE_TUPLE || value->count != type->count))
        fail_at(l->arena, place, "this is %s, but %s is needed", value_type_text(l, value), type_text(l->arena, type));
    if (!has_fields || value->kind == VALUE_UNION) {
        const Value *converted = value_convert(l, value, type, place);
        if (!type_equal(value_stored_type(l, converted), type)) refuse(l, value, type, place);
        value_flatten(l, converted, leaves);
        return;
    }
    for (int i = 0; i < type->count; i++)
        value_spread(l, is_tuple ? value->items[i] : value, type->fields[i], place, leaves);
}

// Where the type has no nil, a nil is a fault.
bool value_promotes_to(const Value *value, const Type *type) {
    if (value->kind == VALUE_UNION) {
        for (int i = 0; i < value->count; i++)
            if (value->items[i]->kind != VALUE_NIL && !value_promotes_to(value->items[i], type)) return false;
        return true;
    }
    if (type->kind == TYPE_UNION) {
        int member = type_member(type, value_sort(value));
        return member >= 0 && value_promotes_to(value, type->fields[1 + member]);
    }
    if (value_is_number(value) && type->kind == TYPE_COMPLEX)
        return value_promotes_to(value_real_part(value), type->fields[0]);
    if (value->kind == VALUE_COMPLEX) return false;
    if (value->kind != VALUE_SCALAR || type->kind != TYPE_SCALAR) {
        bool fits = !sort_compare(value_sort(value), type_sort(type));
        for (int i = 0; fits && value->kind == VALUE_TUPLE && i < value->count; i++)
            fits = value_promotes_to(value->items[i], type->fields[i]);
        return fits;
    }
    if (value->type == type->scalar) return true;
    if (value->weak) return scalar_is_float(type->scalar) || (value->type == I64 && type->scalar != BOOL);
    Scalar promoted;
    return scalar_promote(value->type, type->scalar, &promoted) && promoted == type->scalar;
}
