#include "exec/scribe.h"

#include "exec/transfer.h"
#include "io/saving.h"
#include "support/workers.h"

#include <stdlib.h>

struct Scribe {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Save *first; // which is in hand
    bool is_finishing, has_failed;
    Error failure;
};

void save_free(Save *save) {
    arena_free(&save->arena);
    free(save);
}

static void write_save(void *argument) {
    Save *save = argument;
    Arena *arena = &save->arena;
    OutputPlan plan = plan_outputs(arena, save->outputs.items, save->outputs.count, &save->protection);
    Saving *saving = saving_new(arena, &plan, save->unfinished);
    for (int i = 0; i < save->arrays.count; i++)
        saving_add(saving, i, array_held(arena, array_to_host(save->arrays.items[i], arena->error)));
    saving_commit(saving);
}

// NULL when there will be no more.
static Save *await_save(Scribe *scribe) {
    pthread_mutex_lock(&scribe->lock);
    while (!scribe->first && !scribe->is_finishing) pthread_cond_wait(&scribe->changed, &scribe->lock);
    Save *save = scribe->first;
    pthread_mutex_unlock(&scribe->lock);
    return save;
}

static void *write_saves(void *argument) {
    Scribe *scribe = argument;
    for (Save *save; (save = await_save(scribe)); free(save)) {
        bool has_failed = scribe->has_failed || !arena_try(&save->arena, &scribe->failure, write_save, save);
        arena_free(&save->arena);
        pthread_mutex_lock(&scribe->lock);
        scribe->has_failed = has_failed;
        scribe->first = save->next;
        pthread_cond_broadcast(&scribe->changed);
        pthread_mutex_unlock(&scribe->lock);
    }
    return NULL;
}

static void scribe_free(Scribe *scribe) {
    pthread_cond_destroy(&scribe->changed);
    pthread_mutex_destroy(&scribe->lock);
    free(scribe);
}

Scribe *scribe_new(Error *error) {
    Scribe *scribe = calloc(1, sizeof *scribe);
    if (!scribe) {
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&scribe->lock, NULL);
    pthread_cond_init(&scribe->changed, NULL);
    if (thread_start(&scribe->thread, write_saves, scribe)) return scribe;
    scribe_free(scribe);
    error_set(error, STATUS_MEMORY, "out of memory: no thread can be started to write files");
    return NULL;
}

static bool has_save_of(const Scribe *scribe, const void *step) {
    for (const Save *save = scribe->first; save; save = save->next)
        if (save->step == step) return true;
    return false;
}

bool scribe_await(Scribe *scribe, const void *step, Error *error) {
    pthread_mutex_lock(&scribe->lock);
    while (has_save_of(scribe, step)) pthread_cond_wait(&scribe->changed, &scribe->lock);
    bool has_failed = scribe->has_failed;
    pthread_mutex_unlock(&scribe->lock);
    if (has_failed) *error = scribe->failure;
    return !has_failed;
}

void scribe_add(Scribe *scribe, Save *save) {
    pthread_mutex_lock(&scribe->lock);
    Save **end = &scribe->first;
    while (*end) end = &(*end)->next;
    *end = save;
    pthread_cond_broadcast(&scribe->changed);
    pthread_mutex_unlock(&scribe->lock);
}

bool scribe_finish(Scribe *scribe, Error *error) {
    pthread_mutex_lock(&scribe->lock);
    scribe->is_finishing = true;
    pthread_cond_broadcast(&scribe->changed);
    pthread_mutex_unlock(&scribe->lock);
    pthread_join(scribe->thread, NULL);
    bool ok = scribe_await(scribe, NULL, error);
    scribe_free(scribe);
    return ok;
}
