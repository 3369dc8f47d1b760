// The records under `types`. They may use one another in any order, but none may hold itself.
#include "graph/draft.h"

#include "block/lexer.h"

#include <ctype.h>

typedef struct {
    Arena *arena;
    const Draft *draft;
    NameTable numbers; // of the draft's records
    RecordSet known;
} Resolver;

static void enter_name(Resolver *r, int number) {
    static const char *const taken[] = {"Math", "Float", "Integer", "Numeric", "Array", "self", NULL};
    Arena *arena = r->arena;
    const RecordDraft *record = &r->draft->records.items[number];
    const char *name = record->name.text;
    bool repeated = !name_table_add(arena, &r->numbers, name, number);
    if (!is_name(name) || repeated || name_find(SCALAR_NAMES, name) >= 0 || name_find(taken, name) >= 0)
        fail_at(arena, record->name.place,
                "'%s' cannot be the name of a record: it is taken, or is not letters, digits and _", name);
}

static const Type *make_record(Arena *arena, const RecordDraft *record, RecordSet known) {
    NameVec names = {0};
    TypeVec fields = {0};
    EACH (field, record->fields.items) {
        if (!is_field_name(field->key))
            fail_at(arena, field->phrase.place,
                    "'%s' cannot be the name of a field: a name is letters, digits and _, starts with no digit, and is "
                    "not 'class'",
                    field->key);
        PUSH(arena, names, field->key);
        PUSH(arena, fields, term_type(arena, field, known));
    }
    return type_checked(arena, type_record(arena, record->name.text, names.items, fields.items, fields.count),
                        record->name.place);
}

static void resolve(Resolver *r, const RecordDraft *record, int depth);

// Resolves each record whose name is a word of the term.
static void resolve_mentioned(Resolver *r, const Term *term, int depth) {
    EACH (item, term->items) resolve_mentioned(r, item, depth);
    for (const char *at = term->listed ? NULL : term->phrase.text; at && *at;) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]) || at[length] == '_') length++;
        int number = length ? name_table_find(&r->numbers, arena_substring(r->arena, at, length)) : NO_NAME;
        if (number != NO_NAME) resolve(r, &r->draft->records.items[number], depth);
        at += MAX(length, 1);
    }
}

static void resolve(Resolver *r, const RecordDraft *record, int depth) {
    if (type_find_record(r->known, record->name.text)) return;
    if (depth > MAX_TYPE_DEPTH)
        fail_at(r->arena, record->name.place,
                "the record %s holds itself, or records nest deeper than the limit of %d; refer to another by its "
                "index in an array",
                record->name.text, MAX_TYPE_DEPTH);
    resolve_mentioned(r, &record->fields, depth + 1);
    record_set_add(r->arena, &r->known, make_record(r->arena, record, r->known));
}

RecordSet draft_records(Arena *arena, const Draft *draft) {
    Resolver resolver = {.arena = arena, .draft = draft};
    for (int number = 0; number < draft->records.count; number++) enter_name(&resolver, number);
    EACH (record, draft->records) resolve(&resolver, record, 0);
    return resolver.known;
}
