// An NVIDIA GPU as a device. It shares the primary context with whatever else in the process uses CUDA.
//
// Destructors cannot report, and there is nothing to do about their failure but go on; every other call is checked.
#include "device/cuda/staging.h"
#include "device/device.h"

#include "support/basics.h"

#include <stdlib.h>

enum { OLDEST_CHIP = 75, MAX_PARAMETERS = 4096 / 8 };

typedef struct {
    Device device;
    Driver driver;
    CUdevice handle;

    // Making the context takes as long as compiling, so another thread does it meanwhile.
    pthread_mutex_t lock;
    pthread_t starter;
    atomic_bool starting;
    CUcontext context; // NULL if that failed
    Error failure;

    Staging *staging; // made when first needed
} Gpu;

#define CALL(device, error, ...) DRIVE(&((Gpu *)(device))->driver, error, __VA_ARGS__)

static const Driver *driver_of(const Device *device) {
    return &((const Gpu *)device)->driver;
}

// --- The context

static void *start_context(void *argument) {
    Gpu *gpu = argument;
    if (!CALL(gpu, &gpu->failure, cuDevicePrimaryCtxRetain, &gpu->context, gpu->handle)) gpu->context = NULL;
    return NULL;
}

static void await_context(Gpu *gpu) {
    if (!gpu->starting) return;
    pthread_mutex_lock(&gpu->lock);
    double start = now_ms();
    if (gpu->starting) pthread_join(gpu->starter, NULL);
    gpu->device.setup_ms += now_ms() - start;
    gpu->starting = false;
    pthread_mutex_unlock(&gpu->lock);
}

static bool enter(Device *device, Error *error) {
    Gpu *gpu = (Gpu *)device;
    await_context(gpu);
    if (gpu->context) return CALL(gpu, error, cuCtxPushCurrent_v2, gpu->context);
    *error = gpu->failure;
    return false;
}

static void leave(Device *device) {
    driver_of(device)->cuCtxPopCurrent_v2(&(CUcontext){0});
}

#define IN_CONTEXT(device, statement)                                                                                  \
    do {                                                                                                               \
        Error ignored;                                                                                                 \
        bool entered = enter(device, &ignored);                                                                        \
        statement;                                                                                                     \
        if (entered) leave(device);                                                                                    \
    } while (0)

static void close_gpu(Device *device) {
    Gpu *gpu = (Gpu *)device;
    IN_CONTEXT(device, staging_free(gpu->staging));
    if (gpu->context) gpu->driver.cuDevicePrimaryCtxRelease_v2(gpu->handle);
    pthread_mutex_destroy(&gpu->lock);
    free(gpu);
}

// --- Memory

static bool allocate(Device *device, size_t bytes, void **memory, Error *error) {
    CUdeviceptr address = 0;
    bool ok = CALL(device, error, cuMemAlloc_v2, &address, bytes);
    *memory = (void *)(uintptr_t)address;
    return ok;
}

static void release(Device *device, void *memory) {
    IN_CONTEXT(device, driver_of(device)->cuMemFree_v2((uintptr_t)memory));
}

static bool free_memory(Device *device, size_t *bytes, Error *error) {
    size_t total;
    return CALL(device, error, cuMemGetInfo_v2, bytes, &total);
}

static bool allocate_mapped(Device *device, size_t bytes, void **memory, Error *error) {
    return CALL(device, error, cuMemHostAlloc, memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP);
}

static void release_mapped(Device *device, void *memory) {
    IN_CONTEXT(device, driver_of(device)->cuMemFreeHost(memory));
}

// The driver gives zeros for memory that it does not know.
static bool locate(Device *device, const void *memory, Residence *residence, Error *error) {
    unsigned type = 0, managed = 0;
    int ordinal = 0;
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    if (!CALL(device, error, cuPointerGetAttributes, COUNT_OF(wanted), wanted, (void *[]){&type, &managed, &ordinal},
              (uintptr_t)memory))
        return false;
    *residence = managed || type == CU_MEMORYTYPE_HOST ? MEMORY_SHARED
                 : type != CU_MEMORYTYPE_DEVICE        ? MEMORY_OF_HOST
                 : ordinal == device->ordinal          ? MEMORY_OF_DEVICE
                                                       : MEMORY_OF_ANOTHER_DEVICE;
    return true;
}

// --- Streams

static bool stream_open(Device *device, Stream *stream, Error *error) {
    CUstream own = NULL;
    bool ok = CALL(device, error, cuStreamCreate, &own, CU_STREAM_NON_BLOCKING);
    stream->handle = stream->own = own;
    return ok;
}

static void destroy_stream(const Driver *driver, const Stream *stream) {
    if (stream->started) driver->cuEventDestroy_v2(stream->started);
    if (stream->stopped) driver->cuEventDestroy_v2(stream->stopped);
    if (stream->own) driver->cuStreamDestroy_v2(stream->own);
}

