//   type    member | member...
//   member  a name, or [type, type...]
#include "types/type.h"

#include <ctype.h>

const Habit TYPE_HABITS[] = {
    {"float Float real", "write f32, or f64 for double precision"},
    {"float32 single float_t SFloat", "write f32"},
    {"float64 double DFloat", "write f64"},
    {"float16 half", "write f16"},
    {"bfloat16", "write bf16"},
    {"int integer Integer", "write i32 or i64"},
    {"int8 int8_t char", "write i8"},
    {"int16 int16_t short", "write i16"},
    {"int32 int32_t", "write i32"},
    {"int64 int64_t long intp ssize_t", "write i64"},
    {"uint8 uint8_t uchar byte", "write u8"},
    {"uint16 uint16_t ushort", "write u16"},
    {"uint32 uint32_t uint", "write u32"},
    {"uint64 uint64_t ulong size_t", "write u64"},
    {"unsigned", "write u8, u16, u32 or u64"},
    {"boolean Boolean logical bool_ _Bool", "write bool"},
    {"complex Complex", "write c64, or c128 for double precision"},
    {"complex64 cfloat", "write c64"},
    {"complex128 cdouble", "write c128"},
    {"None null void", "write nil"},
    {"str string String", "there are no strings, but 'labels' lets an input of integers hold words"},
    {0},
};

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
    const char *rest = r->phrase.text + r->at;
    bool has_module = *rest == '.'; // as np.float32 has
    const char *advice = habit_advice(TYPE_HABITS, has_module ? rest + 1 : name);
    if (advice) fail_at(r->arena, place, "unknown type '%s%s'; %s", name, has_module ? rest : "", advice);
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
