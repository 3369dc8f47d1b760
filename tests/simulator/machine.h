// A tiny GPU made of fibers. It runs kernels that were lowered for the host, and offers them the functions below.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

enum { MULTIPROCESSORS = 2, MAX_STATIC_SHARED = 48 << 10, MAX_DYNAMIC_SHARED = 99 << 10 };

typedef void (*KernelEntry)(const void *arguments);

// False if the threads deadlock. `seed` decides how blocks and warps interleave.
bool machine_launch(KernelEntry kernel, const void *arguments, unsigned grid, unsigned block, unsigned shared,
                    uint64_t seed);

EXPORT uint32_t simt_thread(void);
EXPORT uint32_t simt_block(void);
EXPORT uint32_t simt_grid(void);
EXPORT void *simt_shared(uint32_t offset);
EXPORT void simt_barrier(void);
EXPORT uint32_t simt_shuffle(uint32_t word, uint32_t lane);
EXPORT uint32_t simt_ballot(uint32_t condition);
EXPORT void simt_pause(void);
