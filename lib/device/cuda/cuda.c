// An NVIDIA GPU as a device. It shares the primary context with whatever else in the process uses CUDA.
//
// Destructors cannot report, and there is nothing to do about their failure but go on; every other call is checked.
#include "device/cuda/identify.h"
#include "device/cuda/launches.h"
#include "device/cuda/staging.h"
#include "device/device.h"

#include "support/basics.h"
#include "support/workers.h"

#include <stdlib.h>

typedef struct {
    Device device;
    Driver driver;
    CUdevice handle;

    // Making the context takes as long as compiling, so another thread does it meanwhile.
    pthread_mutex_t lock;
    pthread_t starter;
    atomic_bool starting;
    _Atomic(CUcontext) context; // NULL if that failed
    Error failure;

    Staging *staging;       // made when first needed
    CUdeviceptr spare_byte; // likewise
} Gpu;

#define CALL(device, error, ...) DRIVE(&((Gpu *)(device))->driver, error, __VA_ARGS__)

static Driver *driver_of(Device *device) {
    return &((Gpu *)device)->driver;
}

// --- The context

static void *start_context(void *argument) {
    Gpu *gpu = argument;
    CUcontext context;
    if (CALL(gpu, &gpu->failure, cuDevicePrimaryCtxRetain, &context, gpu->handle)) gpu->context = context;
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

// Another process may have given up its memory since.
static bool start_again(Gpu *gpu, Error *error) {
    pthread_mutex_lock(&gpu->lock);
    if (!gpu->context && gpu->failure.status == STATUS_MEMORY) start_context(gpu);
    bool has_started = gpu->context != NULL;
    if (!has_started) *error = gpu->failure;
    pthread_mutex_unlock(&gpu->lock);
    return has_started;
}

static bool is_sound(Device *device, Error *error) {
    return driver_is_sound(driver_of(device), error);
}

static bool enter(Device *device, Error *error) {
    Gpu *gpu = (Gpu *)device;
    await_context(gpu);
    if (!is_sound(device, error) || (!gpu->context && !start_again(gpu, error))) return false;
    return driver_enter(&gpu->driver, gpu->context, error);
}

static void leave(Device *device) {
    driver_leave(driver_of(device));
}

// What has been made is released even after a sticky error, and no context is started for the purpose.
static bool enter_to_release(Device *device) {
    Gpu *gpu = (Gpu *)device;
    await_context(gpu);
    Error ignored;
    return gpu->context && driver_enter(&gpu->driver, gpu->context, &ignored);
}

#define IN_CONTEXT(device, statement)                                                                                  \
    do {                                                                                                               \
        bool entered = enter_to_release(device);                                                                       \
        statement;                                                                                                     \
        if (entered) leave(device);                                                                                    \
    } while (0)

static void close_gpu(Device *device) {
    Gpu *gpu = (Gpu *)device;
    IN_CONTEXT(device, staging_free(gpu->staging));
    if (gpu->spare_byte) IN_CONTEXT(device, gpu->driver.cuMemFree_v2(gpu->spare_byte));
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

// The driver waits here for any work that may still use the memory.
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
    unsigned type = 0;
    unsigned managed = 0;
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

// A blocking stream is ordered with CUDA's stream 0 by the driver itself. An event on stream 0 would do that too, but
// costs two calls, holds up every other blocking stream, and spoils the capture of any.
static bool follow_default(Device *device, Stream *stream, Error *error) {
    CUstream blocking = stream->blocking;
    if (!blocking && !CALL(device, error, cuStreamCreate, &blocking, CU_STREAM_DEFAULT)) return false;
    stream->handle = stream->blocking = blocking;
    return true;
}

static bool check_stream(Device *device, void *handle, Error *error) {
    Driver *driver = driver_of(device);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = driver->cuStreamIsCapturing ? driver->cuStreamIsCapturing(handle, &status) : CUDA_SUCCESS;
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return error_set(error, STATUS_USAGE,
                         "CUDA's stream 0 cannot be used while a blocking stream is being captured into a graph");
    if (!driver_check(driver, result, "cuStreamIsCapturing", error)) return false;
    return status == CU_STREAM_CAPTURE_STATUS_NONE ||
           error_set(
               error, STATUS_USAGE,
               "the stream is being captured into a CUDA graph, which cannot hold a run: the run's memory goes back "
               "to the pool when it ends");
}

static void destroy_stream(const Driver *driver, const Stream *stream) {
    if (stream->started) driver->cuEventDestroy_v2(stream->started);
    if (stream->stopped) driver->cuEventDestroy_v2(stream->stopped);
    if (stream->blocking) driver->cuStreamDestroy_v2(stream->blocking);
    if (stream->own) driver->cuStreamDestroy_v2(stream->own);
}

static void stream_close(Device *device, Stream *stream) {
    IN_CONTEXT(device, destroy_stream(driver_of(device), stream));
}

static bool wait_for(Device *device, Stream *stream, Error *error) {
    return CALL(device, error, cuStreamSynchronize, stream->handle);
}

static bool record(Device *device, const Stream *stream, void **event, Error *error) {
    CUevent made = *event;
    if (!made && !CALL(device, error, cuEventCreate, &made, CU_EVENT_DEFAULT)) return false;
    *event = made;
    return CALL(device, error, cuEventRecord, made, stream->handle);
}

static CUdeviceptr spare_byte_of(Device *device, Error *error) {
    Gpu *gpu = (Gpu *)device;
    pthread_mutex_lock(&gpu->lock);
    if (!gpu->spare_byte && !CALL(gpu, error, cuMemAlloc_v2, &gpu->spare_byte, 1)) gpu->spare_byte = 0;
    CUdeviceptr byte = gpu->spare_byte;
    pthread_mutex_unlock(&gpu->lock);
    return byte;
}

// Only real work on a blocking stream waits for stream 0; neither an event does, nor waiting for the stream itself. So
// it is given a byte to write.
static bool catch_up(Device *device, Stream *stream, Error *error) {
    if (stream->handle == stream->own) return wait_for(device, stream, error);
    CUdeviceptr byte = spare_byte_of(device, error);
    return byte && CALL(device, error, cuMemsetD8Async, byte, 0, 1, stream->handle) && wait_for(device, stream, error);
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
    Residence first = MEMORY_SHARED;
    Residence last = MEMORY_SHARED;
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
    if (staging) return catch_up(device, stream, error) && staging_download(staging, to, (uintptr_t)from, bytes, error);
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

static bool load_with_lines(Device *device, const char *image, size_t length, void **module, Error *error) {
    if (!driver_of(device)->cuModuleLoadDataEx) return load(device, image, length, module, error);
    CUmodule loaded = NULL;
    CUjit_option option = CU_JIT_GENERATE_LINE_INFO;
    void *value = (void *)(uintptr_t)true;
    bool ok = CALL(device, error, cuModuleLoadDataEx, &loaded, image, 1, &option, &value);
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

static bool launch(Device *device, Stream *stream, const Launch *request, Error *error) {
    return gpu_launch(driver_of(device), stream->handle, request, error);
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
    .catch_up = catch_up,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
    .upload = upload,
    .download = download,
    .copy = copy,
    .zero = zero,
    .load = load,
    .load_with_lines = load_with_lines,
    .unload = unload,
    .find = find,
    .launch = launch,
    .locate = locate,
    .free_memory = free_memory,
    .is_sound = is_sound,
    .follow_default = follow_default,
    .check_stream = check_stream,
    .resources = read_resources,
    .resident_blocks = resident_blocks,
    .suggest_block = suggest_block,
};

bool cuda_open(int ordinal, Device **device, Error *error) {
    double start = now_ms();
    Gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) return error_no_memory(error);
    if (!gpu_identify(&gpu->driver, ordinal, &gpu->handle, &gpu->device.target, error)) {
        free(gpu);
        return false;
    }
    device_init(&gpu->device, &CUDA_BACKEND);
    gpu->device.ordinal = ordinal;
    pthread_mutex_init(&gpu->lock, NULL);
    gpu->starting = thread_start(&gpu->starter, start_context, gpu);
    if (!gpu->starting) start_context(gpu);
    gpu->device.setup_ms = now_ms() - start;
    *device = &gpu->device;
    return true;
}
