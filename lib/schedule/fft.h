// What the forms of a transform share on every device.
#pragma once

#include "plan/factors.h"
#include "schedule/schedule.h"

// The type of the parts that a kernel transforms. It may have no transform left, if only its other results are wanted.
Scalar fft_part_type(const Specialized *kernel);
// How many transforms it makes, one after another.
int fft_count(const Specialized *kernel);
