// The part of the CUDA Driver API that we use, loaded at run time so that nothing of CUDA is needed to build or to
// run without a GPU. The lists are macros so that a test can hold them against cuda.h.
#pragma once

#include "support/error.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// clang-format off
#define DRIVER_TYPES(X) \
    X(CUdevice, int) \
    X(CUdeviceptr, unsigned long long) \
    X(CUcontext, struct CUctx_st *) \
    X(CUmodule, struct CUmod_st *) \
    X(CUfunction, struct CUfunc_st *) \
    X(CUstream, struct CUstream_st *) \
    X(CUevent, struct CUevent_st *) \
    X(CUresult, unsigned) \
    X(CUdevice_attribute, unsigned) \
    X(CUfunction_attribute, unsigned) \
    X(CUjit_option, unsigned) \
    X(CUpointer_attribute, unsigned) \
    X(CUstreamCaptureMode, unsigned) \
    X(CUstreamCaptureStatus, unsigned)

#define DRIVER_CONSTANTS(X) \
    X(CUDA_SUCCESS, 0) \
    X(CUDA_ERROR_INVALID_VALUE, 1) \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
    X(CUDA_ERROR_NOT_INITIALIZED, 3) \
    X(CUDA_ERROR_ECC_UNCORRECTABLE, 214) \
    X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220) \
    X(CUDA_ERROR_CONTAINED, 226) \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700) \
    X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701) \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702) \
    X(CUDA_ERROR_ASSERT, 710) \
    X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714) \
    X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715) \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716) \
    X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717) \
    X(CUDA_ERROR_INVALID_PC, 718) \
    X(CUDA_ERROR_LAUNCH_FAILED, 719) \
    X(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720) \
    X(CUDA_ERROR_TENSOR_MEMORY_LEAK, 721) \
    X(CUDA_ERROR_NOT_PERMITTED, 800) \
    X(CUDA_ERROR_NOT_SUPPORTED, 801) \
    X(CUDA_ERROR_MPS_CLIENT_TERMINATED, 810) \
    X(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, 906) \
    X(CUDA_ERROR_EXTERNAL_DEVICE, 911) \
    X(CUDA_ERROR_INVALID_CLUSTER_SIZE, 912) \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
    X(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 17) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20) \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36) \
    X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37) \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81) \
    X(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 82) \
    X(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 95) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 106) \
    X(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 111) \
    X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
    X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1) \
    X(CU_FUNC_ATTRIBUTE_NUM_REGS, 4) \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
    X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 11) \
    X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 12) \
    X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 13) \
    X(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14) \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2) \
    X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8) \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9) \
    X(CU_JIT_GENERATE_LINE_INFO, 13) \
    X(CU_MEMORYTYPE_HOST, 1) \
    X(CU_MEMORYTYPE_DEVICE, 2) \
    X(CU_COMPUTEMODE_PROHIBITED, 2) \
    X(CU_STREAM_DEFAULT, 0) \
    X(CU_STREAM_NON_BLOCKING, 1) \
    X(CU_STREAM_CAPTURE_STATUS_NONE, 0) \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2) \
    X(CU_EVENT_DEFAULT, 0) \
    X(CU_EVENT_DISABLE_TIMING, 2) \
    X(CU_MEMHOSTALLOC_DEVICEMAP, 2) \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
    X(CU_LAUNCH_PARAM_END_AS_INT, 0) \
    X(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, 1) \
    X(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, 2)

