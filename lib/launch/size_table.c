#include "launch/size_table.h"

#include "support/basics.h"
#include "support/document.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1, FULL_LOAD = 100 };

static const char BLANKS[] = " \t\r\n";
static const char *const ENTRY_KEYS[] = {"device",    "kernel", "code", "number", "elements", "usage_start",
                                         "usage_end", "block",  "grid", "items",  NULL};
static const char *const ATLAS_KEYS[] = {"usage_start", "usage_end", "grid_x",  "grid_y", "grid_z",
                                         "block_x",     "block_y",   "block_z", NULL};

// --- Reading

static int64_t integer(Arena *arena, const Document *node, const char *key, int64_t most, int64_t otherwise) {
    if (!node) return otherwise;
    char *end;
    errno = 0;
    const char *text = document_expect(arena, node, DOCUMENT_SCALAR, key)->phrase.text;
    long long value = strtoll(text, &end, 10);
    if (*end == '.') end += 1 + strspn(end + 1, "0");
    if (errno || *end || end == text || value < 0 || value > most)
        fail_at(arena, node->phrase.place, "'%s' must be a whole number from 0 to %" PRId64 ", not '%s'", key, most,
                text);
    return value;
}

static int member(Arena *arena, const Document *map, const char *key, int most, int otherwise) {
    return (int)integer(arena, document_get(map, key), key, most, otherwise);
}

// Without the blanks around it, with which a name would silently match nothing.
static const char *text_member(Arena *arena, const Document *map, const char *key) {
    const Document *node = document_get(map, key);
    if (!node) return NULL;
    const char *text = document_expect(arena, node, DOCUMENT_SCALAR, key)->phrase.text;
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1])) length--;
    return arena_substring(arena, text, length);
}

static const Document *list_member(Arena *arena, const Document *map, const char *key) {
    const Document *node = document_get(map, key);
    if (!node) fail_at(arena, map->phrase.place, "the key '%s' is missing", key);
    return document_expect(arena, node, DOCUMENT_LIST, key);
}

static void read_loads(Arena *arena, const Document *map, SizeEntry *entry) {
    entry->least_load = member(arena, map, "usage_start", FULL_LOAD, 0);
    entry->most_load = member(arena, map, "usage_end", FULL_LOAD, FULL_LOAD);
}

// One number, or a list of up to three.
static void read_dimensions(Arena *arena, const Document *map, const char *key, int sizes[3]) {
    const Document *node = document_get(map, key);
    bool listed = node && node->kind == DOCUMENT_LIST;
    if (listed && node->items.count > 3) fail_at(arena, node->phrase.place, "'%s' has at most three dimensions", key);
    for (int i = 0; i < (listed ? node->items.count : 1); i++)
        sizes[i] = (int)integer(arena, listed ? node->items.items[i] : node, key, INT32_MAX, 0);
}

static SizeEntry read_entry(Arena *arena, const Document *map) {
    document_check_keys(arena, map, ENTRY_KEYS, "an entry");
    SizeEntry entry = {.device = text_member(arena, map, "device"),
                       .kernel = text_member(arena, map, "kernel"),
                       .code = text_member(arena, map, "code"),
                       .number = member(arena, map, "number", INT32_MAX, 0),
                       .items = member(arena, map, "items", 64, 0),
                       .elements = integer(arena, document_get(map, "elements"), "elements", INT64_MAX / 2, 0)};
    if (!entry.kernel) fail_at(arena, map->phrase.place, "an entry needs the key 'kernel'");
    read_loads(arena, map, &entry);
    read_dimensions(arena, map, "block", entry.block);
    read_dimensions(arena, map, "grid", entry.grid);
    return entry;
}

// Where ranges of load overlap, ATLAS takes the last and we take the first. So its lists are read from their ends, and
// a file means the same once `tune` has rewritten it.
static void read_atlas_set(Arena *arena, const Document *set, SizeTable *table) {
    document_check_keys(arena, set, (const char *const[]){"device", "name", "kernels", NULL}, "a set of kernels");
    SizeEntry entry = {.device = text_member(arena, set, "device"), .kernel = text_member(arena, set, "name")};
    if (!entry.kernel) fail_at(arena, set->phrase.place, "a set of kernels needs the key 'name'");
    EACH (kernel, list_member(arena, set, "kernels")->items) {
        const Document *ranges = document_expect(arena, *kernel, DOCUMENT_LIST, "a kernel");
        for (int range = ranges->items.count - 1; range >= 0; range--) {
            const Document *sizes = ranges->items.items[range];
            document_check_keys(arena, sizes, ATLAS_KEYS, "a kernel's sizes");
            read_loads(arena, sizes, &entry);
            for (int i = 0; i < 3; i++) {
                entry.grid[i] = member(arena, sizes, ATLAS_KEYS[2 + i], INT32_MAX, 0);
                entry.block[i] = member(arena, sizes, ATLAS_KEYS[5 + i], INT32_MAX, 0);
            }
            PUSH(arena, *table, entry);
        }
        entry.number++;
    }
}

