// A stand-in for libcuda.so.1 over the simulated machine, so that the real back end is what tests exercise.
//
// It is stricter than the real one: memory starts as garbage and ends at a guard page, and a call outside a context
// fails. It says nothing about races within a kernel, or speed. Streams are in streams.c.
#include "streams.h"

#include "device/cpu/objects.h"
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
    DEVICE_UNAVAILABLE = 46,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    UNKNOWN = 999
};
enum { PAGE = 4096, ALIGNMENT = 16, MAX_FUNCTIONS = 4096 };

EXPORT Controls simulator_controls = {.capacity = (size_t)12 << 30, .devices = 1};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, machine_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int context_depth;

CUresult admit(const char *name, bool needs_context) {
    pthread_mutex_lock(&lock);
    bool fails = ++simulator_controls.calls == simulator_controls.failing_call;
    if (fails) simulator_controls.failed = name;
    pthread_mutex_unlock(&lock);
    const char *failing = simulator_controls.failing_function;
    if (failing && same_text(failing, name)) return simulator_controls.failing_result;
    return fails ? UNKNOWN : needs_context && !context_depth ? INVALID_CONTEXT : CUDA_SUCCESS;
}

static CUresult count(long *counter, long change) {
    __atomic_add_fetch(counter, change, __ATOMIC_RELAXED);
    return CUDA_SUCCESS;
}

CUresult made(void) {
    return count(&simulator_controls.live_objects, 1);
}

