// A stand-in for libcuda.so.1 over the simulated machine, so that the real back end is what tests exercise.
//
// It is stricter than the real one: memory starts as garbage and ends at a guard page, and a call outside a context
// fails. All work is done at once, so it says nothing about streams' order, races or speed.
#include "controls.h"
#include "machine.h"

#include "device/cpu/objects.h"
#include "device/cuda/driver.h"
#include "support/basics.h"

#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    INVALID_VALUE = 1,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    LAUNCH_FAILED = 719,
    UNKNOWN = 999
};
enum { PAGE = 4096, ALIGNMENT = 16, MAX_FUNCTIONS = 4096 };

#define DECLARE(name, parameters) EXPORT CUresult name parameters;
DRIVER_FUNCTIONS(DECLARE)

EXPORT Controls simulator_controls = {.capacity = (size_t)12 << 30};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, machine_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int context_depth;

static CUresult admit(const char *name, bool needs_context) {
    pthread_mutex_lock(&lock);
    bool fails = ++simulator_controls.calls == simulator_controls.failing_call;
    if (fails) simulator_controls.failed = name;
    pthread_mutex_unlock(&lock);
    return fails ? UNKNOWN : needs_context && !context_depth ? INVALID_CONTEXT : CUDA_SUCCESS;
}

#define ADMIT(needs_context)                                                                                           \
    CUresult refusal = admit(__func__, needs_context);                                                                 \
    if (refusal) return refusal

static CUresult count(long *counter, long change) {
    __atomic_add_fetch(counter, change, __ATOMIC_RELAXED);
    return CUDA_SUCCESS;
}

static CUresult made(void) {
    return count(&simulator_controls.live_objects, 1);
}

static CUresult unmade(void *object) {
    free(object);
    return count(&simulator_controls.live_objects, -1);
}

// --- The device

CUresult cuInit(UNUSED unsigned flags) {
    ADMIT(false);
    Dl_info self; // kernels find simt_* among the global symbols
    return dladdr(&simulator_controls, &self) && dlopen(self.dli_fname, RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD)
               ? CUDA_SUCCESS
               : UNKNOWN;
}