static void stream_close(Device *device, Stream *stream) {
    IN_CONTEXT(device, destroy_stream(driver_of(device), stream));
}

static bool wait_for(Device *device, Stream *stream, Error *error) {
    return CALL(device, error, cuStreamSynchronize, stream->handle);
}

static bool drain(Device *device, Error *error) {
    return driver_check(driver_of(device), driver_of(device)->cuCtxSynchronize(), "cuCtxSynchronize", error);
}

static bool record(Device *device, const Stream *stream, void **event, Error *error) {
    CUevent made = *event;
    if (!made && !CALL(device, error, cuEventCreate, &made, CU_EVENT_DEFAULT)) return false;
    *event = made;
    return CALL(device, error, cuEventRecord, made, stream->handle);
}

static bool start_timer(Device *device, Stream *stream, Error *error) {
    return record(device, stream, &stream->started, error);
}

static bool stop_timer(Device *device, Stream *stream, double *ms, Error *error) {
    float elapsed = 0;
    bool ok = record(device, stream, &stream->stopped, error) &&
              CALL(device, error, cuEventSynchronize, stream->stopped) &&
              CALL(device, error, cuEventElapsedTime, &elapsed, stream->started, stream->stopped);
    *ms = elapsed;
    return ok;
}

// --- Copies

static Staging *staging_of(Device *device, Error *error) {
    Gpu *gpu = (Gpu *)device;
    pthread_mutex_lock(&gpu->lock);
    if (!gpu->staging) staging_new(&gpu->driver, gpu->context, &gpu->staging, error);
    Staging *staging = gpu->staging;
    pthread_mutex_unlock(&gpu->lock);
    return staging;
}

// The driver is as fast as can be with memory that is pinned already, and with little of any.
static bool choose_staging(Device *device, const void *host, size_t bytes, Staging **staging, Error *error) {
    Residence first = MEMORY_SHARED, last = MEMORY_SHARED;
    if (bytes >= SMALLEST_STAGED_COPY &&
        !(locate(device, host, &first, error) && locate(device, (const char *)host + bytes - 1, &last, error)))
        return false;
    bool is_direct = first == MEMORY_SHARED && last == MEMORY_SHARED;
    *staging = is_direct ? NULL : staging_of(device, error);
    return is_direct || *staging;
}

static bool upload(Device *device, Stream *stream, void *to, const void *from, size_t bytes, Error *error) {
    Staging *staging;
    if (!choose_staging(device, from, bytes, &staging, error)) return false;
    if (staging) return staging_upload(staging, stream->handle, (uintptr_t)to, from, bytes, error);
    return !bytes || CALL(device, error, cuMemcpyHtoDAsync_v2, (uintptr_t)to, from, bytes, stream->handle);
}

static bool download(Device *device, Stream *stream, void *to, const void *from, size_t bytes, Error *error) {
    Staging *staging;
    if (!choose_staging(device, to, bytes, &staging, error)) return false;
    if (staging) return wait_for(device, stream, error) && staging_download(staging, to, (uintptr_t)from, bytes, error);
    return (!bytes || CALL(device, error, cuMemcpyDtoHAsync_v2, to, (uintptr_t)from, bytes, stream->handle)) &&
           wait_for(device, stream, error);
}

static bool copy(Device *device, Stream *stream, void *to, const void *from, size_t bytes, Error *error) {
    return !bytes || CALL(device, error, cuMemcpyDtoDAsync_v2, (uintptr_t)to, (uintptr_t)from, bytes, stream->handle);
}

static bool zero(Device *device, Stream *stream, void *memory, size_t bytes, Error *error) {
    return CALL(device, error, cuMemsetD8Async, (uintptr_t)memory, 0, bytes, stream->handle);
}

// --- Kernels

static bool load(Device *device, const char *image, UNUSED size_t length, void **module, Error *error) {
    CUmodule loaded = NULL;
    bool ok = CALL(device, error, cuModuleLoadData, &loaded, image);
    *module = loaded;
    return ok;
}

static void unload(Device *device, void *module) {
    IN_CONTEXT(device, driver_of(device)->cuModuleUnload(module));
}

static bool find(Device *device, void *module, const char *name, void **function, Error *error) {
    CUfunction found = NULL;
    bool ok = CALL(device, error, cuModuleGetFunction, &found, module, name);
    *function = found;
    return ok;
}

static bool launch_cooperatively(Device *device, Stream *stream, const Launch *request, Error *error) {
    void *parameters[MAX_PARAMETERS];
    for (int i = 0; i < request->argument_count; i++) parameters[i] = (void *)&request->arguments[i];
    return CALL(device, error, cuLaunchCooperativeKernel, request->function, (unsigned)request->grid, 1, 1,
                (unsigned)request->block, 1, 1, (unsigned)request->dynamic_shared, stream->handle, parameters);
}

