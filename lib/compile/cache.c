// An entry on disk is the digest of what follows it, then its key, then the code. Entries lie in 16 folders by the
// first digit of their key, each with a sixteenth of the room, so that making room never lists many files.
#include "compile/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_DISK_LIMIT = 256 << 20, LARGEST_IN_MEMORY = 1 << 20, HEADER = 2 * DIGEST_LENGTH };
enum { SLACK_PART = 8 }; // of a folder's room

static bool folder_from(Cache *cache, const char *variable, const char *suffix) {
    const char *value = secure_getenv(variable);
    if (!value || !*value) return false;
    char *path = cache->folder.path;
    if (snprintf(path, sizeof cache->folder.path, "%s%s", value, suffix) >= (int)sizeof cache->folder.path)
        *path = '\0';
    return true;
}

void cache_init(Cache *cache, bool enabled, size_t disk_limit, Unfinished *unfinished) {
    *cache = (Cache){
        .enabled = enabled, .unfinished = unfinished, .disk_limit = disk_limit ? disk_limit : DEFAULT_DISK_LIMIT};
    pthread_mutex_init(&cache->lock, NULL);
    if (enabled && !folder_from(cache, "IKRA_CACHE_DIR", "") && !folder_from(cache, "XDG_CACHE_HOME", "/ikra-jit"))
        folder_from(cache, "HOME", "/.cache/ikra-jit");
}

void cache_destroy(Cache *cache) {
    for (int i = 0; i < CACHE_SLOTS; i++) free(cache->slots[i].bytes);
    pthread_mutex_destroy(&cache->lock);
}

// --- In memory

static char *duplicate(const char *bytes, size_t length) {
    char *copy = malloc(length + 1);
    return copy ? memcpy(copy, bytes, length + 1) : NULL;
}

// Moves the slot with this key, or else the oldest, to the front.
static CacheSlot *touch(Cache *cache, const Digest *key) {
    int at = 0;
    while (at + 1 < CACHE_SLOTS && !same_text(cache->slots[at].key.hex, key->hex)) at++;
    CacheSlot slot = cache->slots[at];
    memmove(cache->slots + 1, cache->slots, (size_t)at * sizeof slot);
    cache->slots[0] = slot;
    return cache->slots;
}

static void remember(Cache *cache, const Digest *key, Image image) {
    char *bytes = image.length <= LARGEST_IN_MEMORY ? duplicate(image.bytes, image.length) : NULL;
    if (!bytes) return;
    pthread_mutex_lock(&cache->lock);
    CacheSlot *slot = touch(cache, key);
    free(slot->bytes);
    *slot = (CacheSlot){*key, bytes, image.length};
    pthread_mutex_unlock(&cache->lock);
}

static char *recall(Cache *cache, const Digest *key, size_t *length) {
    char *bytes = NULL;
    pthread_mutex_lock(&cache->lock);
    for (int i = 0; !bytes && i < CACHE_SLOTS; i++) {
        if (!same_text(cache->slots[i].key.hex, key->hex)) continue;
        const CacheSlot *slot = touch(cache, key);
        bytes = duplicate(slot->bytes, *length = slot->length);
    }
    pthread_mutex_unlock(&cache->lock);
    return bytes;
}

// --- On disk

static const char DIGITS[] = "0123456789abcdef";

static ShortText shard_name(const Digest *key) {
    ShortText name;
    snprintf(name.text, sizeof name.text, "code-%c", key->hex[0]);
    return name;
}

static bool is_intact(const char *bytes, size_t length, const Digest *key) {
    if (length <= HEADER || memcmp(bytes + DIGEST_LENGTH, key->hex, DIGEST_LENGTH) != 0) return false;
    return memcmp(bytes, digest_of(bytes + DIGEST_LENGTH, length - DIGEST_LENGTH).hex, DIGEST_LENGTH) == 0;
}

static char *read_entry(Cache *cache, const Digest *key, size_t *length) {
    char *bytes = private_folder_read(&cache->folder, shard_name(key).text, key->hex, cache->disk_limit, length);
    if (!bytes || !is_intact(bytes, *length, key)) {
        free(bytes);
        return NULL;
    }
    *length -= HEADER;
    return memmove(bytes, bytes + HEADER, *length + 1);
}

typedef struct {
    int descriptor;
    DIR *listing; // NULL if the folder cannot be used
} Shard;

typedef struct {
    const char *name;
    size_t bytes;
    double used_at; // reading an entry touches it
} DiskEntry;

typedef VEC(DiskEntry) DiskEntryVec;

