#include "types/type.h"

#include <ctype.h>

#define LEAF(name) [name] = {.kind = TYPE_SCALAR, .scalar = (name), .leaves = 1}

const Type *type_scalar(Scalar scalar) {
    static const Type types[SCALAR_COUNT] = {LEAF(BOOL), LEAF(I8),  LEAF(I16), LEAF(I32), LEAF(I64), LEAF(U8),
                                             LEAF(U16),  LEAF(U32), LEAF(U64), LEAF(F32), LEAF(F64)};
    return &types[scalar];
}

const Type *type_tuple(Arena *arena, const Type *const *fields, int count) {
    Type *tuple = NEW(arena, Type);
    *tuple = (Type){.kind = TYPE_TUPLE, .count = count, .fields = CLONE(arena, const Type *, fields, count)};
    for (int i = 0; i < count; i++) tuple->leaves += fields[i]->leaves;
    return tuple;
}

Scalar type_leaf(const Type *type, int leaf) {
    if (type->kind == TYPE_SCALAR) return type->scalar;
    const Type *const *field = type->fields;
    for (; leaf >= (*field)->leaves; field++) leaf -= (*field)->leaves;
    return type_leaf(*field, leaf);
}

int type_depth(const Type *type) {
    int deepest = 0;
    for (int i = 0; i < type->count; i++) {
        int depth = 1 + type_depth(type->fields[i]);
        if (depth > deepest) deepest = depth;
    }
    return deepest;
}

bool type_holds(const Type *type, Scalar scalar) {
    for (int i = 0; i < type->count; i++)
        if (type_holds(type->fields[i], scalar)) return true;
    return type->kind == TYPE_SCALAR && type->scalar == scalar;
}

const char *type_text(Arena *arena, const Type *type) {
    if (type->kind == TYPE_SCALAR) return scalar_name(type->scalar);
    Text text = {.arena = arena};
    for (int i = 0; i < type->count; i++) text_add(&text, "%s%s", i ? ", " : "[", type_text(arena, type->fields[i]));
    text_add(&text, "]");
    return text_string(&text);
}

typedef struct {
    Arena *arena;
    Phrase phrase;
    size_t at;
} TypeReader;

static char peek(TypeReader *r) {
    while (isspace((unsigned char)r->phrase.text[r->at])) r->at++;
    return r->phrase.text[r->at];
}

static const Type *read_name(TypeReader *r) {
    size_t start = r->at;
    while (isalnum((unsigned char)r->phrase.text[r->at])) r->at++;
    const char *name = arena_substring(r->arena, r->phrase.text + start, r->at - start);
    int scalar = name_find(SCALAR_NAMES, name);
    if (scalar >= 0) return type_scalar((Scalar)scalar);
    fail_at(r->arena, phrase_place(r->phrase, start),
            "unknown type '%s': the types are bool, i8 to i64, u8 to u64, f32, f64 and lists of them%s", name,
            name_hint(SCALAR_NAMES, name).text);
}

static const Type *read_type(TypeReader *r, int depth) {
    if (peek(r) != '[') return read_name(r);
    Place place = phrase_place(r->phrase, r->at);
    if (depth == MAX_TYPE_DEPTH) fail_at(r->arena, place, "tuples nest deeper than the limit of %d", MAX_TYPE_DEPTH);
    VEC(const Type *) fields = {0};
    do {
        r->at++;
        PUSH(r->arena, fields, read_type(r, depth + 1));
    } while (peek(r) == ',');
    if (peek(r) != ']') fail_at(r->arena, phrase_place(r->phrase, r->at), "expected ',' or ']' in a tuple type");
    r->at++;
    const Type *tuple = type_tuple(r->arena, fields.items, fields.count);
    if (tuple->leaves > MAX_LEAVES) fail_at(r->arena, place, "a tuple holds at most %d numbers", MAX_LEAVES);
    return tuple;
}

const Type *type_parse(Arena *arena, Phrase phrase) {
    TypeReader reader = {arena, phrase, 0};
    const Type *type = read_type(&reader, 0);
    if (peek(&reader)) fail_at(arena, phrase_place(phrase, reader.at), "unexpected '%c' after a type", peek(&reader));
    return type;
}
