#include "device/cuda/identify.h"

#include "device/device.h"
#include "support/basics.h"

enum { OLDEST_CHIP = 75 };

typedef struct {
    Driver *driver;
    CUdevice handle;
} Card;

static bool require(Card card, CUdevice_attribute attribute, int *value, Error *error) {
    return DRIVE(card.driver, error, cuDeviceGetAttribute, value, attribute, card.handle);
}

// Virtual and newer GPUs do not answer every question.
static int ask(Card card, CUdevice_attribute attribute, int otherwise) {
    int value;
    return card.driver->cuDeviceGetAttribute(&value, attribute, card.handle) == CUDA_SUCCESS ? value : otherwise;
}

// The limits that feed only the model of occupancy can come from our table.
static bool read_chip(Card card, Chip *chip, Error *error) {
    int major = 0;
    int minor = 0;
    if (!require(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major, error) ||
        !require(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor, error))
        return false;
    *chip = chip_for(10 * major + minor);
    chip->threads = ask(card, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, chip->threads);
    chip->blocks = ask(card, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, chip->blocks);
    chip->registers = ask(card, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, chip->registers);
    chip->shared = ask(card, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, chip->shared);
    chip->reserved_shared = ask(card, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, chip->reserved_shared);
    return require(card, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &chip->multiprocessors, error) &&
           require(card, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &chip->block_shared, error);
}

// Where there is no answer, each takes the value that is safe.
static void read_features(Card card, Target *target) {
    target->cooperative_launch = ask(card, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, false);
    target->has_watchdog = ask(card, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, true);
    target->dynamic_parallelism = true; // every chip since sm_35
    double transfers_a_second = 2e3 * ask(card, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 0);
    target->peak_bandwidth = transfers_a_second * ask(card, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 0) / 8;
}

static bool check_usable(Card card, const Target *target, Error *error) {
    if (target->chip.sm < OLDEST_CHIP)
        return error_set(error, STATUS_DEVICE, "%s is sm_%d, but sm_%d or later is needed", target->name,
                         target->chip.sm, OLDEST_CHIP);
    if (ask(card, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 0) == CU_COMPUTEMODE_PROHIBITED)
        return error_set(error, STATUS_DEVICE, "the compute mode of %s is 'prohibited'", target->name);
    return true;
}

bool gpu_identify(Driver *driver, int ordinal, CUdevice *handle, Target *target, Error *error) {
    int count = 0;
    size_t memory = 0;
    if (!driver_load(driver, error) || !DRIVE(driver, error, cuDeviceGetCount, &count)) return false;
    if (ordinal >= count)
        return error_set(error, STATUS_DEVICE, "there is no device cuda:%d; the CUDA driver finds %d", ordinal, count);
    *target = (Target){.kind = driver->simulated ? TARGET_SIMULATED : TARGET_NVPTX};
    if (!DRIVE(driver, error, cuDeviceGet, handle, ordinal) ||
        !DRIVE(driver, error, cuDeviceGetName, target->name, sizeof target->name - 1, *handle) ||
        !DRIVE(driver, error, cuDeviceTotalMem_v2, &memory, *handle))
        return false;
    target->memory = memory;
    Card card = {driver, *handle};
    read_features(card, target);
    return read_chip(card, &target->chip, error) && check_usable(card, target, error);
}

bool cuda_count(int *count, Error *error) {
    Driver driver;
    return driver_load(&driver, error) && DRIVE(&driver, error, cuDeviceGetCount, count);
}

bool cuda_describe(int ordinal, Target *target, Error *error) {
    Driver driver;
    CUdevice handle;
    return gpu_identify(&driver, ordinal, &handle, target, error);
}
