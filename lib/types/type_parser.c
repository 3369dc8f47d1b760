//   type    member | member...
//   member  a name, or [type, type...]
#include "types/type.h"

#include <ctype.h>

typedef struct {
    Arena *arena;
    Phrase phrase;
    RecordSet records;
    size_t at;
} TypeReader;

static char peek(TypeReader *r) {
    while (isspace((unsigned char)r->phrase.text[r->at])) r->at++;
    return r->phrase.text[r->at];
}

static Place here(TypeReader *r) {
    peek(r);
    return phrase_place(r->phrase, r->at);
}

static const Type *read_name(TypeReader *r) {
    Place place = here(r);
    size_t start = r->at;
    while (isalnum((unsigned char)r->phrase.text[r->at]) || r->phrase.text[r->at] == '_') r->at++;
    const char *name = arena_substring(r->arena, r->phrase.text + start, r->at - start);
    const Type *type = same_text(name, "nil") ? &NIL_TYPE : type_find_record(r->records, name);
    if (!type) type = type_of_number_named(name);
    if (type) return type;
    if (!*name && r->phrase.text[r->at] & 0x80) fail_at(r->arena, place, "the name of a type is in ASCII letters");
    if (!*name) fail_at(r->arena, place, "a type is missing here");
    Suggestion suggestion = {.unknown = name};
    EACH (record, r->records) suggestion_offer(&suggestion, (*record)->name);
    for (int i = 0; i < SCALAR_COUNT; i++) suggestion_offer(&suggestion, SCALAR_NAMES[i]);
    fail_at(r->arena, place,
            "unknown type '%s': the types are bool, i8 to i64, u8 to u64, f16, bf16, f32, f64, c64, c128, nil, the "
            "records under "
            "'types', and lists and unions of them%s",
            name, suggestion_hint(&suggestion).text);
}

static const Type *read_type(TypeReader *r, int depth);

static const Type *read_member(TypeReader *r, int depth) {
    if (peek(r) != '[') return read_name(r);
    Place place = here(r);
    if (depth == MAX_TYPE_DEPTH) fail_at(r->arena, place, "tuples nest deeper than the limit of %d", MAX_TYPE_DEPTH);
    TypeVec fields = {0};
    do {
        r->at++;
        PUSH(r->arena, fields, read_type(r, depth + 1));
    } while (peek(r) == ',');
    if (peek(r) != ']') fail_at(r->arena, here(r), "expected ',' or ']' in a tuple type");
    r->at++;
    return type_checked(r->arena, type_tuple(r->arena, fields.items, fields.count), place);
}

static const Type *read_type(TypeReader *r, int depth) {
    Place place = here(r);
    TypeVec members = {0};
    for (;; r->at++) {
        PUSH(r->arena, members, read_member(r, depth));
        if (peek(r) != '|') return type_union(r->arena, members.items, members.count, place);
    }
}

const Type *type_parse(Arena *arena, Phrase phrase, RecordSet records) {
    TypeReader reader = {arena, phrase, records, 0};
    const Type *type = read_type(&reader, 0);
    if (peek(&reader)) fail_at(arena, here(&reader), "unexpected '%c' after a type", peek(&reader));
    return type;
}
