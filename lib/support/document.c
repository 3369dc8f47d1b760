#include "support/document.h"

#include "support/basics.h"
#include "support/encoding.h"
#include "support/file.h"
#include "support/name_table.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <yaml.h>

enum { MAX_DEPTH = 64, MAX_BYTES = 64 << 20, MAX_NODES = 1 << 24, MAX_REPEATED = 1 << 17, MAX_KEYS = 1 << 14 };

enum { FEW_KEYS = 16 };

static const char QUOTE_HINT[] = "if this is a block, YAML has misread it: quote it, or write it under '|'";

typedef struct {
    Arena *arena;
    const Source *source;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t first, character, offset; // libyaml counts characters from after a byte-order mark
    VEC(const Document *) anchored;
    NameTable anchors; // the latest of each name
    int64_t repeated;  // values that aliases have added
} Reader;

static void release_reader(void *reader) {
    yaml_event_delete(&((Reader *)reader)->event);
    yaml_parser_delete(&((Reader *)reader)->parser);
}

static Place place_of(Reader *r, yaml_mark_t mark) {
    if (mark.index < r->character) {
        r->character = 0;
        r->offset = r->first;
    }
    for (; r->character < mark.index && r->offset < r->source->length; r->character++) do
            r->offset++;
        while (((unsigned char)r->source->text[r->offset] & 0xc0) == 0x80);
    return (Place){.source = r->source, .offset = r->offset};
}

// YAML takes much for text that was not meant so, and often fails only on the next line.
static size_t start_of_line_before(const Source *source, size_t offset) {
    for (int lines = 0; offset && (source->text[offset - 1] != '\n' || ++lines < 2);) offset--;
    return offset;
}

static const char *no_break_space_near(const Source *source, size_t offset) {
    size_t start = start_of_line_before(source, offset);
    return memmem(source->text + start, offset - start, "\xc2\xa0", 2);
}

static bool has_slashes_near(const Source *source, size_t offset) {
    for (size_t at = start_of_line_before(source, offset); at <= offset; at++) {
        bool starts_a_word = !at || isspace((unsigned char)source->text[at - 1]);
        if (starts_a_word && source->text[at] == '/' && (source->text[at + 1] == '/' || source->text[at + 1] == '*'))
            return true;
    }
    return false;
}

static _Noreturn void refuse_syntax(Reader *r) {
    Place place = place_of(r, r->parser.problem_mark);
    const char *at = r->source->text + place.offset;
    const char *space = no_break_space_near(r->source, place.offset);
    const char *hint = QUOTE_HINT;
    if (*at == '\t' || strstr(r->parser.problem, "tab")) {
        hint = "indent with spaces, not tabs";
    } else if (!strncmp(at, "```", 3)) {
        hint = "remove the ``` lines of Markdown";
    } else if (has_slashes_near(r->source, place.offset)) {
        hint = "a comment starts with #, not // or /*";
    } else if (space) {
        hint = "there is a no-break space here, which YAML does not take for a space";
        place.offset = (size_t)(space - r->source->text);
    }
    fail_at(r->arena, place, "this is not valid YAML: %s; %s", r->parser.problem, hint);
}

static void advance(Reader *r) {
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event)) return;
    if (r->parser.error == YAML_MEMORY_ERROR) fail(r->arena, STATUS_MEMORY, "out of host memory");
    if (r->parser.error == YAML_READER_ERROR)
        fail_at(r->arena, (Place){.source = r->source, .offset = MIN(r->parser.problem_offset, r->source->length)},
                "this is not UTF-8 text: %s", r->parser.problem);
    refuse_syntax(r);
}

// Finds each byte of a scalar in the text that it was read from, past quotes, escapes and indentation.
static const size_t *trace_scalar(Reader *r, const char *text, size_t length, size_t at, size_t end) {
    const char *raw = r->source->text;
    yaml_scalar_style_t style = r->event.data.scalar.style;
    if (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE)
        at += strcspn(raw + at, "\n") + 1;
    else if (style != YAML_PLAIN_SCALAR_STYLE)
        at++;
    size_t *offsets = NEW_ARRAY(r->arena, size_t, length + 1);
    for (size_t i = 0; i <= length; i++) {
        bool visible = i < length && !isspace((unsigned char)text[i]);
        while (visible && at < end && raw[at] != text[i]) at++;
        offsets[i] = MIN(at, end);
        at += visible;
    }
    return offsets;
}

