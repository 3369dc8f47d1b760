// A hash table from names to numbers, such as their positions in a list.
#pragma once

#include "support/arena.h"

enum { NO_NAME = -1 };

// A zeroed table is empty and ready. It does not copy its names, so they have to outlive it.
typedef struct {
    struct NameEntry *entries;
    int count, capacity;
} NameTable;

// Gives NO_NAME for a name that has no number.
int name_table_find(const NameTable *table, const char *name);
// Gives the number that the name had before, or NO_NAME.
int name_table_set(Arena *arena, NameTable *table, const char *name, int number);
// Leaves a name that has a number as it is, and gives false.
bool name_table_add(Arena *arena, NameTable *table, const char *name, int number);