static void read_table(Arena *arena, const Document *root, SizeTable *table) {
    if (root->kind == DOCUMENT_LIST) {
        for (int i = root->items.count - 1; i >= 0; i--) read_atlas_set(arena, root->items.items[i], table);
        return;
    }
    int version =
        member(arena, document_expect(arena, root, DOCUMENT_MAP, "a file of sizes"), "ikra_sizes", INT32_MAX, 0);
    if (!version)
        fail_at(arena, root->phrase.place,
                "a file of sizes needs the key 'ikra_sizes', which gives its format version");
    if (version > FORMAT_VERSION)
        fail_at(arena, root->phrase.place, "the sizes are in format version %d, but this release reads up to %d",
                version, FORMAT_VERSION);
    document_check_keys(arena, root, (const char *const[]){"ikra_sizes", "entries", NULL}, "a file of sizes");
    EACH (entry, list_member(arena, root, "entries")->items) PUSH(arena, *table, read_entry(arena, *entry));
}

void size_table_read(Arena *arena, const char *path, SizeTable *table) {
    read_table(arena, document_read(arena, path), table);
}

void size_table_parse(Arena *arena, const Source *source, SizeTable *table) {
    read_table(arena, document_parse(arena, source), table);
}

// --- Writing

static void add_text_member(Text *text, const char *key, const char *value) {
    if (!value) return;
    text_add(text, ", \"%s\": ", key);
    text_add_quoted(text, value);
}

static void add_dimensions(Text *text, const char *key, const int sizes[3]) {
    if (sizes[1] > 1 || sizes[2] > 1)
        text_add(text, ", \"%s\": [%d, %d, %d]", key, sizes[0], sizes[1], sizes[2]);
    else if (sizes[0])
        text_add(text, ", \"%s\": %d", key, sizes[0]);
}

const char *size_table_text(Arena *arena, SizeTable table) {
    Text text = {.arena = arena};
    text_add(&text, "{\n  \"ikra_sizes\": %d,\n  \"entries\": [", FORMAT_VERSION);
    EACH (entry, table) {
        text_add(&text, "%s\n    {\"kernel\": ", entry == table.items ? "" : ",");
        text_add_quoted(&text, entry->kernel);
        add_text_member(&text, "device", entry->device);
        add_text_member(&text, "code", entry->code);
        if (entry->number) text_add(&text, ", \"number\": %d", entry->number);
        if (entry->elements) text_add(&text, ", \"elements\": %" PRId64, entry->elements);
        if (entry->least_load || entry->most_load != FULL_LOAD)
            text_add(&text, ", \"usage_start\": %d, \"usage_end\": %d", entry->least_load, entry->most_load);
        add_dimensions(&text, "block", entry->block);
        add_dimensions(&text, "grid", entry->grid);
        if (entry->items) text_add(&text, ", \"items\": %d", entry->items);
        text_add(&text, "}");
    }
    text_add(&text, "\n  ]\n}\n");
    return text_string(&text);
}

// --- Matching

static bool describes(const SizeEntry *entry, const SizeEntry *wanted) {
    bool same_kernel =
        entry->code ? same_text_or_null(entry->code, wanted->code) : same_text(entry->kernel, wanted->kernel);
    return same_kernel && entry->number == wanted->number &&
           (!entry->device || same_text_or_null(entry->device, wanted->device));
}

const SizeEntry *size_table_find(SizeTable table, const SizeEntry *wanted, int load) {
    const SizeEntry *best = NULL;
    double best_ratio = 0;
    EACH (entry, table) {
        if (!describes(entry, wanted) || load < entry->least_load || load > entry->most_load) continue;
        double ratio = entry->elements ? (double)MIN(entry->elements, wanted->elements) /
                                             (double)MAX(entry->elements, wanted->elements)
                                       : 0.5;
        if (ratio < 0.5 || ratio <= best_ratio) continue;
        best = entry;
        best_ratio = ratio;
    }
    return best;
}

void size_table_put(Arena *arena, SizeTable *table, SizeEntry entry) {
    entry.most_load = FULL_LOAD;
    EACH (old, *table) {
        if (!describes(old, &entry) || !old->device || old->elements != entry.elements || old->least_load) continue;
        entry.most_load = old->most_load;
        *old = entry;
        return;
    }
    PUSH(arena, *table, entry);
}