static void read_scalar(Reader *r, Document *node) {
    size_t start = node->phrase.place.offset;
    size_t end = place_of(r, r->event.end_mark).offset;
    size_t length = r->event.data.scalar.length;
    const char *text = node->phrase.text = arena_substring(r->arena, (const char *)r->event.data.scalar.value, length);
    node->plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (strlen(text) != length) fail_at(r->arena, node->phrase.place, "text cannot hold a zero byte");
    if (end - start != length) node->phrase.offsets = trace_scalar(r, text, length, start, end);
}

// A block that starts with ! would lose its first word as a tag.
static void refuse_tag(Reader *r, const yaml_char_t *tag, Place place) {
    static const char *const harmless[] = {"str", "int", "float", "bool", "null", "seq", "map", NULL};
    static const char prefix[] = "tag:yaml.org,2002:";
    const char *name = (const char *)tag;
    if (name && (strncmp(name, prefix, strlen(prefix)) != 0 || name_find(harmless, name + strlen(prefix)) < 0))
        fail_at(r->arena, place, "YAML reads a leading '!' as a tag; quote the block, or write 'not'");
}

static const Document *read_node(Reader *r, int depth, bool in_flow);

static _Noreturn void refuse_size(Reader *r, Place place) {
    fail_at(r->arena, place, "the document is over the limit of %d values, aliases written out", MAX_NODES);
}

static void add_item(Reader *r, Document *parent, const Document *item) {
    PUSH(r->arena, parent->items, item);
    parent->size += item->size;
    parent->height = MAX(parent->height, item->height + 1);
    if (parent->height > MAX_DEPTH)
        fail_at(r->arena, parent->phrase.place, "aliases nest deeper than the limit of %d", MAX_DEPTH);
    if (parent->size > MAX_NODES) refuse_size(r, parent->phrase.place);
}

// Whether the map lacks the key, which is about to be added. A large map gets a table of its keys.
static bool is_new_key(Reader *r, const Document *map, NameTable *keys, const char *key) {
    if (map->items.count >= 2 * FEW_KEYS) {
        for (int i = 2 * keys->count; i < map->items.count; i += 2)
            name_table_add(r->arena, keys, map->items.items[i]->phrase.text, i);
        return name_table_find(keys, key) == NO_NAME;
    }
    for (int i = 0; i < map->items.count; i += 2)
        if (same_text(map->items.items[i]->phrase.text, key)) return false;
    return true;
}

// `<<` brings in the entries of other maps that this one lacks.
static void merge_into(Reader *r, Document *map, NameTable *keys, const Document *other) {
    if (other->kind == DOCUMENT_LIST) {
        EACH (item, other->items)
            merge_into(r, map, keys, document_expect(r->arena, *item, DOCUMENT_MAP, "what '<<' merges"));
        return;
    }
    document_expect(r->arena, other, DOCUMENT_MAP, "what '<<' merges");
    for (int i = 0; i < other->items.count; i += 2) {
        if (!is_new_key(r, map, keys, other->items.items[i]->phrase.text)) continue;
        add_item(r, map, other->items.items[i]);
        add_item(r, map, other->items.items[i + 1]);
    }
}

static void read_map(Reader *r, Document *map, int depth, bool in_flow) {
    const Document *merged = NULL;
    NameTable keys = {0};
    for (advance(r); r->event.type != YAML_MAPPING_END_EVENT; advance(r)) {
        const Document *key = document_expect(r->arena, read_node(r, depth + 1, in_flow), DOCUMENT_SCALAR, "a key");
        bool merges = key->plain && same_text(key->phrase.text, "<<");
        if (merges ? merged != NULL : !is_new_key(r, map, &keys, key->phrase.text))
            fail_at(r->arena, key->phrase.place, "the key '%s' is repeated", key->phrase.text);
        if (map->items.count == 2 * MAX_KEYS)
            fail_at(r->arena, key->phrase.place, "a map holds at most %d keys", MAX_KEYS);
        advance(r);
        const Document *value = read_node(r, depth + 1, in_flow);
        if (merges) merged = value;
        if (merges) continue;
        add_item(r, map, key);
        add_item(r, map, value);
    }
    if (merged) merge_into(r, map, &keys, merged);
}

