// Names what a run is doing for a profiler that is attached, such as Nsight Systems. Without one this costs a test.
#pragma once

#include "exec/run.h"

void open_range_of_launch(Run *run, const Specialized *kernel);
void open_range_of_loop(Run *run, const Section *loop);
void close_range(Run *run);
// For after a failure.
void close_all_ranges(Run *run);