CUresult cuGetErrorName(CUresult result, const char **name) {
    *name = result == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY"
            : result == LAUNCH_FAILED          ? "deadlock"
                                               : "CUDA_ERROR_SIMULATED";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(UNUSED CUresult result, const char **description) {
    *description = "simulated failure";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *devices) {
    ADMIT(false);
    *devices = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ADMIT(false);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, UNUSED CUdevice device) {
    ADMIT(false);
    snprintf(name, (size_t)length, "Simulated GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, UNUSED CUdevice device) {
    static const int values[] = {[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = MULTIPROCESSORS,
                                 [CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 1000000,
                                 [CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 64,
                                 [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 1024,
                                 [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
                                 [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = 100 << 10,
                                 [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 64 << 10,

                                 [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = MAX_DYNAMIC_SHARED,
                                 [CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR] = 16,
                                 [CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK] = 1 << 10};
    ADMIT(false);
    *value = attribute == CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH ? !simulator_controls.old_driver : values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, UNUSED CUdevice device) {
    ADMIT(false);
    *bytes = simulator_controls.capacity;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, UNUSED CUdevice device) {
    ADMIT(false);
    *context = (CUcontext)&simulator_controls;
    return made();
}

CUresult cuDevicePrimaryCtxRelease_v2(UNUSED CUdevice device) {
    return unmade(NULL);
}

CUresult cuCtxPushCurrent_v2(UNUSED CUcontext context) {
    ADMIT(false);
    context_depth++;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
    if (--context_depth < 0 || !context) abort();
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    ADMIT(true);
    return CUDA_SUCCESS;
}

// --- Memory. A page before each allocation holds its span.

typedef struct {
    uintptr_t start, end;
} Span;

static void *spans; // of device memory, as a tree

static int compare_spans(const void *a, const void *b) {
    const Span *x = a, *y = b;
    return x->end <= y->start ? -1 : y->end <= x->start;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *wanted, void **values, CUdeviceptr address) {
    ADMIT(true);
    pthread_mutex_lock(&lock);
    bool found = tfind(&(Span){address, address + 1}, &spans, compare_spans) != NULL;
    pthread_mutex_unlock(&lock);
    for (unsigned i = 0; i < count; i++)
        *(unsigned *)values[i] = found && wanted[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? CU_MEMORYTYPE_DEVICE : 0;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    ADMIT(true);
    if (!bytes) return INVALID_VALUE;
    bytes = (size_t)round_up((int64_t)bytes, ALIGNMENT);
    if (__atomic_add_fetch(&simulator_controls.bytes_in_use, bytes, __ATOMIC_RELAXED) > simulator_controls.capacity) {
        __atomic_sub_fetch(&simulator_controls.bytes_in_use, bytes, __ATOMIC_RELAXED);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    size_t pages = (size_t)round_up((int64_t)bytes, PAGE);
    char *start = mmap(NULL, PAGE + pages + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return UNKNOWN;
    *(Span *)start = (Span){(uintptr_t)start + PAGE + pages - bytes, (uintptr_t)start + PAGE + pages};
    pthread_mutex_lock(&lock);
    tsearch(start, &spans, compare_spans);
    pthread_mutex_unlock(&lock);
    mprotect(start, PAGE, PROT_READ);
    mprotect(start + PAGE + pages, PAGE, PROT_NONE);
    *address = (uintptr_t)memset(start + PAGE + pages - bytes, 0xcd, bytes);
    count(&simulator_controls.allocations, 1);
    return made();
}

CUresult cuMemGetInfo_v2(size_t *unused, size_t *total) {
    ADMIT(true);
    *total = simulator_controls.capacity;
    *unused = *total - MIN(*total, __atomic_load_n(&simulator_controls.bytes_in_use, __ATOMIC_RELAXED));
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    Span *start = (Span *)(uintptr_t)(address / PAGE * PAGE - PAGE);
    size_t bytes = start->end - start->start;
    pthread_mutex_lock(&lock);
    tdelete(start, &spans, compare_spans);
    pthread_mutex_unlock(&lock);
    munmap(start, PAGE + (size_t)round_up((int64_t)bytes, PAGE) + PAGE);
    __atomic_sub_fetch(&simulator_controls.bytes_in_use, bytes, __ATOMIC_RELAXED);
    return unmade(NULL);
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, UNUSED unsigned flags) {
    ADMIT(true);
    *memory = malloc(bytes);
    return *memory ? made() : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFreeHost(void *memory) {
    return unmade(memory);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, UNUSED CUstream stream) {
    ADMIT(true);
    memcpy((void *)(uintptr_t)to, from, bytes);
    __atomic_add_fetch(&simulator_controls.uploaded_bytes, bytes, __ATOMIC_RELAXED);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, UNUSED CUstream stream) {
    ADMIT(true);
    memcpy(to, (const void *)(uintptr_t)from, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, UNUSED CUstream stream) {
    ADMIT(true);
    memcpy((void *)(uintptr_t)to, (const void *)(uintptr_t)from, bytes);
    __atomic_add_fetch(&simulator_controls.copied_bytes, bytes, __ATOMIC_RELAXED);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t bytes, UNUSED CUstream stream) {
    ADMIT(true);
    memset((void *)(uintptr_t)to, byte, bytes);
    return CUDA_SUCCESS;
}

// --- Streams and events

CUresult cuStreamCreate(CUstream *stream, UNUSED unsigned flags) {
    ADMIT(true);
    *stream = malloc(1);
    return made();
}

CUresult cuStreamDestroy_v2(CUstream stream) {
    return unmade(stream);
}

CUresult cuStreamSynchronize(UNUSED CUstream stream) {
    return admit(__func__, true);
}

CUresult cuStreamWaitEvent(UNUSED CUstream stream, UNUSED CUevent event, UNUSED unsigned flags) {
    return admit(__func__, true);
}

struct CUevent_st {
    _Atomic double ms;
};

CUresult cuEventCreate(CUevent *event, UNUSED unsigned flags) {
    ADMIT(true);
    *event = calloc(1, sizeof **event);
    return made();
}

CUresult cuEventDestroy_v2(CUevent event) {
    return unmade(event);
}

CUresult cuEventRecord(CUevent event, UNUSED CUstream stream) {
    ADMIT(true);
    event->ms = now_ms();
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(UNUSED CUevent event) {
    return admit(__func__, true);
}

CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent stop) {
    ADMIT(true);
    *ms = (float)(stop->ms - start->ms);
    return CUDA_SUCCESS;
}

// --- Kernels

struct CUmod_st {
    void *object;
    int count;
    SimulatedFunction functions[MAX_FUNCTIONS];
};

// The image is an ELF object, which ends with its table of sections.
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    ADMIT(true);
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    void *object;
    Error error;
    if (!object_load(image, header.e_shoff + (size_t)header.e_shnum * header.e_shentsize, &object, &error))
        return INVALID_IMAGE;
    *module = calloc(1, sizeof **module);
    if (!*module) abort();
    (*module)->object = object;
    count(&simulator_controls.modules_loaded, 1);
    return made();
}

CUresult cuModuleUnload(CUmodule module) {
    object_unload(module->object);
    return unmade(module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ADMIT(true);
    SimulatedFunction found = {.registers = 32, .max_block = 1024};
    Error error;
    if (module->count == MAX_FUNCTIONS || !object_find(module->object, name, &found.entry, &error)) return NOT_FOUND;
    module->functions[module->count] = found;
    *function = (CUfunction)&module->functions[module->count++];
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    ADMIT(true);
    const SimulatedFunction *f = (const SimulatedFunction *)function;
    *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS            ? f->registers
             : attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? f->static_shared
                                                                : f->max_block;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, UNUSED CUfunction_attribute attribute, int value) {
    ADMIT(true);
    ((SimulatedFunction *)function)->dynamic_shared = value;
    return value <= MAX_DYNAMIC_SHARED ? CUDA_SUCCESS : INVALID_VALUE;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, UNUSED CUfunction function, int block,
                                                     UNUSED size_t shared) {
    ADMIT(true);
    *blocks = MIN(16, 1024 / block);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, UNUSED CUfunction function,
                                          UNUSED size_t (*shared_for)(int), UNUSED size_t shared, UNUSED int limit) {
    ADMIT(true);
    *grid = MULTIPROCESSORS;
    *block = 1024;
    return CUDA_SUCCESS;
}

static CUresult launch(const SimulatedFunction *function, const void *arguments, unsigned grid, unsigned block,
                       unsigned shared) {
    if (!grid || !block || block > 1024 || (int)shared > MAX(function->dynamic_shared, MAX_STATIC_SHARED))
        return INVALID_VALUE;
    const char *seed = getenv("IKRA_SIMULATOR_SEED");
    pthread_mutex_lock(&machine_lock);
    simulator_controls.last_grid = grid;
    simulator_controls.last_block = block;
    uint64_t random = (seed ? strtoull(seed, NULL, 10) << 32 : 0) + (uint64_t)++simulator_controls.launches;
    bool finished =
        machine_launch((KernelEntry)function->entry, arguments, grid, block, shared, random * 0x9e3779b97f4a7c15);
    pthread_mutex_unlock(&machine_lock);
    return finished ? CUDA_SUCCESS : LAUNCH_FAILED;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid, unsigned grid_y, unsigned grid_z, unsigned block,
                        unsigned block_y, unsigned block_z, unsigned shared, UNUSED CUstream stream, void **parameters,
                        void **packed) {
    ADMIT(true);
    if (grid_y * grid_z * block_y * block_z != 1 || parameters || *(size_t *)packed[3] > 4096) return INVALID_VALUE;
    return launch((const SimulatedFunction *)function, packed[1], grid, block, shared);
}

// The parameters are taken to lie side by side.
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid, unsigned grid_y, unsigned grid_z, unsigned block,
                                   unsigned block_y, unsigned block_z, unsigned shared, UNUSED CUstream stream,
                                   void **parameters) {
    ADMIT(true);
    if (grid_y * grid_z * block_y * block_z != 1 || grid * block > MULTIPROCESSORS * 1024 ||
        simulator_controls.old_driver)
        return INVALID_VALUE;
    return launch((const SimulatedFunction *)function, parameters[0], grid, block, shared);
}
