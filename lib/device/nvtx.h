// NVTX, by which a process names ranges of its time for a profiler.
#pragma once

#include <stdbool.h>

// Whether a profiler listens. The first call finds that out, for the whole process.
bool nvtx_attach(void);
// Only if one does. Ranges nest, on each thread.
void nvtx_push(const char *name);
void nvtx_pop(void);
