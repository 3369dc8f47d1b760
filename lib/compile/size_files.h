// The files of launch sizes that tuning adds to: the caller's, and the cache's own. Any number of processes may add to
// one at once. Failures unwind through the arena.
#pragma once

#include "compile/cache.h"
#include "launch/size_table.h"

// What the cache remembers; nothing if its file is missing, damaged or not trusted.
SizeTable sizes_recall(Arena *arena, Cache *cache);
// Does nothing without a folder that is trusted.
void sizes_remember(Arena *arena, Cache *cache, SizeTable entries);
// The file is made if need be.
void sizes_add_to_file(Arena *arena, Unfinished *unfinished, const char *path, SizeTable entries);
// Refuses beforehand what those two would. `path` may be NULL.
void sizes_check_files(Arena *arena, Cache *cache, const char *path);