// Under the names that the library exports: a suffix is part of the ABI, and the newest is not always wanted.
#define NEEDED_FUNCTIONS(X) \
    X(cuInit, (unsigned)) \
    X(cuGetErrorName, (CUresult, const char **)) \
    X(cuGetErrorString, (CUresult, const char **)) \
    X(cuDeviceGetCount, (int *)) \
    X(cuDeviceGet, (CUdevice *, int)) \
    X(cuDeviceGetName, (char *, int, CUdevice)) \
    X(cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice)) \
    X(cuDeviceTotalMem_v2, (size_t *, CUdevice)) \
    X(cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice)) \
    X(cuDevicePrimaryCtxRelease_v2, (CUdevice)) \
    X(cuCtxPushCurrent_v2, (CUcontext)) \
    X(cuCtxPopCurrent_v2, (CUcontext *)) \
    X(cuPointerGetAttributes, (unsigned, CUpointer_attribute *, void **, CUdeviceptr)) \
    X(cuMemAlloc_v2, (CUdeviceptr *, size_t)) \
    X(cuMemFree_v2, (CUdeviceptr)) \
    X(cuMemGetInfo_v2, (size_t *, size_t *)) \
    X(cuMemHostAlloc, (void **, size_t, unsigned)) \
    X(cuMemFreeHost, (void *)) \
    X(cuMemcpyHtoDAsync_v2, (CUdeviceptr, const void *, size_t, CUstream)) \
    X(cuMemcpyDtoHAsync_v2, (void *, CUdeviceptr, size_t, CUstream)) \
    X(cuMemcpyDtoDAsync_v2, (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
    X(cuMemsetD8Async, (CUdeviceptr, unsigned char, size_t, CUstream)) \
    X(cuStreamCreate, (CUstream *, unsigned)) \
    X(cuStreamDestroy_v2, (CUstream)) \
    X(cuStreamSynchronize, (CUstream)) \
    X(cuStreamWaitEvent, (CUstream, CUevent, unsigned)) \
    X(cuEventCreate, (CUevent *, unsigned)) \
    X(cuEventDestroy_v2, (CUevent)) \
    X(cuEventRecord, (CUevent, CUstream)) \
    X(cuEventSynchronize, (CUevent)) \
    X(cuEventElapsedTime, (float *, CUevent, CUevent)) \
    X(cuModuleLoadData, (CUmodule *, const void *)) \
    X(cuModuleUnload, (CUmodule)) \
    X(cuModuleGetFunction, (CUfunction *, CUmodule, const char *)) \
    X(cuFuncGetAttribute, (int *, CUfunction_attribute, CUfunction)) \
    X(cuFuncSetAttribute, (CUfunction, CUfunction_attribute, int)) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *, CUfunction, int, size_t)) \
    X(cuOccupancyMaxPotentialBlockSize, (int *, int *, CUfunction, size_t (*)(int), size_t, int)) \
    X(cuLaunchCooperativeKernel, (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, void **)) \
    X(cuLaunchKernel, (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, void **, void **))

// A driver that captures no graphs may lack these.
#define CAPTURE_FUNCTIONS(X) \
    X(cuStreamIsCapturing, (CUstream, CUstreamCaptureStatus *)) \
    X(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *))

// Only line info needs this.
#define JIT_FUNCTIONS(X) X(cuModuleLoadDataEx, (CUmodule *, const void *, unsigned, CUjit_option *, void **))

// Only kernels that start early need this.
#define EARLY_FUNCTIONS(X) X(cuLaunchKernelEx, (const CUlaunchConfig *, CUfunction, void **, void **))

#define DRIVER_FUNCTIONS(X) NEEDED_FUNCTIONS(X) CAPTURE_FUNCTIONS(X) JIT_FUNCTIONS(X) EARLY_FUNCTIONS(X)
// clang-format on

#ifndef CUDA_VERSION
#define AS_TYPEDEF(name, type) typedef type name;
DRIVER_TYPES(AS_TYPEDEF)
#define AS_CONSTANT(name, value) name = (value),
enum { DRIVER_CONSTANTS(AS_CONSTANT) };

typedef struct {
    unsigned id;
    union {
        int programmaticStreamSerializationAllowed;
        uint64_t pad[8];
    } value;
} CUlaunchAttribute;

typedef struct {
    unsigned gridDimX, gridDimY, gridDimZ;
    unsigned blockDimX, blockDimY, blockDimZ;
    unsigned sharedMemBytes;
    CUstream hStream;
    CUlaunchAttribute *attrs;
    unsigned numAttrs;
} CUlaunchConfig;
#endif

_Static_assert(sizeof(CUlaunchAttribute) == 72 && offsetof(CUlaunchConfig, numAttrs) == 48, "as in cuda.h");

#define AS_MEMBER(name, parameters) CUresult(*name) parameters;
typedef struct {
    DRIVER_FUNCTIONS(AS_MEMBER)
    bool simulated;                // it runs host code rather than PTX
    _Atomic CUresult sticky_error; // one after which nothing works any more
} Driver;

// Loads libcuda.so.1, or the library that IKRA_CUDA_DRIVER names, and initialises it.
bool driver_load(Driver *driver, Error *error);
bool driver_check(Driver *driver, CUresult result, const char *call, Error *error);
// Fails if a call has met a sticky error.
bool driver_is_sound(const Driver *driver, Error *error);
// Between these the context is current, and our calls disturb no capture of a graph. They nest.
bool driver_enter(Driver *driver, CUcontext context, Error *error);
void driver_leave(const Driver *driver);

#define DRIVE(driver, error, name, ...) driver_check(driver, (driver)->name(__VA_ARGS__), #name, error)
