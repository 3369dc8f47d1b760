// What code is generated for, as plain data.
#pragma once

#include "support/error.h"

#include <stdint.h>

enum { WARP = 32, MAX_BLOCK = 1024, MAX_GRID = INT32_MAX, STATIC_SHARED_LIMIT = 48 << 10 };

// The limits of one kind of GPU. Those without "block" in their name are per multiprocessor.
typedef struct {
    int sm; // 90 for sm_90
    int multiprocessors;
    int threads, blocks, registers;
    int shared, block_shared; // bytes
    int reserved_shared;      // that the driver adds to each block
    int shared_unit;          // in which blocks are given shared memory

    // Rates, for cost models. The last two are those of a typical card.
    int doubles_a_cycle;  // operations on f64
    int megahertz;        // under load
    double bytes_a_cycle; // from memory, when all multiprocessors load at once
} Chip;

typedef enum {
    TARGET_CPU,
    TARGET_NVPTX,
    TARGET_SIMULATED, // the GPU's schedules as host code, for a driver that simulates one
} TargetKind;

typedef struct {
    TargetKind kind;
    char name[128]; // of the device
    Chip chip;
    // Of a CPU:
    int threads;
    int64_t core_cache;   // bytes in the second level, which each core has to itself
    int64_t shared_cache; // and in the last

    bool cooperative_launch, dynamic_parallelism;
    bool has_watchdog;     // which ends a kernel after a few seconds, as on a GPU that drives a display
    double peak_bandwidth; // bytes a second; 0 if unknown
    uint64_t memory;
} Target;

static inline bool target_is_gpu(const Target *target) {
    return target->kind != TARGET_CPU;
}

// From device memory to shared memory, while its threads go on.
static inline bool chip_copies_asynchronously(const Chip *chip) {
    return chip->sm >= 80;
}

// A kernel's blocks can take their places while the kernel before is still running.
static inline bool target_starts_early(const Target *target) {
    return target->kind == TARGET_NVPTX && target->chip.sm >= 90;
}

// The most blocks of a cluster, a power of two; 1 if it has none.
int largest_cluster(const Chip *chip);
// The limits of `sm`, or of the nearest older chip in the table, with the multiprocessors of a typical card.
Chip chip_for(int sm);
// The CPU that this runs on.
Target host_target(int threads);
// Of its widest vectors. Registers of fewer than 32 come in pairs.
int host_vector_bytes(void);
// A target without a device, from "cpu" or a name such as "sm_90".
bool target_named(const char *name, Target *target, Error *error);
