// A place where kernels run, behind one interface for every back end.
#pragma once

#include "launch/sizing.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Device Device;

// Work on a stream runs in order. The handle is the one in use: the stream's own, its blocking one, or a caller's.
typedef struct {
    void *handle, *own;
    void *blocking;          // made when first needed
    void *started, *stopped; // events, likewise
    double started_ms;
} Stream;

typedef struct {
    void *function;
    int64_t grid; // blocks, or tasks
    int block, dynamic_shared;
    const uint64_t *arguments;
    int argument_count;
    bool starts_early; // the kernel itself waits for the one before
    bool cooperative;  // all its blocks run at once
    bool is_cluster;   // likewise, and near each other; the function is launched in no other way
    bool *was_refused; // for these two: whether the device has declined it, which is no failure
} Launch;

typedef enum { MEMORY_OF_HOST, MEMORY_SHARED, MEMORY_OF_DEVICE, MEMORY_OF_ANOTHER_DEVICE } Residence;

// Everything but `close`, `release` and the other destructors is called between `enter` and `leave`.
typedef struct {
    void (*close)(Device *device);
    bool (*enter)(Device *device, Error *error);
    void (*leave)(Device *device);

    bool (*allocate)(Device *device, size_t bytes, void **memory, Error *error);
    void (*release)(Device *device, void *memory);
    // Host memory that kernels can write at the same address.
    bool (*allocate_mapped)(Device *device, size_t bytes, void **memory, Error *error);
    void (*release_mapped)(Device *device, void *memory);

    bool (*stream_open)(Device *device, Stream *stream, Error *error);
    void (*stream_close)(Device *device, Stream *stream);
    bool (*wait)(Device *device, Stream *stream, Error *error);
    // Waits also for the work of other streams that the next work on this one would wait for.
    bool (*catch_up)(Device *device, Stream *stream, Error *error);
    bool (*start_timer)(Device *device, Stream *stream, Error *error);
    bool (*stop_timer)(Device *device, Stream *stream, double *ms, Error *error); // waits

    // The source may be read at once, or as late as the stream is waited for. No earlier work may still be using the
    // destination.
    bool (*upload)(Device *device, Stream *stream, void *to, const void *from, size_t bytes, Error *error);
    // Waits for the stream, and for the copy.
    bool (*download)(Device *device, Stream *stream, void *to, const void *from, size_t bytes, Error *error);
    bool (*copy)(Device *device, Stream *stream, void *to, const void *from, size_t bytes, Error *error);
    bool (*zero)(Device *device, Stream *stream, void *memory, size_t bytes, Error *error);

    bool (*load)(Device *device, const char *image, size_t length, void **module, Error *error);
    void (*unload)(Device *device, void *module);
    bool (*find)(Device *device, void *module, const char *name, void **function, Error *error);
    bool (*launch)(Device *device, Stream *stream, const Launch *launch, Error *error);

    // Only on a GPU.
    // As `load`, and keeps the line info for profilers and debuggers.
    bool (*load_with_lines)(Device *device, const char *image, size_t length, void **module, Error *error);
    bool (*locate)(Device *device, const void *memory, Residence *residence, Error *error);
    bool (*free_memory)(Device *device, size_t *bytes, Error *error);
    // Fails once the device is beyond use. It waits for nothing, and needs no `enter`.
    bool (*is_sound)(Device *device, Error *error);
    // Goes over to a handle whose work is ordered with that of the host program's default stream. The stream need not
    // be open, and has to be idle.
    bool (*follow_default)(Device *device, Stream *stream, Error *error);
    // Refuses a caller's stream that only records its work.
    bool (*check_stream)(Device *device, void *handle, Error *error);
    bool (*resources)(Device *device, void *function, Resources *resources, Error *error);
    bool (*resident_blocks)(Device *device, void *function, int block, int dynamic_shared, int *blocks, Error *error);
    bool (*suggest_block)(Device *device, void *function, int *block, Error *error);
} Backend;

// One allocation that has been cut into blocks. It goes back with the last of them.
typedef struct {
    void *memory;
    int blocks;
} BlockBatch;

typedef struct Block {
    Device *device;
    BlockBatch *batch; // or NULL
    void *memory;
    size_t bytes;
    atomic_bool was_exported; // the host program may have work on it that we cannot see, so it is never used again
    struct Block *next;
} Block;

// Memory that is kept after use, since getting it costs far more than a small kernel.
typedef struct {
    pthread_mutex_t lock;
    Block *idle;  // the most recently used first
    Block *spent; // those that were exported, until the back end, which waits for all work, releases them
    int spent_count;
    size_t held, in_use, peak_in_use, peak_held;
    size_t limit; // 0 for none
} Pool;

struct Device {
    const Backend *backend;
    atomic_int references;
    Target target;
    Pool pool;
    double setup_ms;
    int ordinal; // of a GPU
    atomic_bool refuses_clusters;
    int forks; // between the first process and the one that opened it
};

// `threads` is 0 for one for each processor.
bool cpu_open(int threads, Device **device, Error *error);
bool cuda_open(int ordinal, Device **device, Error *error);
bool cuda_count(int *count, Error *error);
// Describes a GPU without making a context on it. Fails, saying why, if there is no such one.
bool cuda_describe(int ordinal, Target *target, Error *error);

void device_init(Device *device, const Backend *backend);
Device *device_retain(Device *device);
void device_release(Device *device);
// A child of fork has neither the threads of its parent's devices nor their driver, and their locks may be held. So it
// can only refuse to use them, and leave their memory alone. NULL is nobody's device.
bool device_is_inherited(const Device *device);
bool device_check_process(const Device *device, Error *error);
// Waits until the device has started.
bool device_await(Device *device, Error *error);
bool device_locate(Device *device, const void *memory, Residence *residence, Error *error);

// pool.c
void pool_open(Device *device);
void pool_close(Device *device);
void pool_release_unused(Device *device);
// A block holds a reference to its device, and has room for at least one element of any type.
bool pool_take(Device *device, size_t bytes, Block **block, Error *error);
// No work of ours may still be using it.
void pool_give(Block *block);
// The most that the pool could ever hand out: its limit, or a GPU's memory. Infinite on a CPU without a limit.
double pool_capacity(const Device *device);
// How much more it can hand out now. Call it inside the device's context.
double pool_room(Device *device);
// The most that the pool has held at once.
size_t pool_peak(Device *device);
// Whether a block is not wastefully large for `bytes`.
bool block_suits(const Block *block, size_t bytes);
