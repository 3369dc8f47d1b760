#include "compile/context.h"

#include "compile/size_files.h"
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

// Only starting a context shows whether a GPU is busy, so this waits for that.
static bool try_gpu(Context *context, int ordinal, Error *error) {
    Device *device = NULL;
    if (cuda_open(ordinal, &device, error) && device_await(device, error))
        context->device = device;
    else
        device_release(device);
    return context->device != NULL;
}

// Takes the first GPU that can be used, from the rank's own on. `reasons` gets why not those before it.
static bool open_any_gpu(Context *context, Text *reasons) {
    Error error;
    int count = 0;
    if (!cuda_count(&count, &error))
        text_add(reasons, "%s", error.message);
    else if (!count)
        text_add(reasons, "the CUDA driver finds no device");
    for (int tried = 0; tried < count; tried++) {
        int ordinal = (context->ranks.local_rank + tried) % count;
        if (try_gpu(context, ordinal, &error)) return true;
        text_add(reasons, "%scuda:%d: %s", tried ? "; " : "", ordinal, error.message);
    }
    return false;
}

// The ranks of a machine share its processors, unless each has been bound to its own.
static bool open_cpu(Context *context, int threads, Error *error) {
    if (!threads && context->ranks.local_ranks > 1)
        threads = (int)clamp(sysconf(_SC_NPROCESSORS_ONLN) / context->ranks.local_ranks, 1, processor_count());
    return cpu_open(threads, &context->device, error);
}

static bool open_any_device(Context *context, int threads, Error *error) {
    Arena *arena = &context->arena;
    Text reasons = {.arena = arena};
    if (!open_any_gpu(context, &reasons)) {
        context->fallback = text_string(&reasons);
        return open_cpu(context, threads, error);
    }
    if (reasons.length)
        context->passed_over =
            arena_format(arena, "using cuda:%d, after %s", context->device->ordinal, text_string(&reasons));
    return true;
}

static bool open_device(Context *context, const ContextOptions *options, Error *error) {
    const char *name = options->device;
    if (same_text(name, "cpu")) return open_cpu(context, options->threads, error);
    if (same_text(name, "cuda")) return open_gpu(context, error);
    if (!strncmp(name, "cuda:", 5) && name[5] && strlen(name) < 10 && !name[5 + strspn(name + 5, "0123456789")])
        return cuda_open((int)strtol(name + 5, NULL, 10), &context->device, error);
    if (same_text(name, "auto")) return open_any_device(context, options->threads, error);
    return error_set(error, STATUS_USAGE, "unknown device '%s'; the devices are auto, cpu, cuda and cuda:N", name);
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

static void open_context(void *opening) {
    Context *context = ((Opening *)opening)->context;
    const ContextOptions *options = ((Opening *)opening)->options;
    Arena *arena = &context->arena;
    if (options->sizes_file) {
        context->sizes_file = arena_string(arena, options->sizes_file);
        size_table_read(arena, options->sizes_file, &context->sizes);
    }
    if ((options->device && !open_device(context, options, arena->error)) ||
        !choose_target(context, options->arch, arena->error))
        arena_unwind(arena);
    if (context->device) context->device->pool.limit = options->memory_limit;
    context->tuned = sizes_recall(arena, &context->cache);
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
    unfinished_init(&context->unfinished);
    cache_init(&context->cache, options->use_cache, options->cache_limit, &context->unfinished);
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
    unfinished_destroy(&context->unfinished);
    arena_free(&context->arena);
    free(context);
}