static const Document *read_alias(Reader *r, Place place) {
    const char *name = (const char *)r->event.data.alias.anchor;
    int number = name_table_find(&r->anchors, name);
    if (number == NO_NAME) fail_at(r->arena, place, "there is no anchor '%s' before this alias", name);
    const Document *node = r->anchored.items[number];
    r->repeated += node->size;
    if (r->repeated > MAX_REPEATED)
        fail_at(r->arena, place, "aliases repeat more values than the limit of %d", MAX_REPEATED);
    return node;
}

static const Document *read_node(Reader *r, int depth, bool in_flow) {
    const yaml_event_t *event = &r->event;
    Place place = place_of(r, event->start_mark);
    if (event->type == YAML_ALIAS_EVENT) return read_alias(r, place);
    if (depth > MAX_DEPTH) fail_at(r->arena, place, "the document nests deeper than the limit of %d", MAX_DEPTH);
    Document *node = NEW(r->arena, Document);
    *node = (Document){.phrase.place = place, .in_flow = in_flow, .size = 1};
    // The three kinds of event begin alike.
    const char *anchor =
        event->data.scalar.anchor ? arena_string(r->arena, (const char *)event->data.scalar.anchor) : NULL;
    refuse_tag(r, event->data.scalar.tag, place);
    if (event->type == YAML_SCALAR_EVENT) {
        read_scalar(r, node);
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        node->kind = DOCUMENT_MAP;
        read_map(r, node, depth, event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE);
    } else {
        node->kind = DOCUMENT_LIST;
        in_flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        for (advance(r); event->type != YAML_SEQUENCE_END_EVENT; advance(r))
            add_item(r, node, read_node(r, depth + 1, in_flow));
    }
    if (!anchor) return node;
    PUSH(r->arena, r->anchored, node);
    name_table_set(r->arena, &r->anchors, anchor, r->anchored.count - 1);
    return node;
}

static Reader *open_reader(Arena *arena, const Source *source) {
    Reader *r = NEW(arena, Reader);
    *r = (Reader){.arena = arena, .source = source, .first = strncmp(source->text, "\xef\xbb\xbf", 3) ? 0 : 3};
    r->offset = r->first;
    if (!yaml_parser_initialize(&r->parser)) fail(arena, STATUS_MEMORY, "out of host memory");
    arena_defer(arena, release_reader, r);
    yaml_parser_set_input_string(&r->parser, (const unsigned char *)source->text + r->first, source->length - r->first);
    yaml_parser_set_encoding(&r->parser, YAML_UTF8_ENCODING);
    return r;
}

// A value takes a hundred bytes in the tree, so where there could be too many, they are counted first.
static void count_values(Arena *arena, const Source *source) {
    if (source->length < MAX_NODES) return;
    int64_t most = 1;
    for (const char *at = source->text; (at = strpbrk(at, ",:-?[{")); at++) most += 1 + (*at == ':' || *at == '?');
    if (most <= MAX_NODES) return;
    Reader *r = open_reader(arena, source);
    for (int64_t values = 0, depth = 0; r->event.type != YAML_STREAM_END_EVENT && depth <= MAX_DEPTH + 1;) {
        advance(r);
        yaml_event_type_t type = r->event.type;
        bool opens = type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        depth += opens - (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT);
        values += opens || type == YAML_SCALAR_EVENT;
        if (values > MAX_NODES) refuse_size(r, place_of(r, r->event.start_mark));
    }
}

