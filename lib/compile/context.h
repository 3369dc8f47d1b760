// What the programs on one device share.
#pragma once

#include "compile/cache.h"
#include "device/device.h"
#include "launch/size_table.h"
#include "ranks/ranks.h"

typedef struct {
    const char *device; // "auto", "cpu", "cuda" or "cuda:N"; NULL for none, to check and explain only
    const char *arch;   // NULL for the device's own
    const char *sizes_file;
    int load, threads;
    bool use_cache;
    size_t memory_limit, cache_limit;
    Ranks ranks;
} ContextOptions;

// Immutable, but for what the cache, the device and the unfinished files guard themselves.
typedef struct ikra_context {
    atomic_int references;
    Arena arena;
    Device *device; // NULL if there is none
    Target target;
    const char *fallback;    // why "auto" took the CPU, or NULL
    const char *passed_over; // why it took a GPU other than the first that it tried, or NULL
    Cache cache;
    SizeTable sizes, tuned; // from the caller's file, and remembered in the cache
    const char *sizes_file; // the caller's, or NULL
    Unfinished unfinished;
    int load;
    size_t memory_limit;
    Ranks ranks;
    int fewest_slabs; // if not 0, every run streams in at least so many, so that tests can cut small arrays
    bool verifies;    // every graph and plan, after each pass, as tests ask
} Context;

Context *context_new(const ContextOptions *options, Error *error);
Context *context_retain(Context *context);
void context_release(Context *context);
