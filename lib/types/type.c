#include "types/type.h"

#include <stdlib.h>

const Type NIL_TYPE = {.kind = TYPE_NIL};

#define LEAF(name) [name] = {.kind = TYPE_SCALAR, .scalar = (name), .leaves = 1}

static const Type SCALAR_TYPES[SCALAR_COUNT] = {LEAF(BOOL), LEAF(I8),  LEAF(I16),  LEAF(I32), LEAF(I64),
                                                LEAF(U8),   LEAF(U16), LEAF(U32),  LEAF(U64), LEAF(F32),
                                                LEAF(F64),  LEAF(F16), LEAF(BF16), LEAF(C64), LEAF(C128)};

const Type *type_scalar(Scalar scalar) {
    return &SCALAR_TYPES[scalar];
}

const Type *type_complex(Scalar part) {
    static const Type *const singles[] = {&SCALAR_TYPES[F32], &SCALAR_TYPES[F32]};
    static const Type *const doubles[] = {&SCALAR_TYPES[F64], &SCALAR_TYPES[F64]};
    static const Type c64 = {TYPE_COMPLEX, F32, .count = 2, .fields = singles, .leaves = 2};
    static const Type c128 = {TYPE_COMPLEX, F64, .count = 2, .fields = doubles, .leaves = 2};
    return part == F32 ? &c64 : &c128;
}

const Type *type_number(Scalar scalar) {
    return scalar_is_complex(scalar) ? type_complex(scalar_part(scalar)) : type_scalar(scalar);
}

const Type *type_of_number_named(const char *name) {
    int scalar = name_find(SCALAR_NAMES, name);
    return scalar < 0 ? NULL : type_number((Scalar)scalar);
}

static Type *compound(Arena *arena, TypeKind kind, const Type *const *fields, int count) {
    Type *type = NEW(arena, Type);
    *type = (Type){.kind = kind, .count = count, .fields = CLONE(arena, const Type *, fields, count), .depth = 1};
    for (int i = 0; i < count; i++) {
        type->leaves = MIN(type->leaves + fields[i]->leaves, 2 * MAX_LEAVES);
        type->parts = MIN(type->parts + 1 + fields[i]->parts, 2 * MAX_PARTS);
        type->depth = MAX(type->depth, fields[i]->depth + 1);
    }
    return type;
}

const Type *type_tuple(Arena *arena, const Type *const *fields, int count) {
    return compound(arena, TYPE_TUPLE, fields, count);
}

const Type *type_record(Arena *arena, const char *name, const char *const *names, const Type *const *fields,
                        int count) {
    Type *record = compound(arena, name ? TYPE_RECORD : TYPE_TUPLE, fields, count);
    record->name = name;
    record->names = CLONE(arena, const char *, names, count);
    return record;
}

const Type *type_with_pairs(Arena *arena, const Type *type) {
    if (type->kind == TYPE_COMPLEX) return type_scalar(type_paired_scalar(type));
    const Type **fields = NEW_ARRAY(arena, const Type *, type->count);
    bool has_changed = false;
    for (int i = 0; i < type->count; i++) {
        fields[i] = type_with_pairs(arena, type->fields[i]);
        has_changed |= fields[i] != type->fields[i];
    }
    if (!has_changed) return type;
    Type *paired = compound(arena, type->kind, fields, type->count);
    paired->name = type->name;
    paired->names = type->names;
    return paired;
}

const Type *type_checked(Arena *arena, const Type *type, Place place) {
    if (type->leaves > MAX_LEAVES || type->parts > MAX_PARTS || type->depth > MAX_TYPE_DEPTH)
        fail_at(arena, place, "a tuple or a record holds at most %d numbers, nested at most %d deep", MAX_LEAVES,
                MAX_TYPE_DEPTH);
    return type;
}

// --- Unions

Sort type_sort(const Type *type) {
    if (type->kind == TYPE_COMPLEX) return (Sort){.kind = TYPE_SCALAR};
    return (Sort){type->kind,
                  type->kind == TYPE_TUPLE ? type->count : type->kind == TYPE_SCALAR && type->scalar == BOOL,
                  type->name};
}

int sort_compare(Sort a, Sort b) {
    if (a.kind != b.kind) return (int)a.kind - (int)b.kind;
    return a.kind == TYPE_RECORD ? strcmp(a.name, b.name) : a.detail - b.detail;
}

