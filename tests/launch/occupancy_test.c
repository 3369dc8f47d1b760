// Holds the occupancy model against NVIDIA's calculator, and against the driver.
#include "common/testing.h"

#include "compile/context.h"

#include <stdio.h>

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>

static const int CHIPS[] = {75, 80, 86, 87, 89, 90, 100, 120};

START_TEST(the_model_matches_the_calculator) {
    Chip chip = chip_for(CHIPS[_i]);
    cudaOccDeviceProp device = {.computeMajor = chip.sm / 10,
                                .computeMinor = chip.sm % 10,
                                .maxThreadsPerBlock = MAX_BLOCK,
                                .maxThreadsPerMultiprocessor = chip.threads,
                                .regsPerBlock = chip.registers,
                                .regsPerMultiprocessor = chip.registers,
                                .warpSize = WARP,
                                .sharedMemPerBlock = STATIC_SHARED_LIMIT,
                                .sharedMemPerMultiprocessor = (size_t)chip.shared,
                                .numSms = chip.multiprocessors,
                                .sharedMemPerBlockOptin = (size_t)chip.block_shared,
                                .reservedSharedMemPerBlock = (size_t)chip.reserved_shared};
    cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    for (int registers = 8; registers < 256; registers += 13) {
        for (int block = 1; block <= MAX_BLOCK; block += 31) {
            for (int shared = 0; shared < chip.block_shared; shared = 3 * shared + 500) {
                cudaOccFuncAttributes function = {.maxThreadsPerBlock = MAX_BLOCK,
                                                  .numRegs = registers,
                                                  .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                                  .maxDynamicSharedSizeBytes = (size_t)chip.block_shared,
                                                  .numBlockBarriers = 1};
                cudaOccResult result = {0};
                cudaOccError status =
                    cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, block, (size_t)shared);
                int blocks = occupancy_of(&chip, (Resources){registers, 0, MAX_BLOCK}, block, shared).blocks;
                if (status || blocks != result.activeBlocksPerMultiprocessor)
                    ck_abort_msg("sm_%d, %d registers, block %d, %d bytes: %d, not %d", chip.sm, registers, block,
                                 shared, blocks, result.activeBlocksPerMultiprocessor);
            }
        }
    }
}
END_TEST

Suite *occupancy_suite(void) {
    return SUITE("occupancy", COUNT_OF(CHIPS), the_model_matches_the_calculator);
}
#else
Suite *occupancy_suite(void) {
    return NULL;
}
#endif

// A kernel that keeps about `values` registers busy, and has some static shared memory.
static void write_kernel(char *ptx, int values, int shared) {
    ptx += sprintf(ptx,
                   ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry busy(.param .u64 p) {\n"
                   ".reg .u64 a; .reg .u32 r<%d>; .shared .align 4 .b8 s[%d];\nld.param.u64 a, [p];\n",
                   values, shared);
    for (int i = 0; i < values; i++) ptx += sprintf(ptx, "ld.volatile.global.u32 r%d, [a+%d];\n", i, 4 * i);
    for (int i = 0; i < values; i++) ptx += sprintf(ptx, "st.volatile.global.u32 [a+%d], r%d;\n", 4 * i, i);
    sprintf(ptx, "st.volatile.shared.u32 [s], r0;\nret;\n}\n");
}

START_TEST(the_model_matches_the_driver) {
    static char ptx[32 << 10];
    Device *device = test_context()->device;
    const Backend *backend = device->backend;
    Chip table = chip_for(device->target.chip.sm);
    void *module = NULL, *function = NULL;
    Resources resources = {0};
    Error error;
    write_kernel(ptx, 1 + 29 * _i, 4 + 1500 * _i * (_i % 2));
    ck_assert_msg(backend->enter(device, &error) && backend->load(device, ptx, 0, &module, &error) &&
                      backend->find(device, module, "busy", &function, &error) &&
                      backend->resources(device, function, &resources, &error),
                  "%s", error.message);
    ck_assert_int_ge(resources.registers, 29L * _i);
    for (int block = 1; block <= MAX_BLOCK; block += 31) {
        for (int shared = 0; shared + resources.static_shared <= STATIC_SHARED_LIMIT; shared = 2 * shared + 700) {
            int blocks = -1;
            ck_assert(backend->resident_blocks(device, function, block, shared, &blocks, &error));
            ck_assert_int_eq(occupancy_of(&table, resources, block, shared).blocks, blocks);
            ck_assert_int_eq(occupancy_of(&device->target.chip, resources, block, shared).blocks, blocks);
        }
    }
    backend->unload(device, module);
    backend->leave(device);
}
END_TEST

Suite *driver_occupancy_suite(void) {
    return on_real_gpu() ? SUITE("driver_occupancy", 8, the_model_matches_the_driver) : NULL;
}
