#include "support/memory.h"

#include "support/basics.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

void *host_allocate(size_t bytes) {
    bool large = bytes >= (size_t)2 * HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory, large ? HUGE_PAGE : CACHE_LINE, MAX(bytes, CACHE_LINE))) return NULL;
    if (large) madvise(memory, bytes, MADV_HUGEPAGE); // page faults otherwise cost more than a map
    return memory;
}
