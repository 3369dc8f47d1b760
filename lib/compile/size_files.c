#include "compile/size_files.h"

#include "support/file_lock.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGEST_FILE = 64 << 20 };

static const char TUNED[] = "tuned.json";

// --- Reading the cache's file

typedef struct {
    Arena *arena;
    Cache *cache;
    SizeTable table;
} Recollection;

static void recall(void *argument) {
    Recollection *r = argument;
    Source *source = NEW(r->arena, Source);
    char *text = private_folder_read(&r->cache->folder, NULL, TUNED, LARGEST_FILE, &source->length);
    if (!text) return;
    arena_defer(r->arena, free, text);
    source->name = TUNED;
    source->text = text;
    size_table_parse(r->arena, source, &r->table);
}

SizeTable sizes_recall(Arena *arena, Cache *cache) {
    Recollection recollection = {.arena = arena, .cache = cache};
    Error ignored;
    return arena_try(arena, &ignored, recall, &recollection) ? recollection.table : (SizeTable){0};
}

// --- Adding

typedef struct {
    Arena arena; // which holds the lock
    Unfinished *unfinished;
    Destination destination;
    Cache *cache; // if the file is its own
    SizeTable entries;
} Addition;

// What the file held when this process started is out of date, so it is read again under the lock.
static void add_entries(void *argument) {
    Addition *a = argument;
    Arena *arena = &a->arena;
    SizeTable table = {0};
    file_lock(arena, a->unfinished, &a->destination, size_table_text(arena, table));
    if (a->cache)
        table = sizes_recall(arena, a->cache);
    else if (destination_is_replaced(&a->destination))
        size_table_read(arena, a->destination.given, &table);
    EACH (entry, a->entries) size_table_put(arena, &table, *entry);
    const char *text = size_table_text(arena, table);
    if (!a->cache) a->destination = destination_find(arena, a->destination.given); // it may have been made since
    batch_commit(batch_of_bytes(arena, a->unfinished, &a->destination, text, strlen(text)));
}

static void add(Arena *arena, Addition addition) {
    bool ok = arena_try(&addition.arena, arena->error, add_entries, &addition);
    arena_free(&addition.arena);
    if (!ok) arena_unwind(arena);
}

// Makes the cache's folder. False if there is to be none, or if it has been complained of.
static bool find_tuned_file(Arena *arena, Cache *cache, Destination *destination) {
    if (!cache->folder.path[0]) return false;
    int folder = private_folder_open(&cache->folder, NULL, true);
    if (folder < 0 && private_folder_complaint(&cache->folder)) return false;
    if (folder >= 0) close(folder);
    *destination = destination_private(arena_format(arena, "%s/%s", cache->folder.path, TUNED));
    if (access(cache->folder.path, W_OK | X_OK) != 0) fail_to_write(arena, destination->path, errno);
    if (folder < 0) fail_to_write(arena, destination->path, ENOTDIR);
    return true;
}

void sizes_remember(Arena *arena, Cache *cache, SizeTable entries) {
    Destination destination;
    if (!find_tuned_file(arena, cache, &destination)) return;
    private_folder_purge(&cache->folder, TUNED);
    add(arena,
        (Addition){.unfinished = cache->unfinished, .destination = destination, .cache = cache, .entries = entries});
}

void sizes_add_to_file(Arena *arena, Unfinished *unfinished, const char *path, SizeTable entries) {
    add(arena, (Addition){.unfinished = unfinished, .destination = destination_find(arena, path), .entries = entries});
}

void sizes_check_files(Arena *arena, Cache *cache, const char *path) {
    find_tuned_file(arena, cache, &(Destination){0});
    if (path) destination_find(arena, path);
}
