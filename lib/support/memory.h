#pragma once

#include <stddef.h>

// Host memory aligned for any vector, and never NULL for lack of size. Release it with free.
void *host_allocate(size_t bytes);
