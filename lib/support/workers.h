// A pool of threads that share out numbered tasks.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Workers Workers;

// `worker` is below the pool's size, and no two calls at one time have the same.
typedef void (*Task)(void *context, int64_t task, int worker);

// The processors that this process may use.
int processor_count(void);
// Starts a thread that leaves signals to the host program's. It has the floating-point mode of this one.
bool thread_start(pthread_t *thread, void *(*work)(void *), void *argument);

// The caller counts as one of `size`. The other threads start when first needed. NULL without memory.
Workers *workers_new(int size);
void workers_free(Workers *pool);

// Returns when every task has run. Callers from several threads take turns.
void workers_run(Workers *pool, int64_t count, Task task, void *context);
