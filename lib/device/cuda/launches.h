// Queues a kernel in the way that it asks for: plainly, early, as a cluster, or with all its blocks at once.
#pragma once

#include "device/cuda/driver.h"
#include "device/device.h"

bool gpu_launch(Driver *driver, CUstream stream, const Launch *request, Error *error);
