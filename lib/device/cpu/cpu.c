// The CPU as a device. Its work is done by the time that a call returns, so its streams are empty.
#include "device/cpu/objects.h"
#include "device/device.h"

#include "support/basics.h"
#include "support/memory.h"
#include "support/workers.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Device device;
    Workers *workers;
} Cpu;

static void close_cpu(Device *device) {
    workers_free(((Cpu *)device)->workers);
    free(device);
}

static bool enter(UNUSED Device *device, UNUSED Error *error) {
    return true;
}

static void leave(UNUSED Device *device) {
}

static bool allocate(Device *device, size_t bytes, void **memory, Error *error) {
    *memory = bytes <= device->target.memory ? host_allocate(bytes) : NULL;
    return *memory || error_no_memory(error);
}

static void release(UNUSED Device *device, void *memory) {
    host_release(memory);
}

static bool nothing_to_do(UNUSED Device *device, UNUSED Stream *stream, UNUSED Error *error) {
    return true;
}

static void stream_close(UNUSED Device *device, UNUSED Stream *stream) {
}

static bool start_timer(UNUSED Device *device, Stream *stream, UNUSED Error *error) {
    stream->started_ms = now_ms();
    return true;
}

static bool stop_timer(UNUSED Device *device, Stream *stream, double *ms, UNUSED Error *error) {
    *ms = now_ms() - stream->started_ms;
    return true;
}

static bool copy(UNUSED Device *device, UNUSED Stream *stream, void *to, const void *from, size_t bytes,
                 UNUSED Error *error) {
    if (bytes) memcpy(to, from, bytes);
    return true;
}

static bool zero(UNUSED Device *device, UNUSED Stream *stream, void *memory, size_t bytes, UNUSED Error *error) {
    memset(memory, 0, bytes);
    return true;
}

static bool load(UNUSED Device *device, const char *image, size_t length, void **module, Error *error) {
    return object_load(image, length, module, error);
}

static void unload(UNUSED Device *device, void *module) {
    object_unload(module);
}

static bool find(UNUSED Device *device, void *module, const char *name, void **function, Error *error) {
    return object_find(module, name, function, error);
}

static void run_task(void *context, int64_t task, int worker) {
    const Launch *launch = context;
    ((void (*)(const uint64_t *, int64_t, int64_t))launch->function)(launch->arguments, task, worker);
}

static bool launch(Device *device, UNUSED Stream *stream, const Launch *request, UNUSED Error *error) {
    workers_run(((Cpu *)device)->workers, request->grid, run_task, (void *)request);
    return true;
}

static const Backend CPU_BACKEND = {
    .close = close_cpu,
    .enter = enter,
    .leave = leave,
    .allocate = allocate,
    .release = release,
    .allocate_mapped = allocate,
    .release_mapped = release,
    .stream_open = nothing_to_do,
    .stream_close = stream_close,
    .wait = nothing_to_do,
    .catch_up = nothing_to_do,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
    .upload = copy,
    .download = copy,
    .copy = copy,
    .zero = zero,
    .load = load,
    .unload = unload,
    .find = find,
    .launch = launch,
};

bool cpu_open(int threads, Device **device, Error *error) {
    if (!threads) threads = processor_count();
    Cpu *cpu = calloc(1, sizeof *cpu);
    Workers *workers = workers_new(threads);
    if (!cpu || !workers) {
        free(cpu);
        workers_free(workers);
        return error_no_memory(error);
    }
    cpu->workers = workers;
    device_init(&cpu->device, &CPU_BACKEND);
    cpu->device.target = host_target(threads);
    cpu->device.target.memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    *device = &cpu->device;
    return true;
}
