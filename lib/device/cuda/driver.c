#include "device/cuda/driver.h"

#include <dlfcn.h>
#include <stdlib.h>

// --- Errors

// The driver's documents say of each of these that all further work in the process returns it too.
static bool is_sticky(CUresult result) {
    switch (result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE: return true;
    default: return false;
    }
}

static bool report(const Driver *driver, CUresult result, const char *call, const char *when, Error *error) {
    const char *name;
    const char *description;
    if (driver->cuGetErrorName(result, &name) != CUDA_SUCCESS) name = "unknown error";
    if (driver->cuGetErrorString(result, &description) != CUDA_SUCCESS) description = "no description";
    const char *outlook = is_sticky(result) ? "; the GPU cannot be used again until the process is restarted" : "";
    return error_set(error, result == CUDA_ERROR_OUT_OF_MEMORY ? STATUS_MEMORY : STATUS_DEVICE,
                     "the CUDA driver%s%s failed%s: %s (%s, %u)%s", *call ? "'s " : "", call, when, description, name,
                     result, outlook);
}

bool driver_check(Driver *driver, CUresult result, const char *call, Error *error) {
    if (result == CUDA_SUCCESS) return true;
    if (is_sticky(result)) driver->sticky_error = result;
    return report(driver, result, call, "", error);
}

bool driver_is_sound(const Driver *driver, Error *error) {
    CUresult result = driver->sticky_error;
    return result == CUDA_SUCCESS || report(driver, result, "", " earlier", error);
}

// --- Contexts

// While any thread captures a graph in the usual way, allocating or waiting on any other spoils the capture, unless
// that thread has said that its calls have nothing to do with it.
static _Thread_local struct {
    int depth;
    CUstreamCaptureMode host_mode;
} visit;

bool driver_enter(Driver *driver, CUcontext context, Error *error) {
    if (!DRIVE(driver, error, cuCtxPushCurrent_v2, context)) return false;
    if (visit.depth++) return true;
    visit.host_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (driver->cuThreadExchangeStreamCaptureMode) driver->cuThreadExchangeStreamCaptureMode(&visit.host_mode);
    return true;
}

void driver_leave(const Driver *driver) {
    if (!--visit.depth && driver->cuThreadExchangeStreamCaptureMode)
        driver->cuThreadExchangeStreamCaptureMode(&visit.host_mode);
    driver->cuCtxPopCurrent_v2(&(CUcontext){0});
}

// --- Loading

// The library is never closed: the driver starts threads that outlive any context.
bool driver_load(Driver *driver, Error *error) {
    const char *path = secure_getenv("IKRA_CUDA_DRIVER");
    const char *missing = NULL;
    void *library = dlopen(path && *path ? path : "libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) return error_set(error, STATUS_DEVICE, "there is no CUDA driver (%s)", dlerror());
    *driver = (Driver){.simulated = dlsym(library, "simt_thread") != NULL};
#define RESOLVE(name, parameters) driver->name = (__typeof__(driver->name))dlsym(library, #name);
#define NOTE_IF_MISSING(name, parameters) missing = driver->name ? missing : #name;
    DRIVER_FUNCTIONS(RESOLVE)
    NEEDED_FUNCTIONS(NOTE_IF_MISSING)
    if (missing) return error_set(error, STATUS_DEVICE, "the CUDA driver is too old: it lacks %s", missing);
    CUresult result = driver->cuInit(0);
    if (result == CUDA_ERROR_NOT_INITIALIZED)
        return error_set(error, STATUS_DEVICE,
                         "the CUDA driver cannot start (%u), as in the child of a fork whose parent had used CUDA",
                         result);
    return driver_check(driver, result, "cuInit", error);
}
