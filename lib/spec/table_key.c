// An input's `table`, which states how its file is laid out.
#include "io/table/options.h"
#include "spec/spec.h"
#include "support/encoding.h"

#include <strings.h>

// A phrase with no text, if the key is left out.
static Phrase phrase_under(Arena *arena, const Document *map, const char *key) {
    const Document *node = document_get(map, key);
    return node ? document_expect(arena, node, DOCUMENT_SCALAR, arena_format(arena, "'%s'", key))->phrase : (Phrase){0};
}

static Statement read_statement(Arena *arena, const Document *map, const char *key) {
    Term term = {.phrase = phrase_under(arena, map, key)};
    return !term_given(&term) ? UNSTATED : term_bool(arena, &term, key) ? STATED_TRUE : STATED_FALSE;
}

static void read_skip(Arena *arena, const Document *map, TableOptions *options) {
    Term term = {.phrase = phrase_under(arena, map, "skip")};
    options->has_skip = term_given(&term);
    options->skip = options->has_skip ? term_integer(arena, &term, "skip") : 0;
    if (options->skip < 0) fail_at(arena, term.phrase.place, "'skip' counts rows, so it cannot be negative");
}

// Blanks around a separator are padding, which cells lose anyway.
static const char *read_separator(Arena *arena, const Document *map) {
    Phrase phrase = phrase_under(arena, map, "separator");
    const char *text = phrase.text;
    if (!text) return NULL;
    if (same_text(text, "\\t") || !strcasecmp(text, "tab")) return "\t";
    if (same_text(text, "\\s+") || !strcasecmp(text, "space") || (*text && !text[strspn(text, " ")])) return " ";
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') length--;
    if (!length || strpbrk(text, "\"\r\n0123456789") || strspn(text, "abcdefghijklmnopqrstuvwxyz") > 1)
        fail_at(arena, phrase.place, "'separator' must be what stands between cells, such as ';', ' ' or \"\\t\"");
    return arena_substring(arena, text, length);
}

static char read_decimal(Arena *arena, const Document *map) {
    Phrase phrase = phrase_under(arena, map, "decimal");
    if (!phrase.text) return 0;
    if (!same_text(phrase.text, ".") && !same_text(phrase.text, ","))
        fail_at(arena, phrase.place, "'decimal' must be '.' or ',', not '%s'", phrase.text);
    return *phrase.text;
}

static const char *read_encoding(Arena *arena, const Document *map) {
    Phrase phrase = phrase_under(arena, map, "encoding");
    if (phrase.text && !encoding_is_known(phrase.text))
        fail_at(arena, phrase.place,
                "unknown encoding '%s'; 'iconv -l' lists them, such as latin1, cp1252 and UTF-16LE", phrase.text);
    return phrase.text;
}

static NameVec read_columns(Arena *arena, const Document *map) {
    const Document *node = document_get(map, "columns");
    NameVec columns = {0};
    if (!node) return columns;
    if (node->kind == DOCUMENT_SCALAR) PUSH(arena, columns, node->phrase.text);
    if (node->kind == DOCUMENT_LIST)
        EACH (item, node->items)
            PUSH(arena, columns, document_expect(arena, *item, DOCUMENT_SCALAR, "a column")->phrase.text);
    if (!columns.count) fail_at(arena, node->phrase.place, "'columns' must be a list of one or more names or numbers");
    return columns;
}

// Inside {...} an unquoted comma ends the entry, and would leave the key looking unstated.
static void refuse_missing_marks(Arena *arena, const Document *map) {
    for (int i = 0; i < map->items.count; i += 2) {
        Phrase key = map->items.items[i]->phrase;
        bool is_a_mark = same_text(key.text, "separator") || same_text(key.text, "decimal");
        if (is_a_mark && !*map->items.items[i + 1]->phrase.text)
            fail_at(arena, key.place, "'%s' needs a value, in quotes, as in ','", key.text);
    }
}

const TableOptions *spec_table(Arena *arena, const Document *map) {
    static const char *const keys[] = {"header", "skip", "separator", "decimal", "encoding", "index", "columns", NULL};
    document_check_keys(arena, map, keys, "'table'");
    TableOptions *options = NEW(arena, TableOptions);
    options->header = read_statement(arena, map, "header");
    options->index = read_statement(arena, map, "index");
    read_skip(arena, map, options);
    options->separator = read_separator(arena, map);
    options->decimal = read_decimal(arena, map);
    options->encoding = read_encoding(arena, map);
    options->columns = read_columns(arena, map);
    refuse_missing_marks(arena, map);
    return options;
}
