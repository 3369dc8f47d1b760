#include "support/memory.h"

#include "support/basics.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, STAGGERED = 256 << 10, STAGGER_BITS = 10 };

// Long arrays start at varied places, or those that a loop walks together would compete for the same sets of the cache.
// The word before an array points at its allocation.
void *host_allocate(size_t bytes) {
    bool large = bytes >= (size_t)2 * HUGE_PAGE;
    size_t lines = bytes >= STAGGERED ? 1 << STAGGER_BITS : 1, total;
    void *start;
    if (__builtin_add_overflow(MAX(bytes, CACHE_LINE), lines * CACHE_LINE, &total) ||
        posix_memalign(&start, large ? HUGE_PAGE : CACHE_LINE, total))
        return NULL;
    if (large) madvise(start, total, MADV_HUGEPAGE); // page faults otherwise cost more than a map
    uint64_t hash = (uintptr_t)start * UINT64_C(0x9e3779b97f4a7c15) >> (64 - STAGGER_BITS);
    void **memory = (void **)((char *)start + (1 + hash % lines) * CACHE_LINE);
    memory[-1] = start;
    return memory;
}

void host_release(void *memory) {
    if (memory) free(((void **)memory)[-1]);
}

bool host_has_room(size_t bytes) {
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}
