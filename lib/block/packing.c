// Between tuples and short scratch arrays; see scratch.h.
#include "block/lowering.h"

enum { SHORTEST_PACKED = 8 }; // in a shorter tuple, a select for each field is cheaper than memory

bool holds_scratch(const Value *value) {
    for (int i = 0; value->kind != VALUE_SCRATCH && i < value->count; i++)
        if (holds_scratch(value->items[i])) return true;
    return value->kind == VALUE_SCRATCH;
}

static const Value *unpack_scratch(Lowering *l, const Value *scratch, Place place) {
    if (!scratch_is_short(scratch))
        fail_at(l->arena, place,
                "this is a scratch array whose count is no constant, or that holds over %d numbers, so it is a local "
                "only: it has subscripts, size, sum, min, max, argmin, argmax and sort, and can go to a function",
                MAX_LEAVES);
    int count = (int)scratch->length->dim.constant;
    const Value **items = NEW_ARRAY(l->arena, const Value *, count);
    for (int i = 0; i < count; i++) items[i] = scratch_element(l, scratch, ir_int(l->b, I64, i));
    Value *tuple = CLONE(l->arena, Value, value_tuple(l, items, count, place), 1);
    tuple->unpacking = CLONE(l->arena, Unpacking, (&(Unpacking){scratch, items}), 1);
    return tuple;
}

static const Value *with_items(Lowering *l, const Value *value,
                               const Value *(*change)(Lowering *, const Value *, Place), Place place) {
    Value *changed = CLONE(l->arena, Value, value, 1);
    changed->items = NEW_ARRAY(l->arena, const Value *, value->count);
    changed->leaves = value->kind == VALUE_UNION;
    for (int i = 0; i < value->count; i++) {
        changed->items[i] = change(l, value->items[i], place);
        changed->leaves += changed->items[i]->leaves;
    }
    return value->kind == VALUE_TUPLE ? value_tuple(l, changed->items, value->count, place) : changed;
}

const Value *unpacked_once(Lowering *l, const Value *value, Place place) {
    if (value->kind == VALUE_UNION && holds_scratch(value)) return with_items(l, value, unpacked_once, place);
    return value->kind == VALUE_SCRATCH ? unpack_scratch(l, value, place) : value;
}

const Value *unpacked(Lowering *l, const Value *value, Place place) {
    if (!l->effort->has_scratch || !holds_scratch(value)) return value;
    if (value->kind == VALUE_SCRATCH) value = unpack_scratch(l, value, place);
    return holds_scratch(value) ? with_items(l, value, unpacked, place) : value;
}

static const Length *known_length(Lowering *l, int count) {
    Length length = {dim_constant(count), ir_int(l->b, I64, count), ir_bool(l->b, true), true};
    return CLONE(l->arena, Length, &length, 1);
}

// NULL if the fields differ.
static const Value *packed_type(Lowering *l, const Value *const *fields, int count) {
    for (int i = 1; i < count; i++)
        if (!same_type(fields[i], fields[0])) return NULL;
    return scratch_type(l, known_length(l, count), fields[0]);
}

const Value *pack_for_subscript(Lowering *l, const Value *tuple, const Value *stored, Place place) {
    bool has_rows = holds_scratch(tuple) || (stored && holds_scratch(stored));
    if (!l->domain || (tuple->count < SHORTEST_PACKED && !has_rows)) return tuple;
    const Value **fields = NEW_ARRAY(l->arena, const Value *, tuple->count);
    const Value *of_all = stored ? NULL : join_types(l, tuple->items, tuple->count);
    for (int i = 0; i < tuple->count; i++) {
        bool is_as_before = i && tuple->items[i] == tuple->items[i - 1];
        fields[i] = of_all         ? of_all
                    : is_as_before ? fields[i - 1]
                                   : join_types(l, (const Value *[]){stored, tuple->items[i]}, 2);
    }
    const Value *type = packed_type(l, fields, tuple->count);
    return type ? conformed(l, tuple, type, place) : tuple;
}

static const Value *join_field(Lowering *l, const Value *const *values, int count, int field) {
    const Value **column = NEW_ARRAY(l->arena, const Value *, count);
    for (int i = 0; i < count; i++)
        column[i] = values[i]->kind == VALUE_SCRATCH ? typical_element(l, values[i]) : values[i]->items[field];
    return join_types(l, column, count);
}

const Value *join_scratch(Lowering *l, const Value *const *values, int count) {
    const Value *scratch = values[0];
    for (int i = 1; scratch->kind != VALUE_SCRATCH; i++) scratch = values[i];
    bool has_tuples = false;
    for (int i = 0; i < count; i++) {
        has_tuples |= values[i]->kind == VALUE_TUPLE;
        if (values[i]->kind == VALUE_SCRATCH && !same_length(scratch->length, values[i]->length))
            return mixed_type(l, scratch, values[i]);
    }
    const Value *type = has_tuples ? NULL : scratch_type(l, scratch->length, join_field(l, values, count, 0));
    if (type) return type;
    if (!scratch_is_short(scratch)) return mixed_type(l, values[0], values[count - 1]);

    int length = (int)scratch->length->dim.constant;
    const Value **fields = NEW_ARRAY(l->arena, const Value *, length);
    for (int field = 0; field < length; field++) fields[field] = join_field(l, values, count, field);
    type = packed_type(l, fields, length);
    return type ? type : value_tuple(l, fields, length, l->place);
}