CUresult unmade(void *object) {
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
    *name = result == CUDA_ERROR_OUT_OF_MEMORY   ? "CUDA_ERROR_OUT_OF_MEMORY"
            : result == CUDA_ERROR_LAUNCH_FAILED ? "deadlock"
                                                 : "CUDA_ERROR_SIMULATED";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(UNUSED CUresult result, const char **description) {
    *description = "simulated failure";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *devices) {
    ADMIT(false);
    *devices = simulator_controls.devices;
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

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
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
    if (attribute == simulator_controls.unknown_attribute) return INVALID_VALUE;
    bool is_prohibited = simulator_controls.prohibited_devices >> device & 1;
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH: *value = !simulator_controls.old_driver; break;
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: *value = simulator_controls.has_watchdog; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: *value = is_prohibited ? CU_COMPUTEMODE_PROHIBITED : 0; break;
    default: *value = values[attribute];
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, UNUSED CUdevice device) {
    ADMIT(false);
    *bytes = simulator_controls.capacity;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ADMIT(false);
    if ((simulator_controls.busy_devices | simulator_controls.prohibited_devices) >> device & 1)
        return DEVICE_UNAVAILABLE;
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

// --- Memory. A page before each allocation holds its span.

typedef struct {
    uintptr_t start, end;
} Span;

static void *spans, *pinned_spans; // of device memory and of the host's, as trees

static int compare_spans(const void *a, const void *b) {
    const Span *x = a, *y = b;
    return x->end <= y->start ? -1 : y->end <= x->start;
}

static bool is_among(void **tree, uintptr_t address) {
    pthread_mutex_lock(&lock);
    bool found = tfind(&(Span){address, address + 1}, tree, compare_spans) != NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *wanted, void **values, CUdeviceptr address) {
    ADMIT(true);
    unsigned type = is_among(&spans, address)          ? CU_MEMORYTYPE_DEVICE
                    : is_among(&pinned_spans, address) ? CU_MEMORYTYPE_HOST
                                                       : 0;
    for (unsigned i = 0; i < count; i++)
        *(unsigned *)values[i] = wanted[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? type : 0;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    ADMIT(true);
    if (!bytes || disturb_captures()) return INVALID_VALUE;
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
    disturb_captures();
    finish_all_work();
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
    if (disturb_captures()) return INVALID_VALUE;
    Span *span = malloc(sizeof *span + bytes);
    if (!span) return CUDA_ERROR_OUT_OF_MEMORY;
    *memory = span + 1;
    *span = (Span){(uintptr_t)*memory, (uintptr_t)*memory + bytes};
    pthread_mutex_lock(&lock);
    tsearch(span, &pinned_spans, compare_spans);
    pthread_mutex_unlock(&lock);
    return made();
}

CUresult cuMemFreeHost(void *memory) {
    disturb_captures();
    finish_all_work();
    Span *span = (Span *)memory - 1;
    pthread_mutex_lock(&lock);
    tdelete(span, &pinned_spans, compare_spans);
    pthread_mutex_unlock(&lock);
    return unmade(span);
}

// --- Copies

typedef struct {
    void *to;
    const void *from; // NULL to fill with `byte`
    size_t bytes;
    unsigned char byte;
    void *staged; // to be freed
} Copy;

static CUresult copy(void *data) {
    const Copy *c = data;
    if (c->from)
        memcpy(c->to, c->from, c->bytes);
    else
        memset(c->to, c->byte, c->bytes);
    free(c->staged);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    ADMIT(true);
    Copy upload = {(void *)(uintptr_t)to, from, .bytes = bytes};
    bool is_pinned = is_among(&pinned_spans, (uintptr_t)from);
    bool may_read_now = !is_pinned || cuStreamQuery(stream) == CUDA_SUCCESS; // whatever stream 0 has, as on an H100
    if (simulator_controls.stages_at_once && may_read_now) {
        upload.staged = malloc(bytes);
        if (!upload.staged) abort();
        upload.from = memcpy(upload.staged, from, bytes);
    }
    __atomic_add_fetch(&simulator_controls.uploaded_bytes, bytes, __ATOMIC_RELAXED);
    return enqueue(stream, copy, &upload, sizeof upload);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    ADMIT(true);
    Copy download = {to, (const void *)(uintptr_t)from, .bytes = bytes};
    return (is_among(&pinned_spans, (uintptr_t)to) ? enqueue : enqueue_and_wait)(stream, copy, &download,
                                                                                 sizeof download);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    ADMIT(true);
    __atomic_add_fetch(&simulator_controls.copied_bytes, bytes, __ATOMIC_RELAXED);
    return enqueue(stream, copy, &(Copy){(void *)(uintptr_t)to, (const void *)(uintptr_t)from, .bytes = bytes},
                   sizeof(Copy));
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t bytes, CUstream stream) {
    ADMIT(true);
    return enqueue(stream, copy, &(Copy){(void *)(uintptr_t)to, .bytes = bytes, .byte = byte}, sizeof(Copy));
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

// The only option that the library has any use for.
CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned options, CUjit_option *names, void **values) {
    ADMIT(true);
    if (options != 1 || names[0] != CU_JIT_GENERATE_LINE_INFO || !values[0]) return CUDA_ERROR_INVALID_VALUE;
    count(&simulator_controls.modules_with_lines, 1);
    return cuModuleLoadData(module, image);
}

CUresult cuModuleUnload(CUmodule module) {
    finish_all_work();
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

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    ADMIT(true);
    if (attribute == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) ((SimulatedFunction *)function)->cluster = value;
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_SUCCESS;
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

typedef struct {
    const SimulatedFunction *function;
    unsigned grid, block, shared;
    const void *arguments; // NULL if they are those that follow
    uint64_t packed[4096 / sizeof(uint64_t)];
} Launch;

static bool is_possible(const Launch *l) {
    return l->grid && l->block && l->block <= 1024 &&
           (int)l->shared <= MAX(l->function->dynamic_shared, MAX_STATIC_SHARED);
}

static CUresult launch(void *data) {
    const Launch *l = data;
    const char *seed = getenv("IKRA_SIMULATOR_SEED");
    pthread_mutex_lock(&machine_lock);
    simulator_controls.last_grid = l->grid;
    simulator_controls.last_block = l->block;
    uint64_t random = (seed ? strtoull(seed, NULL, 10) << 32 : 0) + (uint64_t)++simulator_controls.launches;
    Dimensions dimensions = {l->grid, l->block, l->shared, l->function->cluster > 0};
    bool finished = machine_launch((KernelEntry)l->function->entry, l->arguments ? l->arguments : l->packed, dimensions,
                                   random * 0x9e3779b97f4a7c15);
    pthread_mutex_unlock(&machine_lock);
    return finished ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid, unsigned grid_y, unsigned grid_z, unsigned block,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **parameters,
                        void **packed) {
    ADMIT(true);
    Launch l = {(const SimulatedFunction *)function, grid, block, .shared = shared};
    if (grid_y * grid_z * block_y * block_z != 1 || parameters || !is_possible(&l)) return INVALID_VALUE;
    int cluster = l.function->cluster;
    if (cluster && (simulator_controls.refuses_clusters || cluster != (int)grid || cluster > MULTIPROCESSORS))
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    count(&simulator_controls.cluster_launches, cluster > 0);
    size_t bytes = *(size_t *)packed[3];
    if (bytes > sizeof l.packed) return INVALID_VALUE;
    memcpy(l.packed, packed[1], bytes);
    return enqueue(stream, launch, &l, sizeof l);
}

// The parameters are taken to lie side by side. Their count is not known, so they cannot be copied to wait.
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid, unsigned grid_y, unsigned grid_z, unsigned block,
                                   unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                                   void **parameters) {
    ADMIT(true);
    Launch l = {(const SimulatedFunction *)function, grid, block, shared, .arguments = parameters[0]};
    if (grid_y * grid_z * block_y * block_z != 1 || grid * block > MULTIPROCESSORS * 1024 || !is_possible(&l) ||
        simulator_controls.old_driver)
        return INVALID_VALUE;
    count(&simulator_controls.cooperative_launches, 1);
    return enqueue_and_wait(stream, launch, &l, sizeof l);
}
