// Moving arrays between the host and a device.
#pragma once

#include "device/device.h"
#include "types/array.h"

// Storage over a block from the pool. A CPU's counts as host memory. Call it inside the device's context.
Storage *storage_from_pool(Device *device, size_t bytes, Error *error);
bool storage_is_pooled(const Storage *storage);
// Notes that the host program has been given the memory, to use as it likes and on any stream.
void storage_export(Storage *storage);
// Whether the host program can write any of it, as it is borrowed or has been exported.
bool array_may_change(const Array *array);
// Each gives a new reference; fields that are in the right place already are shared.
Array *array_to_device(Array *array, Device *device, Error *error);
Array *array_to_host(Array *array, Error *error);
// Copies the scalars of one leaf into host memory.
bool array_read(const Array *leaf, void *to, Error *error);
