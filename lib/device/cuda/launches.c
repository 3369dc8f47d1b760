#include "device/cuda/launches.h"

#include "support/basics.h"

enum { MAX_PARAMETERS = 4096 / 8 };

// Under MPS, or on a GPU that is shared, the grid that the driver said would fit may not.
static bool is_refusal(CUresult result) {
    return result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
           result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_NOT_PERMITTED ||
           result == CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

static bool launch_cooperatively(Driver *driver, CUstream stream, const Launch *request, Error *error) {
    void *parameters[MAX_PARAMETERS];
    for (int i = 0; i < request->argument_count; i++) parameters[i] = (void *)&request->arguments[i];
    CUresult result =
        driver->cuLaunchCooperativeKernel(request->function, (unsigned)request->grid, 1, 1, (unsigned)request->block, 1,
                                          1, (unsigned)request->dynamic_shared, stream, parameters);
    *request->was_refused = is_refusal(result);
    return *request->was_refused || driver_check(driver, result, "cuLaunchCooperativeKernel", error);
}

static CUresult ask_for_cluster(const Driver *driver, const Launch *request) {
    const struct {
        CUfunction_attribute name;
        int value;
    } attributes[] = {{CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, true},
                      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, (int)request->grid},
                      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 1},
                      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 1}};
    CUresult result = CUDA_SUCCESS;
    for (int i = 0; result == CUDA_SUCCESS && i < COUNT_OF(attributes); i++)
        result = driver->cuFuncSetAttribute(request->function, attributes[i].name, attributes[i].value);
    return result;
}

// Its blocks are placed while the stores of the kernel before still drain, which saves about 1.2 us on an H100.
static CUresult launch_early(const Driver *driver, CUstream stream, const Launch *request, void **packed) {
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = true};
    CUlaunchConfig config = {.gridDimX = (unsigned)request->grid,
                             .gridDimY = 1,
                             .gridDimZ = 1,
                             .blockDimX = (unsigned)request->block,
                             .blockDimY = 1,
                             .blockDimZ = 1,
                             .sharedMemBytes = (unsigned)request->dynamic_shared,
                             .hStream = stream,
                             .attrs = &early,
                             .numAttrs = 1};
    return driver->cuLaunchKernelEx(&config, request->function, NULL, packed);
}

static CUresult launch_packed(const Driver *driver, CUstream stream, const Launch *request) {
    size_t bytes = (size_t)request->argument_count * sizeof *request->arguments;
    void *packed[] = {(void *)CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, (void *)request->arguments,
                      (void *)CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, &bytes, (void *)CU_LAUNCH_PARAM_END_AS_INT};
    if (request->starts_early && driver->cuLaunchKernelEx) return launch_early(driver, stream, request, packed);
    return driver->cuLaunchKernel(request->function, (unsigned)request->grid, 1, 1, (unsigned)request->block, 1, 1,
                                  (unsigned)request->dynamic_shared, stream, NULL, packed);
}

static bool launch_as_cluster(Driver *driver, CUstream stream, const Launch *request, Error *error) {
    CUresult result = ask_for_cluster(driver, request);
    *request->was_refused = is_refusal(result) || result == CUDA_ERROR_INVALID_VALUE;
    if (result != CUDA_SUCCESS)
        return *request->was_refused || driver_check(driver, result, "cuFuncSetAttribute", error);
    result = launch_packed(driver, stream, request);
    *request->was_refused = is_refusal(result);
    return *request->was_refused || driver_check(driver, result, "cuLaunchKernel", error);
}

bool gpu_launch(Driver *driver, CUstream stream, const Launch *request, Error *error) {
    if (request->cooperative) return launch_cooperatively(driver, stream, request, error);
    if (request->is_cluster) return launch_as_cluster(driver, stream, request, error);
    return driver_check(driver, launch_packed(driver, stream, request), "cuLaunchKernel", error);
}
