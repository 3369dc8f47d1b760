#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { HUGE_PAGE = 2 << 20 };

// Host memory aligned for any vector, and never NULL for lack of size. Only host_release frees it.
void *host_allocate(size_t bytes);
void host_release(void *memory);
// It goes back by free.
void *host_huge_page(void);
// Whether so much could be had just now, for a library that aborts when an allocation fails.
bool host_has_room(size_t bytes);
// The most that this process could ever have: the machine's memory and swap, within its own limits and its cgroup's.
double host_memory_limit(void);
// Whether so much is over that limit. It is quick for a little.
bool host_is_too_small(double bytes);
