// Launch sizes that were measured or chosen by hand, and the JSON files that hold them.
#pragma once

#include "support/text.h"

// A member that is NULL or 0 matches anything, or leaves that choice to the policy.
typedef struct {
    const char *device;
    const char *kernel;
    const char *code; // a digest, which is matched instead of the name
    int number;       // in a numbered set of kernels
    int64_t elements; // the entry serves from half to twice as many
    int least_load, most_load;
    int block[3], grid[3];
    int items;
} SizeEntry;

typedef VEC(SizeEntry) SizeTable;

// Adds the entries of a file in our format or in ATLAS's.
void size_table_read(Arena *arena, const char *path, SizeTable *table);
void size_table_parse(Arena *arena, const Source *source, SizeTable *table);
const char *size_table_text(Arena *arena, SizeTable table);
// The entry for the kernel that `wanted` describes whose count of elements is nearest, or NULL. Of equals, the first.
const SizeEntry *size_table_find(SizeTable table, const SizeEntry *wanted, int load);
// Adds an entry, in place of one for the same kernel and count of elements.
void size_table_put(Arena *arena, SizeTable *table, SizeEntry entry);
