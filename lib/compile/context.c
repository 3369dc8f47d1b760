#include "compile/context.h"

#include "support/workers.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Context *context;
    const ContextOptions *options;
} Opening;

// The ranks of a machine take its GPUs in turn.
static bool open_gpu(Context *context, Error *error) {
    int count = 1;
    return (!context->ranks.local_rank || cuda_count(&count, error)) &&
           cuda_open(context->ranks.local_rank % MAX(count, 1), &context->device, error);
}

// They share its processors too, unless each has been bound to its own.
static bool open_cpu(Context *context, int threads, Error *error) {
    if (!threads && context->ranks.local_ranks > 1)
        threads = (int)clamp(sysconf(_SC_NPROCESSORS_ONLN) / context->ranks.local_ranks, 1, processor_count());
    return cpu_open(threads, &context->device, error);
}

static bool open_device(Context *context, const ContextOptions *options, Error *error) {
    const char *name = options->device;
    if (same_text(name, "cpu")) return open_cpu(context, options->threads, error);
    if (same_text(name, "cuda")) return open_gpu(context, error);
    if (!strncmp(name, "cuda:", 5) && name[5] && strlen(name) < 10 && !name[5 + strspn(name + 5, "0123456789")])
        return cuda_open((int)strtol(name + 5, NULL, 10), &context->device, error);
    if (!same_text(name, "auto"))
        return error_set(error, STATUS_USAGE, "unknown device '%s'; the devices are auto, cpu, cuda and cuda:N", name);
    if (open_gpu(context, error)) return true;
    context->fallback = arena_string(&context->arena, error->message);
    return open_cpu(context, options->threads, error);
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
    context->memory_limit = options->memory_limit;
    context->ranks = options->ranks;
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
