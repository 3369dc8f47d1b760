// Open addressing with linear probing, in a table whose capacity is a power of two and that is at most half full.
#include "support/name_table.h"

enum { FIRST_CAPACITY = 8 };

typedef struct NameEntry {
    const char *name; // NULL in a free entry
    int number;
} NameEntry;

static uint32_t hash_of(const char *name) {
    uint64_t hash = 0;
    for (const char *c = name; *c; c++) hash = (hash + (unsigned char)*c) * 0x9e3779b97f4a7c15;
    return (uint32_t)(hash >> 32);
}

// The entry that holds the name, or else the free one where it belongs.
static NameEntry *entry_for(const NameTable *table, const char *name) {
    uint32_t mask = (uint32_t)table->capacity - 1;
    for (uint32_t probe = hash_of(name);; probe++) {
        NameEntry *entry = &table->entries[probe & mask];
        if (!entry->name || same_text(entry->name, name)) return entry;
    }
}

static void grow(Arena *arena, NameTable *table) {
    NameTable larger = {.count = table->count, .capacity = MAX(2 * table->capacity, FIRST_CAPACITY)};
    larger.entries = NEW_ARRAY(arena, NameEntry, larger.capacity);
    for (int i = 0; i < table->capacity; i++) {
        NameEntry entry = table->entries[i];
        if (entry.name) *entry_for(&larger, entry.name) = entry;
    }
    *table = larger;
}

int name_table_find(const NameTable *table, const char *name) {
    if (!table->count) return NO_NAME;
    const NameEntry *entry = entry_for(table, name);
    return entry->name ? entry->number : NO_NAME;
}

int name_table_set(Arena *arena, NameTable *table, const char *name, int number) {
    if (2 * table->count >= table->capacity) grow(arena, table);
    NameEntry *entry = entry_for(table, name);
    int before = entry->name ? entry->number : NO_NAME;
    if (!entry->name) table->count++;
    *entry = (NameEntry){name, number};
    return before;
}

bool name_table_add(Arena *arena, NameTable *table, const char *name, int number) {
    if (name_table_find(table, name) != NO_NAME) return false;
    name_table_set(arena, table, name, number);
    return true;
}
