// The records under `types`. They may use one another in any order, but none may hold itself.
#include "graph/draft.h"

#include "block/lexer.h"

#include <ctype.h>

static bool mentions(const Term *term, const char *name) {
    size_t length = strlen(name);
    for (const char *at = term->phrase.text; at && !term->listed && (at = strstr(at, name)); at++) {
        bool starts = at == term->phrase.text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_');
        if (starts && !isalnum((unsigned char)at[length]) && at[length] != '_') return true;
    }
    EACH (item, term->items)
        if (mentions(item, name)) return true;
    return false;
}

static void check_name(Arena *arena, const Draft *draft, const RecordDraft *record) {
    static const char *const taken[] = {"Math", "Float", "Integer", "Numeric", "Array", "self", NULL};
    const char *name = record->name.text;
    bool repeated = false;
    for (const RecordDraft *earlier = draft->records.items; earlier < record; earlier++)
        repeated |= same_text(earlier->name.text, name);
    if (!is_name(name) || repeated || name_find(SCALAR_NAMES, name) >= 0 || name_find(taken, name) >= 0)
        fail_at(arena, record->name.place,
                "'%s' cannot be the name of a record: it is taken, or is not letters, digits and _", name);
}

static const Type *make_record(Arena *arena, const RecordDraft *record, TypeVec known) {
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

static void resolve(Arena *arena, const Draft *draft, const RecordDraft *record, TypeVec *known, int depth) {
    if (type_find_record(*known, record->name.text)) return;
    if (depth > MAX_TYPE_DEPTH)
        fail_at(arena, record->name.place,
                "the record %s holds itself, or records nest deeper than the limit of %d; refer to another by its "
                "index in an array",
                record->name.text, MAX_TYPE_DEPTH);
    EACH (other, draft->records)
        if (mentions(&record->fields, other->name.text)) resolve(arena, draft, other, known, depth + 1);
    const Type *type = make_record(arena, record, *known);
    PUSH(arena, *known, type);
}

TypeVec draft_records(Arena *arena, const Draft *draft) {
    TypeVec known = {0};
    EACH (record, draft->records) check_name(arena, draft, record);
    EACH (record, draft->records) resolve(arena, draft, record, &known, 0);
    return known;
}
