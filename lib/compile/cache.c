// An entry on disk is the digest of what follows it, then its key, then the code. Entries lie in 16 folders by the
// first digit of their key, each with a sixteenth of the room, so that making room never lists many files.
#include "compile/cache.h"

#include "support/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHARDS = 16, DEFAULT_DISK_LIMIT = 256 << 20, LARGEST_IN_MEMORY = 1 << 20, HEADER = 2 * DIGEST_LENGTH };

static bool folder_from(Cache *cache, const char *variable, const char *suffix) {
    const char *value = secure_getenv(variable);
    if (!value || !*value) return false;
    if (snprintf(cache->folder, sizeof cache->folder, "%s%s", value, suffix) >= (int)sizeof cache->folder)
        cache->folder[0] = '\0';
    return true;
}

void cache_init(Cache *cache, bool enabled, size_t disk_limit) {
    *cache = (Cache){.enabled = enabled, .disk_limit = disk_limit ? disk_limit : DEFAULT_DISK_LIMIT};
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

typedef struct {
    char folder[PATH_MAX - 96], file[PATH_MAX];
} Location;

static Location locate(const Cache *cache, const Digest *key) {
    Location location;
    snprintf(location.folder, sizeof location.folder, "%s/code-%c", cache->folder, key->hex[0]);
    snprintf(location.file, sizeof location.file, "%s/%s", location.folder, key->hex);
    return location;
}

static char *read_entry(const Cache *cache, const Digest *key, size_t *length) {
    Location location = locate(cache, key);
    char *bytes;
    Error ignored;
    if (!file_read(location.file, cache->disk_limit, &bytes, length, &ignored)) return NULL;
    if (*length <= HEADER || memcmp(bytes + DIGEST_LENGTH, key->hex, DIGEST_LENGTH) != 0 ||
        memcmp(bytes, digest_of(bytes + DIGEST_LENGTH, *length - DIGEST_LENGTH).hex, DIGEST_LENGTH) != 0) {
        free(bytes);
        return NULL;
    }
    utimensat(AT_FDCWD, location.file, NULL, 0); // its age is the time since it was last used
    *length -= HEADER;
    return memmove(bytes, bytes + HEADER, *length + 1);
}

// Removes the oldest entry if the folder holds more than `room`. Only names that begin with a key are ours.
static bool evict_one(DIR *folder, size_t room) {
    char oldest[NAME_MAX + 1] = "";
    double oldest_time = 0;
    size_t total = 0;
    int descriptor = dirfd(folder);
    if (descriptor < 0) return false;
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat file;
        if (strspn(entry->d_name, "0123456789abcdef") != DIGEST_LENGTH ||
            fstatat(descriptor, entry->d_name, &file, 0) != 0)
            continue;
        total += (size_t)file.st_size;
        double time = (double)file.st_mtim.tv_sec + 1e-9 * (double)file.st_mtim.tv_nsec;
        if (oldest[0] && time >= oldest_time) continue;
        snprintf(oldest, sizeof oldest, "%s", entry->d_name);
        oldest_time = time;
    }
    return total > room && unlinkat(descriptor, oldest, 0) == 0;
}

static void write_entry(const Cache *cache, const Digest *key, Image image) {
    size_t length = HEADER + image.length, room = cache->disk_limit / SHARDS;
    Location location = locate(cache, key);
    DIR *folder = length <= room && folder_create(location.folder) ? opendir(location.folder) : NULL;
    if (!folder) return;
    while (evict_one(folder, room - length)) {
    }
    closedir(folder);
    char *bytes = malloc(length);
    if (!bytes) return;
    memcpy(bytes + DIGEST_LENGTH, key->hex, DIGEST_LENGTH);
    memcpy(bytes + HEADER, image.bytes, image.length);
    memcpy(bytes, digest_of(bytes + DIGEST_LENGTH, length - DIGEST_LENGTH).hex, DIGEST_LENGTH);
    Error ignored;
    file_write(location.file, bytes, length, &ignored);
    free(bytes);
}

Image cache_get(Cache *cache, Arena *arena, const Digest *key) {
    size_t length = 0;
    char *bytes = cache->enabled ? recall(cache, key, &length) : NULL;
    if (!bytes && cache->folder[0]) {
        bytes = read_entry(cache, key, &length);
        if (bytes) remember(cache, key, (Image){bytes, length});
    }
    if (bytes) arena_defer(arena, free, bytes);
    return (Image){bytes, length};
}

void cache_put(Cache *cache, const Digest *key, Image image) {
    if (cache->enabled) remember(cache, key, image);
    if (cache->folder[0]) write_entry(cache, key, image);
}
