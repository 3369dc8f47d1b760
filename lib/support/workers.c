#include "support/workers.h"

#include "support/basics.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { CACHE_LINE = 64 };

// Each worker starts on the same share of every job, whose data its cache may still hold, and then helps the others.
typedef struct {
    _Alignas(CACHE_LINE) _Atomic int64_t next;
    int64_t end;
    Workers *pool;
    pthread_t thread;
    int number;
} Worker;

// The lock is only for falling asleep: threads that are awake start and end a job without it.
struct Workers {
    pthread_mutex_t turn, lock;
    pthread_cond_t changed;
    int size, started;

    // The job in hand. A helper first joins, and then looks whether it is still open.
    _Alignas(CACHE_LINE) _Atomic uint64_t generation;
    _Atomic bool open, closing;
    _Atomic int sleepers;
    Task task;
    void *context;
    _Alignas(CACHE_LINE) _Atomic int joined;

    Worker workers[];
};

// Waking a sleeping thread costs more than a small kernel, so threads poll first; soon they let others run meanwhile.
static const double SPIN_MS = 0.02, POLL_MS = 0.5;

int processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? MAX(1, CPU_COUNT(&allowed)) : 1;
}

// A fault goes to the thread that makes it, and if it is blocked there, the process dies without its handler.
bool thread_start(pthread_t *thread, void *(*work)(void *), void *argument) {
    static const int faults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL};
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (int i = 0; i < COUNT_OF(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool started = pthread_create(thread, NULL, work, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

static bool has_new_job(Workers *pool, uint64_t seen) {
    return pool->generation != seen;
}

static bool is_drained(Workers *pool, UNUSED uint64_t seen) {
    return !pool->joined;
}

static void await(Workers *pool, bool (*holds)(Workers *pool, uint64_t seen), uint64_t seen) {
    for (double start = now_ms(), waited = 0; waited < POLL_MS;) {
        if (holds(pool, seen)) return;
        if (waited > SPIN_MS) sched_yield();
        waited = now_ms() - start;
    }
    pthread_mutex_lock(&pool->lock);
    pool->sleepers++;
    while (!holds(pool, seen)) pthread_cond_wait(&pool->changed, &pool->lock);
    pool->sleepers--;
    pthread_mutex_unlock(&pool->lock);
}

static void wake_sleepers(Workers *pool) {
    if (!pool->sleepers) return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static void take_tasks(Workers *pool, int worker) {
    for (int i = 0; i < pool->size; i++) {
        Worker *owner = &pool->workers[(worker + i) % pool->size];
        while (owner->next < owner->end) {
            int64_t task = owner->next++;
            if (task < owner->end) pool->task(pool->context, task, worker);
        }
    }
}

static void *help(void *argument) {
    const Worker *helper = argument;
    Workers *pool = helper->pool;
    for (uint64_t seen = 0;;) {
        await(pool, has_new_job, seen);
        seen = pool->generation;
        if (pool->closing) return NULL;
        pool->joined++;
        if (pool->open) take_tasks(pool, helper->number);
        if (--pool->joined == 0 && !pool->open) wake_sleepers(pool);
    }
}

// A thread that cannot start leaves its share to the others.
static void start_helpers(Workers *pool) {
    for (; pool->started + 1 < pool->size; pool->started++) {
        Worker *helper = &pool->workers[pool->started + 1];
        helper->pool = pool;
        helper->number = pool->started + 1;
        if (!thread_start(&helper->thread, help, helper)) break;
    }
    pool->size = pool->started + 1;
}

Workers *workers_new(int size) {
    size_t bytes = sizeof(Workers) + (size_t)size * sizeof(Worker);
    void *memory;
    if (posix_memalign(&memory, CACHE_LINE, bytes)) return NULL;
    Workers *pool = memset(memory, 0, bytes);
    pool->size = size;
    pthread_mutex_init(&pool->turn, NULL);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    return pool;
}

static void post(Workers *pool, _Atomic bool *flag) {
    *flag = true;
    pool->generation++;
    wake_sleepers(pool);
}

void workers_free(Workers *pool) {
    if (!pool) return;
    post(pool, &pool->closing);
    for (int i = 1; i <= pool->started; i++) pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->changed);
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
    int64_t each = count / pool->size;
    int64_t longer = count % pool->size;
    int64_t first = 0;
    for (int i = 0; i < pool->size; i++) {
        atomic_store_explicit(&pool->workers[i].next, first, memory_order_relaxed);
        pool->workers[i].end = first += each + (i < longer);
    }
    post(pool, &pool->open);
    take_tasks(pool, 0);
    pool->open = false;
    await(pool, is_drained, 0);
    pthread_mutex_unlock(&pool->turn);
}