static int compare_members(const void *a, const void *b) {
    return sort_compare(type_sort(*(const Type *const *)a), type_sort(*(const Type *const *)b));
}

const Type *type_union(Arena *arena, const Type *const *members, int count, Place place) {
    if (count == 1) return members[0];
    if (count > MAX_MEMBERS) fail_at(arena, place, "a union has at most %d members", MAX_MEMBERS);
    const Type *fields[1 + MAX_MEMBERS] = {type_scalar(U8)};
    memcpy(fields + 1, members, (size_t)count * sizeof *fields);
    qsort(fields + 1, (size_t)count, sizeof *fields, compare_members);
    for (int i = 1; i < count; i++)
        if (!compare_members(&fields[i], &fields[i + 1]))
            fail_at(arena, place,
                    "a union cannot hold both %s and %s: it has each record once, one number type, and one tuple of "
                    "each length",
                    type_text(arena, fields[i]), type_text(arena, fields[i + 1]));
    return type_checked(arena, compound(arena, TYPE_UNION, fields, 1 + count), place);
}

int type_member(const Type *type, Sort sort) {
    for (int i = 1; i < type->count; i++)
        if (!sort_compare(type_sort(type->fields[i]), sort)) return i - 1;
    return -1;
}

// --- Questions

int type_field(const Type *type, const char *name) {
    for (int i = 0; type->kind == TYPE_RECORD && i < type->count; i++)
        if (same_text(type->names[i], name)) return i;
    return -1;
}

void record_set_add(Arena *arena, RecordSet *records, const Type *record) {
    PUSH(arena, *records, record);
    name_table_add(arena, &records->numbers, record->name, records->count - 1);
}

const Type *type_find_record(RecordSet records, const char *name) {
    int number = name_table_find(&records.numbers, name);
    return number == NO_NAME ? NULL : records.items[number];
}

// The field that holds a leaf, which then counts from that field's first.
static int field_of_leaf(const Type *type, int *leaf) {
    int i = 0;
    for (; *leaf >= type->fields[i]->leaves; i++) *leaf -= type->fields[i]->leaves;
    return i;
}

Scalar type_leaf(const Type *type, int leaf) {
    while (type->kind != TYPE_SCALAR) type = type->fields[field_of_leaf(type, &leaf)];
    return type->scalar;
}

const char *type_leaf_path(Arena *arena, const Type *type, int leaf) {
    Text path = {.arena = arena};
    for (int i; type->kind != TYPE_SCALAR; type = type->fields[i]) {
        i = field_of_leaf(type, &leaf);
        if (type->kind == TYPE_TUPLE)
            text_add(&path, ".%d", i);
        else if (type->kind == TYPE_COMPLEX)
            text_add(&path, i ? ".imag" : ".real");
        else
            text_add(&path, ".%s",
                     type->kind == TYPE_RECORD ? type->names[i]
                     : i                       ? type_text(arena, type->fields[i])
                                               : "class");
    }
    return text_string(&path);
}

bool type_equal(const Type *a, const Type *b) {
    if (a->kind != b->kind || a->scalar != b->scalar || a->count != b->count) return false;
    if (a->kind == TYPE_RECORD) return same_text(a->name, b->name);
    for (int i = 0; i < a->count; i++)
        if (!type_equal(a->fields[i], b->fields[i])) return false;
    return true;
}

bool type_holds(const Type *type, Scalar scalar) {
    for (int i = 0; i < type->count; i++)
        if (type_holds(type->fields[i], scalar)) return true;
    return type->kind == TYPE_SCALAR && type->scalar == scalar;
}

bool type_is_plain(const Type *type) {
    for (int i = 0; i < type->count; i++)
        if (!type_is_plain(type->fields[i])) return false;
    return kind_is_number(type->kind) || type->kind == TYPE_TUPLE;
}

const char *type_text(Arena *arena, const Type *type) {
    if (kind_is_number(type->kind)) return scalar_name(type_paired_scalar(type));
    if (type->kind == TYPE_NIL) return "nil";
    if (type->kind == TYPE_RECORD) return type->name;
    Text text = {.arena = arena};
    bool is_union = type->kind == TYPE_UNION;
    for (int i = is_union; i < type->count; i++)
        text_add(&text, "%s%s", is_union ? (i > 1 ? " | " : "") : (i ? ", " : "["), type_text(arena, type->fields[i]));
    if (!is_union) text_add(&text, "]");
    return text_string(&text);
}
