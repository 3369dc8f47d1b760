// A device's pool of memory.
#include "device/device.h"

#include "support/basics.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>

enum { GRANULE = 256, IDLE_ALLOWANCE = 16 << 20, MOST_SPENT = 256 };
enum { BLOCKS_A_BATCH = 32, LARGEST_IN_A_BATCH = 16 << 10 };

static void release_memory(Block *block) {
    BlockBatch *batch = block->batch;
    if (batch && --batch->blocks) return;
    block->device->backend->release(block->device, batch ? batch->memory : block->memory);
    free(batch);
}

static void release_all(Device *device, Block **list) {
    while (*list) {
        Block *block = *list;
        *list = block->next;
        device->pool.held -= block->bytes;
        release_memory(block);
        free(block);
    }
}

// Releases spent blocks, and then idle ones, the longest unused first, until the pool holds at most `bytes`.
static void trim(Device *device, size_t bytes) {
    Pool *pool = &device->pool;
    if (pool->held > bytes || pool->spent_count > MOST_SPENT) {
        release_all(device, &pool->spent);
        pool->spent_count = 0;
    }
    Block **link = &pool->idle;
    for (size_t kept = pool->in_use; *link && kept + (*link)->bytes <= bytes; link = &(*link)->next)
        kept += (*link)->bytes;
    release_all(device, link);
}

void pool_open(Device *device) {
    pthread_mutex_init(&device->pool.lock, NULL);
}

void pool_close(Device *device) {
    trim(device, 0);
    pthread_mutex_destroy(&device->pool.lock);
}

void pool_release_unused(Device *device) {
    pthread_mutex_lock(&device->pool.lock);
    trim(device, 0);
    pthread_mutex_unlock(&device->pool.lock);
}

static size_t rounded(size_t bytes) {
    return (size_t)round_up((int64_t)MAX(bytes, 1), GRANULE);
}

bool block_suits(const Block *block, size_t bytes) {
    return block->bytes >= rounded(bytes) && block->bytes - rounded(bytes) <= bytes / 32;
}

static Block *take_idle(Pool *pool, size_t bytes) {
    for (Block **link = &pool->idle, *block; (block = *link); link = &block->next) {
        if (!block_suits(block, bytes)) continue;
        *link = block->next;
        return block;
    }
    return NULL;
}

// The pool never grows much past the most that was ever in use at once.
static bool make_room_and_allocate(Device *device, size_t bytes, void **memory, Error *error) {
    Pool *pool = &device->pool;
    if (pool->limit && pool->in_use + bytes > pool->limit)
        return error_set(error, STATUS_MEMORY, "%s of the memory limit of %s is in use",
                         format_bytes((double)pool->in_use).text, format_bytes((double)pool->limit).text);
    size_t ceiling = MAX(pool->peak_in_use, pool->in_use + bytes) + IDLE_ALLOWANCE;
    trim(device, (pool->limit ? MIN(ceiling, pool->limit) : ceiling) - bytes);
    if (device->backend->allocate(device, bytes, memory, error)) return true;
    if (error->status != STATUS_MEMORY) return false;
    trim(device, 0);
    if (device->backend->allocate(device, bytes, memory, error)) return true;
    if (error->status != STATUS_MEMORY) return false;
    return error_set(error, STATUS_MEMORY, "%s has too little free, with %s in use here", device->target.name,
                     format_bytes((double)pool->in_use).text);
}

static Block *take_new(Device *device, size_t bytes, Error *error) {
    Block *block = calloc(1, sizeof *block);
    if (!block) error_no_memory(error);
    if (!block || !make_room_and_allocate(device, bytes, &block->memory, error)) {
        free(block);
        return NULL;
    }
    block->device = device;
    block->bytes = bytes;
    device->pool.held += bytes;
    return block;
}

// A block that was exported cannot be used again, so a loop that exports would allocate and release for each result.
// For a small one that takes longer than its kernel.
static bool wants_batch(const Pool *pool, size_t bytes) {
    if (pool->limit || bytes > LARGEST_IN_A_BATCH) return false;
    for (const Block *block = pool->spent; block; block = block->next)
        if (block->bytes == bytes) return true;
    return false;
}

// Makes as many idle blocks as it can.
static void add_batch(Device *device, size_t bytes) {
    Pool *pool = &device->pool;
    Error ignored; // a single block is tried next
    BlockBatch *batch = calloc(1, sizeof *batch);
    if (!batch || !make_room_and_allocate(device, BLOCKS_A_BATCH * bytes, &batch->memory, &ignored)) {
        free(batch);
        return;
    }
    for (Block *block; batch->blocks < BLOCKS_A_BATCH && (block = malloc(sizeof *block)); batch->blocks++) {
        *block =
            (Block){device, batch, (char *)batch->memory + (size_t)batch->blocks * bytes, bytes, .next = pool->idle};
        pool->idle = block;
        pool->held += bytes;
    }
    if (batch->blocks) return;
    device->backend->release(device, batch->memory);
    free(batch);
}

static Block *take_any(Device *device, size_t bytes, Error *error) {
    Pool *pool = &device->pool;
    Block *block = take_idle(pool, bytes);
    if (!block && wants_batch(pool, rounded(bytes))) {
        add_batch(device, rounded(bytes));
        block = take_idle(pool, bytes);
    }
    return block ? block : take_new(device, rounded(bytes), error);
}

bool pool_take(Device *device, size_t bytes, Block **block, Error *error) {
    Pool *pool = &device->pool;
    pthread_mutex_lock(&pool->lock);
    *block = take_any(device, bytes, error);
    if (*block) pool->in_use += (*block)->bytes;
    pool->peak_in_use = MAX(pool->peak_in_use, pool->in_use);
    pool->peak_held = MAX(pool->peak_held, pool->held);
    pthread_mutex_unlock(&pool->lock);
    if (*block) device_retain(device);
    return *block != NULL;
}

void pool_give(Block *block) {
    Device *device = block->device;
    if (device_is_inherited(device)) return;
    Pool *pool = &device->pool;
    pthread_mutex_lock(&pool->lock);
    pool->in_use -= block->bytes;
    Block **list = block->was_exported ? &pool->spent : &pool->idle;
    pool->spent_count += block->was_exported;
    block->next = *list;
    *list = block;
    pthread_mutex_unlock(&pool->lock);
    device_release(device);
}

double pool_capacity(const Device *device) {
    double memory = target_is_gpu(&device->target) ? (double)device->target.memory : INFINITY;
    return device->pool.limit ? fmin((double)device->pool.limit, memory) : memory;
}

// It is only an estimate, so a device that does not say is taken to hold nothing else.
double pool_room(Device *device) {
    Pool *pool = &device->pool;
    size_t unused = 0;
    Error ignored;
    bool is_known = device->backend->free_memory && device->backend->free_memory(device, &unused, &ignored);
    pthread_mutex_lock(&pool->lock);
    double total = (double)(is_known ? unused + pool->held : device->target.memory);
    if (pool->limit) total = fmin(total, (double)pool->limit);
    double room = total - (double)pool->in_use;
    pthread_mutex_unlock(&pool->lock);
    return room;
}

size_t pool_peak(Device *device) {
    pthread_mutex_lock(&device->pool.lock);
    size_t peak = device->pool.peak_held;
    pthread_mutex_unlock(&device->pool.lock);
    return peak;
}
