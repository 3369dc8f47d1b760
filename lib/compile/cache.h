// Generated code by the digest of all that it was made from, in memory and on disk. The cache never fails: whatever
// goes wrong with it is a miss.
#pragma once

#include "codegen/codegen.h"
#include "support/digest.h"

#include <limits.h>
#include <pthread.h>

enum { CACHE_SLOTS = 64 };

typedef struct {
    Digest key;
    char *bytes;
    size_t length;
} CacheSlot;

typedef struct {
    bool enabled;
    char folder[PATH_MAX - 128]; // empty if there is none
    size_t disk_limit;
    pthread_mutex_t lock;
    CacheSlot slots[CACHE_SLOTS]; // the most recently used first
} Cache;

// `disk_limit` is 0 for the default.
void cache_init(Cache *cache, bool enabled, size_t disk_limit);
void cache_destroy(Cache *cache);

// The image has no bytes on a miss.
Image cache_get(Cache *cache, Arena *arena, const Digest *key);
void cache_put(Cache *cache, const Digest *key, Image image);

// A digest of this library's sources, made by the build.
extern const char BUILD_DIGEST[];