// Only names that begin with a key are ours.
static DiskEntryVec list_entries(Arena *arena, Shard shard) {
    DiskEntryVec entries = {0};
    for (const struct dirent *entry; (entry = readdir(shard.listing));) {
        struct stat file;
        if (strspn(entry->d_name, DIGITS) != DIGEST_LENGTH) continue;
        if (fstatat(shard.descriptor, entry->d_name, &file, AT_SYMLINK_NOFOLLOW) != 0) continue;
        double used_at = (double)file.st_mtim.tv_sec + 1e-9 * (double)file.st_mtim.tv_nsec;
        PUSH(arena, entries, (DiskEntry){arena_string(arena, entry->d_name), (size_t)file.st_size, used_at});
    }
    return entries;
}

static int compare_ages(const void *a, const void *b) {
    double first = ((const DiskEntry *)a)->used_at;
    double second = ((const DiskEntry *)b)->used_at;
    return (first > second) - (first < second);
}

// Makes room for `wanted` bytes, and returns how many more may follow unseen. A full folder is emptied a little further
// than need be, so that the next entries find room. Other processes write too, so no more than that slack is promised.
static size_t make_room(Arena *arena, Shard shard, size_t room, size_t wanted) {
    DiskEntryVec entries = list_entries(arena, shard);
    size_t total = wanted;
    size_t slack = room / SLACK_PART;
    EACH (entry, entries) total += entry->bytes;
    if (total > room && entries.count) {
        qsort(entries.items, (size_t)entries.count, sizeof *entries.items, compare_ages);
        EACH (entry, entries)
            if (total > room - slack && unlinkat(shard.descriptor, entry->name, 0) == 0) total -= entry->bytes;
    }
    return total < room ? MIN(room - total, slack) : 0;
}

static bool spend_credit(Cache *cache, size_t *credit, size_t bytes) {
    pthread_mutex_lock(&cache->lock);
    bool has_enough = *credit >= bytes;
    if (has_enough) *credit -= bytes;
    pthread_mutex_unlock(&cache->lock);
    return has_enough;
}

static void grant_credit(Cache *cache, size_t *credit, size_t bytes) {
    pthread_mutex_lock(&cache->lock);
    *credit = bytes;
    pthread_mutex_unlock(&cache->lock);
}

static void close_listing(void *listing) {
    closedir(listing);
}

static Shard open_shard(Arena *arena, Cache *cache, const Digest *key) {
    Shard shard = {.descriptor = private_folder_open(&cache->folder, shard_name(key).text, true)};
    if (shard.descriptor < 0) return shard;
    shard.listing = fdopendir(shard.descriptor);
    if (shard.listing)
        arena_defer(arena, close_listing, shard.listing);
    else
        close(shard.descriptor);
    return shard;
}

typedef struct {
    Arena arena;
    Cache *cache;
    const Digest *key;
    Image image;
} NewEntry;

static void write_entry(void *argument) {
    NewEntry *entry = argument;
    Arena *arena = &entry->arena;
    Cache *cache = entry->cache;
    const Digest *key = entry->key;
    size_t length = HEADER + entry->image.length;
    size_t room = cache->disk_limit / CACHE_SHARDS;
    if (length > room) return;
    Shard shard = open_shard(arena, cache, key);
    if (!shard.listing) return;
    size_t *credit = &cache->credit[strchr(DIGITS, key->hex[0]) - DIGITS];
    if (!spend_credit(cache, credit, length)) grant_credit(cache, credit, make_room(arena, shard, room, length));

    char *bytes = NEW_ARRAY(arena, char, length);
    memcpy(bytes + DIGEST_LENGTH, key->hex, DIGEST_LENGTH);
    memcpy(bytes + HEADER, entry->image.bytes, entry->image.length);
    memcpy(bytes, digest_of(bytes + DIGEST_LENGTH, length - DIGEST_LENGTH).hex, DIGEST_LENGTH);
    const char *path = arena_format(arena, "%s/%s/%s", cache->folder.path, shard_name(key).text, key->hex);
    Destination destination = destination_private(path);
    batch_commit(batch_of_bytes(arena, cache->unfinished, &destination, bytes, length));
}

Image cache_get(Cache *cache, Arena *arena, const Digest *key) {
    size_t length = 0;
    char *bytes = cache->enabled ? recall(cache, key, &length) : NULL;
    if (!bytes) {
        bytes = read_entry(cache, key, &length);
        if (bytes) remember(cache, key, (Image){bytes, length});
    }
    if (bytes) arena_defer(arena, free, bytes);
    return (Image){bytes, length};
}

void cache_put(Cache *cache, const Digest *key, Image image) {
    if (cache->enabled) remember(cache, key, image);
    NewEntry entry = {.cache = cache, .key = key, .image = image};
    Error ignored;
    arena_try(&entry.arena, &ignored, write_entry, &entry);
    arena_free(&entry.arena);
}
