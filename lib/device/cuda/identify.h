// What the driver says of a GPU before there is a context on it.
#pragma once

#include "device/cuda/driver.h"
#include "launch/target.h"

// Loads the driver too. Fails, saying why, if there is no such GPU or it cannot be used.
bool gpu_identify(Driver *driver, int ordinal, CUdevice *handle, Target *target, Error *error);
