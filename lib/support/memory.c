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

bool host_has_room(size_t bytes) {
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}
