// A tiny GPU made of fibers. It runs kernels that were lowered for the host, and offers them the functions below.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

enum { MULTIPROCESSORS = 2, MAX_STATIC_SHARED = 48 << 10, MAX_DYNAMIC_SHARED = 99 << 10 };

typedef void (*KernelEntry)(const void *arguments);

typedef struct {
    unsigned grid, block, shared;
    bool is_cluster; // all of the grid
} Dimensions;

// False if the threads deadlock. `seed` decides how blocks and warps interleave.
bool machine_launch(KernelEntry kernel, const void *arguments, Dimensions dimensions, uint64_t seed);

// What one lane brings to a meeting of its warp.
typedef union {
    double doubles[6];
    float singles[12];
    uint16_t halves[24];
} Fragment;

// Meets the warp, and gives what each of its lanes has brought.
const Fragment *machine_share(const void *own, size_t bytes);
// Ends the process if a GPU would fault.
void machine_require_aligned(const void *address, size_t bytes);

EXPORT uint32_t simt_thread(void);
EXPORT uint32_t simt_block(void);
EXPORT uint32_t simt_grid(void);
EXPORT void *simt_shared(uint32_t offset);
EXPORT void simt_barrier(void);
EXPORT void simt_cluster_barrier(void);
EXPORT void *simt_in_block(void *shared, uint32_t number);
EXPORT uint32_t simt_shuffle(uint32_t word, uint32_t lane);
EXPORT uint32_t simt_ballot(uint32_t condition);
EXPORT void simt_pause(void);
EXPORT void simt_copy_async(void *to, const void *from, uint32_t bytes, uint32_t bytes_to_read);
EXPORT void simt_commit_copies(void);
EXPORT void simt_await_copies(uint32_t groups_left);
// The operands are a lane's of the left matrix, and then of the right.
EXPORT void simt_multiply_doubles(const double operands[3], double sums[4]);
EXPORT void simt_multiply_singles(const float operands[12], float sums[4]);
EXPORT void simt_load_matrices(const void *row, uint32_t transposed, uint32_t words[4]);
// PTX's instructions of these names with .approx, and with .ftz if the call `flushes`.
EXPORT float simt_ex2_f32(float x, uint32_t flushes);
EXPORT float simt_lg2_f32(float x, uint32_t flushes);
EXPORT float simt_rcp_f32(float x, uint32_t flushes);
EXPORT float simt_rsqrt_f32(float x, uint32_t flushes);
EXPORT float simt_sin_f32(float x, uint32_t flushes);
EXPORT float simt_cos_f32(float x, uint32_t flushes);
EXPORT double simt_rcp_f64(double x, uint32_t flushes);
EXPORT double simt_rsqrt_f64(double x, uint32_t flushes);
