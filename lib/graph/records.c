// The records under `types`. They may use one another in any order, but none may hold itself.
#include "graph/draft.h"

#include "block/lexer.h"
#include "block/names.h"

#include <ctype.h>

typedef struct {
    const RecordDraft *draft;
    int file;
} Entry;

typedef struct {
    Arena *arena;
    const Draft *draft;
    VEC(Entry) entries;
    NameTable numbers; // of the entries
    RecordSet known;
} Resolver;

static void enter(Resolver *r, Entry entry) {
    static const char *const taken[] = {"Math", "Float", "Integer", "Numeric", "Array", "self", NULL};
    Arena *arena = r->arena;
    Phrase name = entry.draft->name;
    const Type *number = type_of_number_named(name.text);
    bool hides_real_type = number && number->kind == TYPE_SCALAR; // c64 and c128 are not reserved
    if (!is_name(name.text) || hides_real_type || name_find(taken, name.text) >= 0)
        fail_at(arena, name.place, "'%s' cannot be the name of a record: it is taken, or is not letters, digits and _",
                name.text);
    int earlier = name_table_set(arena, &r->numbers, name.text, r->entries.count);
    if (earlier != NO_NAME) refuse_second_definition(arena, name, r->entries.items[earlier].draft->name.place);
    PUSH(arena, r->entries, entry);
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

static void resolve(Resolver *r, const Entry *entry, int depth);

// Resolves each record whose name is a word of the term, which stands in `file`.
static void resolve_mentioned(Resolver *r, const Term *term, int file, int depth) {
    EACH (item, term->items) resolve_mentioned(r, item, file, depth);
    for (const char *at = term->listed ? NULL : term->phrase.text; at && *at;) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]) || at[length] == '_') length++;
        int number = length ? name_table_find(&r->numbers, arena_substring(r->arena, at, length)) : NO_NAME;
        at += MAX(length, 1);
        if (number == NO_NAME) continue;
        const Entry *mentioned = &r->entries.items[number];
        if (!draft_file_sees(r->draft, file, mentioned->file))
            fail_at(r->arena, term->phrase.place, "unknown type '%s': %s", mentioned->draft->name.text,
                    UNSEEN_FROM_INCLUDE);
        resolve(r, mentioned, depth);
    }
}

static void resolve(Resolver *r, const Entry *entry, int depth) {
    const RecordDraft *record = entry->draft;
    if (type_find_record(r->known, record->name.text)) return;
    if (depth > MAX_TYPE_DEPTH)
        fail_at(r->arena, record->name.place,
                "the record %s holds itself, or records nest deeper than the limit of %d; refer to another by its "
                "index in an array",
                record->name.text, MAX_TYPE_DEPTH);
    resolve_mentioned(r, &record->fields, entry->file, depth + 1);
    record_set_add(r->arena, &r->known, make_record(r->arena, record, r->known));
}

RecordSet draft_records(Arena *arena, const Draft *draft) {
    Resolver resolver = {.arena = arena, .draft = draft};
    for (int file = 0; file < draft_file_count(draft); file++)
        EACH (record, draft_file(draft, file)->records) enter(&resolver, (Entry){record, file});
    EACH (entry, resolver.entries) resolve(&resolver, entry, 0);
    return resolver.known;
}
