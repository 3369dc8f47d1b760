#include "support/memory.h"

#include "support/basics.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

enum { CACHE_LINE = 64, STAGGERED = 256 << 10, STAGGER_BITS = 10 };

// Long arrays start at varied places, or those that a loop walks together would compete for the same sets of the cache.
// The word before an array points at its allocation.
void *host_allocate(size_t bytes) {
    bool large = bytes >= (size_t)2 * HUGE_PAGE;
    size_t lines = bytes >= STAGGERED ? 1 << STAGGER_BITS : 1;
    size_t total;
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

void *host_huge_page(void) {
    void *page;
    if (posix_memalign(&page, HUGE_PAGE, HUGE_PAGE)) return NULL;
    madvise(page, HUGE_PAGE, MADV_HUGEPAGE);
    return page;
}

bool host_has_room(size_t bytes) {
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

// --- Limits

static bool read_line(FILE *file, char *line, int capacity) {
    if (!fgets(line, capacity, file)) return false;
    line[strcspn(line, "\n")] = '\0';
    return true;
}

// Infinite if the group has no such file, or it says "max".
static double limit_of_group(const char *root, const char *group, const char *name) {
    char path[PATH_MAX + 64];
    char line[32] = "";
    char *end;
    snprintf(path, sizeof path, "%s%s/%s", root, group, name);
    FILE *file = fopen(path, "re");
    if (!file) return INFINITY;
    read_line(file, line, sizeof line);
    fclose(file);
    unsigned long long bytes = strtoull(line, &end, 10);
    return end == line ? INFINITY : (double)bytes;
}

// A batch system puts its limit on a group further up than the process's own.
static double limit_of_ancestors(const char *root, char *group, const char *name) {
    double limit = limit_of_group(root, group, name);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        limit = fmin(limit, limit_of_group(root, group, name));
    }
    return limit;
}

static double limit_of_cgroups(void) {
    static const char version_2[] = "0::";
    static const char version_1[] = ":memory:";
    double limit = INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups) return limit;
    for (char line[PATH_MAX]; read_line(groups, line, sizeof line);) {
        char *controller = strstr(line, version_1);
        if (!strncmp(line, version_2, strlen(version_2)))
            limit = fmin(limit, limit_of_ancestors("/sys/fs/cgroup", line + strlen(version_2), "memory.max"));
        else if (controller)
            limit = fmin(limit, limit_of_ancestors("/sys/fs/cgroup/memory", controller + strlen(version_1),
                                                   "memory.limit_in_bytes"));
    }
    fclose(groups);
    return limit;
}

static double limit_of_process(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (double)limit.rlim_cur : INFINITY;
}

double host_memory_limit(void) {
    struct sysinfo machine;
    if (sysinfo(&machine) != 0) return INFINITY;
    double memory = fmin((double)machine.totalram * machine.mem_unit, limit_of_cgroups());
    double swap = (double)machine.totalswap * machine.mem_unit;
    return fmin(memory + swap, fmin(limit_of_process(RLIMIT_AS), limit_of_process(RLIMIT_DATA)));
}

// Finding the limit takes longer than a run that needs so little.
bool host_is_too_small(double bytes) {
    enum { SURELY_FITS = 16 << 20 };
    return bytes > SURELY_FITS && bytes > host_memory_limit();
}
