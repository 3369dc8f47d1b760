// Finds a column or a label by name, in constant time.
#include "io/table/table.h"

static char folded(char c) {
    if (c >= 'A' && c <= 'Z') return (char)(c - 'A' + 'a');
    return (char)(c == ' ' || c == '-' || c == '.' ? '_' : c);
}

static char *fold(char *text) {
    for (char *at = text; *at; at++) *at = folded(*at);
    return text;
}

bool cell_spells(Cell cell, const char *word) {
    for (; cell.start < cell.end && *word; cell.start++, word++)
        if (folded(*cell.start) != folded(*word)) return false;
    return cell_is_empty(cell) && !*word;
}

// A table holds twice the position of a name's first bearer, and one more if the name has others.
static void enter(Arena *arena, NameTable *table, const char *name, int position) {
    if (!name_table_add(arena, table, name, 2 * position))
        name_table_set(arena, table, name, name_table_find(table, name) | 1);
}

Vocabulary vocabulary_new(Arena *arena, NameVec list) {
    Vocabulary names = {.list = list};
    for (int i = 0; i < list.count; i++) {
        const char *name = list.items[i];
        if (!*name) continue;
        enter(arena, &names.exact, name, i);
        enter(arena, &names.folded, fold(arena_string(arena, name)), i);
        names.longest = MAX(names.longest, strlen(name));
    }
    names.scratch = arena_alloc(arena, names.longest + 1, 1);
    return names;
}

// False if the cell cannot be any of the names.
static bool copy_to_scratch(const Vocabulary *names, Cell cell) {
    size_t length = 0;
    for (const char *at = cell.start; at < cell.end; at += 1 + (cell.quoted && *at == '"')) {
        if (length == names->longest || !*at) return false;
        names->scratch[length++] = *at;
    }
    names->scratch[length] = '\0';
    return true;
}

static int find_second(const Vocabulary *names, int first, bool is_exact) {
    const char *name = names->list.items[first];
    for (int i = first + 1;; i++) {
        const char *other = names->list.items[i];
        if (is_exact ? same_text(other, name) : cell_spells(cell_of(other), name)) return i;
    }
}

int vocabulary_find(const Vocabulary *names, Cell cell, int *second) {
    if (second) *second = NO_NAME;
    if (!names->list.count || !copy_to_scratch(names, cell)) return NO_NAME;
    int entry = name_table_find(&names->exact, names->scratch);
    bool is_exact = entry != NO_NAME;
    if (!is_exact) entry = name_table_find(&names->folded, fold(names->scratch));
    if (entry == NO_NAME) return NO_NAME;
    if (second && entry % 2) *second = find_second(names, entry / 2, is_exact);
    return entry / 2;
}