// Gives the code of \uXXXX, or 0.
static unsigned long escaped_unit(const char *at) {
    bool is_escape = !strncmp(at, "\\u", 2) && strnlen(at, 6) == 6;
    for (int i = 2; is_escape && i < 6; i++) is_escape = isxdigit((unsigned char)at[i]);
    return is_escape ? strtoul((const char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16) : 0;
}

// JSON writes a character above U+FFFF as two escapes, which libyaml refuses. This makes one of them.
static const Source *join_surrogates(Arena *arena, const Source *source) {
    const char *first = source->text + strspn(source->text, "\xef\xbb\xbf \t\r\n");
    if ((*first != '{' && *first != '[') || !strcasestr(first, "\\ud")) return source;
    char *text = arena_alloc(arena, source->length + 1, 1);
    char *to = text;
    for (const char *at = source->text, *end = at + source->length; at < end;) {
        unsigned long high = escaped_unit(at);
        unsigned long low = high ? escaped_unit(at + 6) : 0;
        if (high >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
            to += sprintf(to, "\\U%08lx", 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff));
            at += 12;
        } else {
            size_t length = at[0] == '\\' && at[1] == '\\' ? 2 : 1;
            to = mempcpy(to, at, length);
            at += length;
        }
    }
    Source *joined = CLONE(arena, Source, source, 1);
    joined->text = text;
    joined->length = (size_t)(to - text);
    return joined;
}

const Document *document_parse(Arena *arena, const Source *source) {
    source = join_surrogates(arena, source);
    count_values(arena, source);
    Reader *r = open_reader(arena, source);
    advance(r);
    advance(r);
    if (r->event.type == YAML_STREAM_END_EVENT) fail_at(arena, (Place){.source = source}, "the file is empty");
    advance(r);
    const Document *root = read_node(r, 0, false);
    advance(r);
    advance(r);
    if (r->event.type != YAML_STREAM_END_EVENT)
        fail_at(arena, place_of(r, r->event.start_mark), "a file holds one document, but a second starts here");
    return root;
}

const Document *document_read(Arena *arena, const char *path) {
    Source *source = NEW(arena, Source);
    source->name = arena_string(arena, path);
    char absolute[PATH_MAX];
    if (realpath(path, absolute)) source->path = arena_string(arena, absolute);
    char *bytes;
    if (!file_read(path, MAX_BYTES, &bytes, &source->length, arena->error)) arena_unwind(arena);
    arena_defer(arena, free, bytes);
    Buffer text = text_decode(arena, (Buffer){bytes, source->length}, NULL);
    source->text = text.bytes;
    source->length = text.length;
    return document_parse(arena, source);
}

bool document_is_empty(const Document *node) {
    return node->plain && name_find((const char *const[]){"", "~", "null", NULL}, node->phrase.text) >= 0;
}

const Document *document_expect(Arena *arena, const Document *node, DocumentKind kind, const char *what) {
    static const char *const names[] = {"one value", "a list", "a map of keys and values"};
    if (node->kind == kind) return node;
    bool misread = node->kind == DOCUMENT_MAP && kind == DOCUMENT_SCALAR;
    fail_at(arena, node->phrase.place, "%s must be %s, not %s%s%s", what, names[kind], names[node->kind],
            misread ? "; " : "", misread ? QUOTE_HINT : "");
}

void document_check_keys(Arena *arena, const Document *map, const char *const *keys, const char *what) {
    document_check_keys_with_habits(arena, map, keys, NULL, what);
}

void document_check_keys_with_habits(Arena *arena, const Document *map, const char *const *keys, const Habit *habits,
                                     const char *what) {
    document_expect(arena, map, DOCUMENT_MAP, what);
    for (int i = 0; i < map->items.count; i += 2) {
        const Document *key = map->items.items[i];
        const char *text = key->phrase.text;
        if (name_find(keys, text) >= 0) continue;
        if (key->in_flow && (strpbrk(text, "()=+*; ") || document_is_empty(map->items.items[i + 1])))
            fail_at(arena, key->phrase.place,
                    "unknown key '%s' in %s; a comma ends a value inside {...}, so quote any block that has one", text,
                    what);
        fail_at(arena, key->phrase.place, "unknown key '%s' in %s%s", text, what,
                name_or_habit_hint(keys, habits, text).text);
    }
}

const Document *document_get(const Document *map, const char *key) {
    for (int i = 0; i < map->items.count; i += 2)
        if (same_text(map->items.items[i]->phrase.text, key))
            return document_is_empty(map->items.items[i + 1]) ? NULL : map->items.items[i + 1];
    return NULL;
}
