#include "device/cuda/driver.h"

#include <dlfcn.h>
#include <stdlib.h>

bool driver_check(const Driver *driver, CUresult result, const char *call, Error *error) {
    if (result == CUDA_SUCCESS) return true;
    const char *name, *description;
    if (driver->cuGetErrorName(result, &name) != CUDA_SUCCESS) name = "unknown error";
    if (driver->cuGetErrorString(result, &description) != CUDA_SUCCESS) description = "no description";
    return error_set(error, result == CUDA_ERROR_OUT_OF_MEMORY ? STATUS_MEMORY : STATUS_DEVICE,
                     "the CUDA driver's %s failed: %s (%s, %u)", call, description, name, result);
}

// The library is never closed: the driver starts threads that outlive any context.
bool driver_load(Driver *driver, Error *error) {
    const char *path = secure_getenv("IKRA_CUDA_DRIVER"), *missing = NULL;
    void *library = dlopen(path && *path ? path : "libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) return error_set(error, STATUS_DEVICE, "there is no CUDA driver (%s)", dlerror());
#define RESOLVE(name, parameters)                                                                                      \
    driver->name = (__typeof__(driver->name))dlsym(library, #name);                                                    \
    missing = driver->name ? missing : #name;
    DRIVER_FUNCTIONS(RESOLVE)
    if (missing) return error_set(error, STATUS_DEVICE, "the CUDA driver is too old: it lacks %s", missing);
    driver->simulated = dlsym(library, "simt_thread") != NULL;
    CUresult result = driver->cuInit(0);
    if (result == CUDA_ERROR_NOT_INITIALIZED)
        return error_set(error, STATUS_DEVICE,
                         "the CUDA driver cannot start (%u), as in the child of a fork whose parent had used CUDA",
                         result);
    return driver_check(driver, result, "cuInit", error);
}
