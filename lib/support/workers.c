#include "support/workers.h"

#include "support/basics.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    Workers *pool;
    pthread_t thread;
    int number;
} Helper;

struct Workers {
    pthread_mutex_t turn, lock;
    pthread_cond_t posted, drained;
    int size, started;
    bool closing;

    // The job in hand. Helpers join it under the lock, and only while it is open.
    Task task;
    void *context;
    int64_t count;
    _Atomic int64_t next;
    _Atomic uint64_t generation;
    _Atomic int joined;
    bool open;

    Helper helpers[];
};

// Waking a sleeping thread costs more than a small kernel, so threads poll this long first.
static const double POLL_MS = 0.05;

int processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? MAX(1, CPU_COUNT(&allowed)) : 1;
}

static void take_tasks(Workers *pool, int worker) {
    for (int64_t task; (task = atomic_fetch_add(&pool->next, 1)) < pool->count;)
        pool->task(pool->context, task, worker);
}

static void *help(void *argument) {
    const Helper *helper = argument;
    Workers *pool = helper->pool;
    for (uint64_t seen = 0;;) {
        for (double end = now_ms() + POLL_MS; pool->generation == seen && now_ms() < end;) {
        }
        pthread_mutex_lock(&pool->lock);
        while (pool->generation == seen) pthread_cond_wait(&pool->posted, &pool->lock);
        seen = pool->generation;
        bool closing = pool->closing, joining = pool->open;
        pool->joined += joining;
        pthread_mutex_unlock(&pool->lock);
        if (closing) return NULL;
        if (!joining) continue;

        take_tasks(pool, helper->number);
        pthread_mutex_lock(&pool->lock);
        if (--pool->joined == 0) pthread_cond_signal(&pool->drained);
        pthread_mutex_unlock(&pool->lock);
    }
}

// A thread that cannot start leaves its share to the others. Signals stay with the host program's threads.
static void start_helpers(Workers *pool) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    for (; pool->started + 1 < pool->size; pool->started++) {
        Helper *helper = &pool->helpers[pool->started];
        *helper = (Helper){.pool = pool, .number = pool->started + 1};
        if (pthread_create(&helper->thread, NULL, help, helper)) break;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pool->size = pool->started + 1;
}

Workers *workers_new(int size) {
    Workers *pool = calloc(1, sizeof *pool + (size_t)size * sizeof(Helper));
    if (!pool) return NULL;
    pool->size = size;
    pthread_mutex_init(&pool->turn, NULL);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->drained, NULL);
    return pool;
}

static void post(Workers *pool, bool *flag) {
    pthread_mutex_lock(&pool->lock);
    *flag = true;
    pool->generation++;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
}

void workers_free(Workers *pool) {
    if (!pool) return;
    post(pool, &pool->closing);
    for (int i = 0; i < pool->started; i++) pthread_join(pool->helpers[i].thread, NULL);
    pthread_cond_destroy(&pool->drained);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->lock);
    pthread_mutex_destroy(&pool->turn);
    free(pool);
}

void workers_run(Workers *pool, int64_t count, Task task, void *context) {
    if (count == 1) {
        task(context, 0, 0);
        return;
    }
    pthread_mutex_lock(&pool->turn);
    if (pool->started + 1 < pool->size) start_helpers(pool);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->next = 0;
    post(pool, &pool->open);
    take_tasks(pool, 0);

    for (double end = now_ms() + POLL_MS; pool->joined && now_ms() < end;) {
    }
    pthread_mutex_lock(&pool->lock);
    pool->open = false;
    while (pool->joined) pthread_cond_wait(&pool->drained, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_mutex_unlock(&pool->turn);
}
