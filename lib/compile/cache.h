// Generated code by the digest of all that it was made from, in memory and on disk. The cache never fails: whatever
// goes wrong with it is a miss.
#pragma once

#include "codegen/codegen.h"
#include "compile/private_folder.h"
#include "support/digest.h"
#include "support/file_batch.h"

#include <pthread.h>

enum { CACHE_SLOTS = 64, CACHE_SHARDS = 16 };

typedef struct {
    Digest key;
    char *bytes;
    size_t length;
} CacheSlot;

typedef struct {
    bool enabled;
    PrivateFolder folder;
    Unfinished *unfinished;
    size_t disk_limit;
    pthread_mutex_t lock;
    CacheSlot slots[CACHE_SLOTS]; // the most recently used first
    size_t credit[CACHE_SHARDS];  // bytes that each folder of entries may take before it is listed again
} Cache;

// `disk_limit` is 0 for the default.
void cache_init(Cache *cache, bool enabled, size_t disk_limit, Unfinished *unfinished);
void cache_destroy(Cache *cache);

// The image has no bytes on a miss.
Image cache_get(Cache *cache, Arena *arena, const Digest *key);
void cache_put(Cache *cache, const Digest *key, Image image);

// A digest of this library's sources, made by the build.
extern const char BUILD_DIGEST[];
