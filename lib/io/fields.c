// The fields of a structured file that an input takes.
#include "io/fields.h"

// A field that two members of a union give different types is named as `Car.speed`.
static const char *unqualified(const char *name) {
    const char *point = strrchr(name, '.');
    return point ? point + 1 : name;
}

static bool takes_field(const Type *type, const Array *array, int field) {
    const char *name = unqualified(array->names[field]);
    if (!type || type->kind == TYPE_TUPLE || type->kind == TYPE_COMPLEX || same_text(name, "class")) return true;
    if (type->kind == TYPE_UNION) {
        for (int i = 1; i < type->count; i++)
            if (type->fields[i]->kind == TYPE_RECORD ? takes_field(type->fields[i], array, field)
                                                     : same_text(name, "value"))
                return true;
        return false;
    }
    int number = type->kind == TYPE_RECORD ? type_field(type, name) : -1;
    bool goes_in_order = type->count == array->count && same_text(array->names[0], "f0");
    return number >= 0 ? takes_all_fields(type->fields[number], array->fields[field]) : goes_in_order;
}

bool takes_all_fields(const Type *type, const Array *array) {
    for (int field = 0; field < MIN(array->count, array->name_count); field++)
        if (!takes_field(type, array, field)) return false;
    return true;
}

static int field_named(const Array *array, const char *name) {
    for (int field = 0; field < array->count; field++)
        if (same_text(array->names[field], name)) return field;
    return -1;
}

static int pick_field(Reading *reading, const Array *array, const char *name) {
    int field = field_named(array, name);
    if (field < 0) refuse_missing_part(reading, "field", name);
    PUSH(&reading->file->arena, reading->file->taken, field);
    return field;
}

static Array *pick_fields(Reading *reading, const Array *array, NameVec names) {
    Arena *arena = reading->arena;
    Type head = {.kind = TYPE_TUPLE, .count = names.count, .names = names.items};
    if (names.count > MAX_LEAVES) fail(arena, STATUS_INVALID, "at most %d fields can be picked", MAX_LEAVES);
    Array *picked = array_held(arena, array_new_like(&head, &array->extent, arena->error));
    for (int i = 0; i < names.count; i++)
        picked->fields[i] = array_retain(array->fields[pick_field(reading, array, names.items[i])]);
    return picked;
}

Array *fields_asked_for(Reading *reading, Array *array) {
    OpenFile *file = reading->file;
    file->parts = (NameVec){array->names, array->count, 0};
    if (!reading->part) {
        for (int field = 0; field < array->count; field++)
            if (takes_field(reading->declared->type, array, field)) PUSH(&file->arena, file->taken, field);
        return array;
    }
    if (!array->count)
        fail(reading->arena, STATUS_INVALID, "it is not a structured array, so it has no field '%s'", reading->part);
    if (field_named(array, reading->part) < 0 && strchr(reading->part, ','))
        return pick_fields(reading, array, split_part(reading->arena, reading->part));
    return array->fields[pick_field(reading, array, reading->part)];
}
