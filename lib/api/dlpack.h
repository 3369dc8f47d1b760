// The layout of DLPack's tensors. It is declared here, as the CUDA driver is, so that building needs no header of
// theirs; distributions also ship one from before versioned tensors and bools.
#pragma once

#include <stdint.h>

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_MAJOR_VERSION = 1, DL_READ_ONLY = 1 };

typedef struct {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; // in elements; the strides may be NULL
    uint64_t byte_offset;
} Tensor;

typedef struct PlainTensor {
    Tensor tensor;
    void *manager;
    void (*deleter)(struct PlainTensor *self);
} PlainTensor;

typedef struct VersionedTensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct VersionedTensor *self);
    uint64_t flags;
    Tensor tensor;
} VersionedTensor;