static bool launch(Device *device, Stream *stream, const Launch *request, Error *error) {
    if (request->cooperative) return launch_cooperatively(device, stream, request, error);
    size_t bytes = (size_t)request->argument_count * sizeof *request->arguments;
    void *packed[] = {(void *)CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, (void *)request->arguments,
                      (void *)CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, &bytes, (void *)CU_LAUNCH_PARAM_END_AS_INT};
    return CALL(device, error, cuLaunchKernel, request->function, (unsigned)request->grid, 1, 1,
                (unsigned)request->block, 1, 1, (unsigned)request->dynamic_shared, stream->handle, NULL, packed);
}

static bool read_resources(Device *device, void *function, Resources *resources, Error *error) {
    return CALL(device, error, cuFuncGetAttribute, &resources->registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function) &&
           CALL(device, error, cuFuncGetAttribute, &resources->static_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                function) &&
           CALL(device, error, cuFuncGetAttribute, &resources->max_block, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                function);
}

// A kernel has to ask for more than the usual shared memory. It asks for all, so that no other thread's launch loses
// any.
static bool allow_shared(Device *device, void *function, int dynamic_shared, Error *error) {
    int fixed = 0;
    if (!CALL(device, error, cuFuncGetAttribute, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function)) return false;
    return fixed + dynamic_shared <= STATIC_SHARED_LIMIT ||
           CALL(device, error, cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                device->target.chip.block_shared - fixed);
}

static bool resident_blocks(Device *device, void *function, int block, int dynamic_shared, int *blocks, Error *error) {
    if (dynamic_shared && !allow_shared(device, function, dynamic_shared, error)) return false;
    return CALL(device, error, cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, function, block,
                (size_t)dynamic_shared);
}

static bool suggest_block(Device *device, void *function, int *block, Error *error) {
    int grid;
    return CALL(device, error, cuOccupancyMaxPotentialBlockSize, &grid, block, function, NULL, 0, 0);
}

static const Backend CUDA_BACKEND = {
    .close = close_gpu,
    .enter = enter,
    .leave = leave,
    .allocate = allocate,
    .release = release,
    .allocate_mapped = allocate_mapped,
    .release_mapped = release_mapped,
    .stream_open = stream_open,
    .stream_close = stream_close,
    .wait = wait_for,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
    .upload = upload,
    .download = download,
    .copy = copy,
    .zero = zero,
    .load = load,
    .unload = unload,
    .find = find,
    .launch = launch,
    .locate = locate,
    .free_memory = free_memory,
    .drain = drain,
    .resources = read_resources,
    .resident_blocks = resident_blocks,
    .suggest_block = suggest_block,
};

// --- Opening

static bool read_limits(const Driver *driver, CUdevice handle, Target *target, Error *error) {
    Chip chip = {0};
    int major = 0, minor = 0, cooperative = 0, memory_khz = 0, bus_bits = 0;
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } wanted[] = {
        {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&chip.multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&chip.threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
        {&chip.blocks, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
        {&chip.registers, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
        {&chip.shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
        {&chip.block_shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
        {&chip.reserved_shared, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK},
        {&cooperative, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH},
        {&memory_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
        {&bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
    };
    for (int i = 0; i < COUNT_OF(wanted); i++)
        if (!DRIVE(driver, error, cuDeviceGetAttribute, wanted[i].value, wanted[i].attribute, handle)) return false;
    chip.sm = 10 * major + minor;
    chip.shared_unit = chip_for(chip.sm).shared_unit;
    target->chip = chip;
    target->cooperative_launch = cooperative;
    target->dynamic_parallelism = true; // every chip since sm_35
    target->peak_bandwidth = 2e3 * memory_khz * bus_bits / 8;
    return chip.sm >= OLDEST_CHIP || error_set(error, STATUS_DEVICE, "%s is sm_%d, but sm_%d or later is needed",
                                               target->name, chip.sm, OLDEST_CHIP);
}

static bool identify(Driver *driver, int ordinal, CUdevice *handle, Target *target, Error *error) {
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
    return read_limits(driver, *handle, target, error);
}

bool cuda_count(int *count, Error *error) {
    Driver driver;
    return driver_load(&driver, error) && DRIVE(&driver, error, cuDeviceGetCount, count);
}

bool cuda_describe(int ordinal, Target *target, Error *error) {
    Driver driver;
    CUdevice handle;
    return identify(&driver, ordinal, &handle, target, error);
}

bool cuda_open(int ordinal, Device **device, Error *error) {
    double start = now_ms();
    Gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) return error_no_memory(error);
    if (!identify(&gpu->driver, ordinal, &gpu->handle, &gpu->device.target, error)) {
        free(gpu);
        return false;
    }
    device_init(&gpu->device, &CUDA_BACKEND);
    gpu->device.ordinal = ordinal;
    pthread_mutex_init(&gpu->lock, NULL);
    gpu->starting = pthread_create(&gpu->starter, NULL, start_context, gpu) == 0;
    if (!gpu->starting) start_context(gpu);
    gpu->device.setup_ms = now_ms() - start;
    *device = &gpu->device;
    return true;
}
