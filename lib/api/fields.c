// Tuples, records and unions, put together from the arrays of their fields and taken apart again. Nothing is copied.
#include "api/api.h"

#include "block/lexer.h"

typedef struct {
    Type head;
    Array *const *fields;
} Parts;

static void check_names(Arena *arena, const char *name, const char *const *names, int count) {
    if (name && !is_name(name)) fail(arena, STATUS_USAGE, "'%s' cannot be the name of a record", name);
    for (int i = 0; i < count; i++) {
        if (!names[i]) fail(arena, STATUS_USAGE, "field %d of a record has no name", i);
        if (!is_field_name(names[i])) fail(arena, STATUS_USAGE, "'%s' cannot be the name of a field", names[i]);
        for (int earlier = 0; earlier < i; earlier++)
            if (same_text(names[earlier], names[i]))
                fail(arena, STATUS_USAGE, "two fields have the name '%s'", names[i]);
    }
}

static void check_members(Arena *arena, const Array *whole) {
    for (int i = 1; i < whole->count; i++) {
        Type member = array_head(whole->fields[i]);
        if (member.kind == TYPE_UNION) fail(arena, STATUS_USAGE, "a member of a union cannot be a union");
        for (int earlier = 1; earlier < i; earlier++) {
            Type other = array_head(whole->fields[earlier]);
            if (!sort_compare(type_sort(&other), type_sort(&member)))
                fail(arena, STATUS_USAGE,
                     "members %d and %d are alike: a union has each record once, one number type, and one tuple of "
                     "each length",
                     earlier - 1, i - 1);
        }
    }
}

Array *api_assemble(Arena *arena, const Type *head, const Extent *extent, Array *const *fields) {
    if (head->names) check_names(arena, head->name, head->names, head->count);
    Array *whole = array_held(arena, array_new_like(head, extent, arena->error));
    for (int i = 0, leaves = 0; i < head->count; i++) {
        if (!fields[i] && head->kind != TYPE_UNION) fail(arena, STATUS_USAGE, "field %d is NULL", i);
        Array *field = fields[i] ? fields[i] : array_held(arena, array_new_like(&NIL_TYPE, extent, arena->error));
        if (!extent_equal(&field->extent, extent))
            fail(arena, STATUS_USAGE, "field %d has the shape %s, but field 0 has %s", i,
                 extent_text(&field->extent).text, extent_text(extent).text);
        leaves += array_leaf_count(field);
        if (leaves > MAX_LEAVES || array_depth(field) >= MAX_TYPE_DEPTH)
            fail(arena, STATUS_USAGE, "a tuple or a record holds at most %d numbers, nested at most %d deep",
                 MAX_LEAVES, MAX_TYPE_DEPTH);
        whole->fields[i] = array_retain(field);
    }
    if (head->kind == TYPE_UNION) check_members(arena, whole);
    return whole;
}

static Array *assemble(Arena *arena, const void *parts) {
    const Parts *p = parts;
    return api_assemble(arena, &p->head, &p->fields[0]->extent, p->fields);
}

ikra_status ikra_array_zip(ikra_array *const *fields, int count, ikra_array **array, ikra_error **error) {
    REQUIRE(fields != NULL && count > 0 && fields[0] != NULL && array != NULL);
    return api_make_array(assemble, &(Parts){{.kind = TYPE_TUPLE, .count = count}, fields}, array, error);
}

ikra_status ikra_array_record(const char *name, const char *const *names, ikra_array *const *fields, int count,
                              ikra_array **array, ikra_error **error) {
    REQUIRE(names != NULL && fields != NULL && count > 0 && fields[0] != NULL && array != NULL);
    Type head = {.kind = name ? TYPE_RECORD : TYPE_TUPLE, .count = count, .name = name, .names = names};
    return api_make_array(assemble, &(Parts){head, fields}, array, error);
}

ikra_status ikra_array_union(ikra_array *tags, ikra_array *const *members, int count, ikra_array **array,
                             ikra_error **error) {
    REQUIRE(tags != NULL && ikra_array_type(tags) == IKRA_U8 && members != NULL && array != NULL);
    if (count < 2 || count > MAX_MEMBERS) return api_misuse(error, "a union has from 2 to %d members", MAX_MEMBERS);
    Array *fields[1 + MAX_MEMBERS] = {tags};
    for (int i = 0; i < count; i++) fields[1 + i] = members[i];
    return api_make_array(assemble, &(Parts){{.kind = TYPE_UNION, .count = 1 + count}, fields}, array, error);
}

int ikra_array_field_count(const ikra_array *array) {
    return array ? array->count : 0;
}

ikra_array *ikra_array_field(const ikra_array *array, int index) {
    return array && index >= 0 && index < array->count ? array->fields[index] : NULL;
}

const char *ikra_array_class(const ikra_array *array) {
    return array ? array->name : NULL;
}

const char *ikra_array_field_name(const ikra_array *array, int index) {
    return ikra_array_field(array, index) && index < array->name_count ? array->names[index] : NULL;
}

ikra_array *ikra_array_field_named(const ikra_array *array, const char *name) {
    return array && name ? array_field(array, name) : NULL;
}
