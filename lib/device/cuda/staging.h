// Large copies to and from ordinary host memory. The driver makes those at a tenth of the link's speed, and pinning
// the memory costs as much; so several threads pass it through a small ring of pinned buffers.
#pragma once

#include "device/cuda/driver.h"

enum { SMALLEST_STAGED_COPY = 4 << 20 };

typedef struct Staging Staging;

bool staging_new(Driver *driver, CUcontext context, Staging **staging, Error *error);
void staging_free(Staging *staging);

// The copy does not wait for earlier work on `stream`, but later work waits for it.
bool staging_upload(Staging *staging, CUstream stream, CUdeviceptr to, const void *from, size_t bytes, Error *error);
// The source has to be complete.
bool staging_download(Staging *staging, void *to, CUdeviceptr from, size_t bytes, Error *error);
