#include "compile/context.h"

#include <stdlib.h>

typedef struct {
    Context *context;
    const ContextOptions *options;
} Opening;

static bool open_device(Context *context, const ContextOptions *options, Error *error) {
    const char *name = options->device;
    if (same_text(name, "cpu")) return cpu_open(options->threads, &context->device, error);
    if (same_text(name, "cuda")) return cuda_open(0, &context->device, error);
    if (!strncmp(name, "cuda:", 5) && name[5] && strlen(name) < 10 && !name[5 + strspn(name + 5, "0123456789")])
        return cuda_open((int)strtol(name + 5, NULL, 10), &context->device, error);
    if (!same_text(name, "auto"))
        return error_set(error, STATUS_USAGE, "unknown device '%s'; the devices are auto, cpu, cuda and cuda:N", name);
    if (cuda_open(0, &context->device, error)) return true;
    context->fallback = arena_string(&context->arena, error->message);
    return cpu_open(options->threads, &context->device, error);
}

static bool choose_target(Context *context, const char *arch, Error *error) {
    if ((arch || !context->device) && !target_named(arch ? arch : "cpu", &context->target, error)) return false;
    if (!context->device) return true;
    int sm = context->target.chip.sm;
    context->target = context->device->target;
    if (!sm || !target_is_gpu(&context->target)) return true;
    if (sm > context->target.chip.sm)
        return error_set(error, STATUS_DEVICE, "%s is sm_%d, and cannot run code for %s", context->target.name,
                         context->target.chip.sm, arch);
    context->target.chip.sm = sm;
    return true;
}

static void read_tuned_sizes(void *context) {
    Context *c = context;
    size_table_read(&c->arena, c->tuned_file, &c->tuned);
}

static void open_context(void *opening) {
    Context *context = ((Opening *)opening)->context;
    const ContextOptions *options = ((Opening *)opening)->options;
    Arena *arena = &context->arena;
    if (options->sizes_file) size_table_read(arena, options->sizes_file, &context->sizes);
    if ((options->device && !open_device(context, options, arena->error)) ||
        !choose_target(context, options->arch, arena->error))
        arena_unwind(arena);
    if (context->device) context->device->pool.limit = options->memory_limit;
    if (!context->cache.folder[0]) return;
    context->tuned_file = arena_format(arena, "%s/tuned.json", context->cache.folder);
    Error ignored; // like the rest of the cache, it may be missing or damaged
    if (!arena_try(arena, &ignored, read_tuned_sizes, context)) context->tuned.count = 0;
}

Context *context_new(const ContextOptions *options, Error *error) {
    Context *context = calloc(1, sizeof *context);
    if (!context) {
        error_no_memory(error);
        return NULL;
    }
    context->references = 1;
    context->load = options->load;
    cache_init(&context->cache, options->use_cache, options->cache_limit);
    if (arena_try(&context->arena, error, open_context, &(Opening){context, options})) return context;
    context_release(context);
    return NULL;
}

Context *context_retain(Context *context) {
    context->references++;
    return context;
}

void context_release(Context *context) {
    if (!context || --context->references) return;
    device_release(context->device);
    cache_destroy(&context->cache);
    arena_free(&context->arena);
    free(context);
}
