#include "api/api.h"

#include "report/report.h"

enum { MAX_THREADS = 4096 };

static ikra_status open_context(const ikra_context_options *given, bool offline, ikra_context **context,
                                ikra_error **error) {
    USE_STANDARD_FLOATS();
    READ_OPTIONS(ikra_context_options, options, given);
    if (options.gpu_load < 0 || options.gpu_load > 100)
        return api_misuse(error, "the GPU load must be from 0 to 100, not %d", options.gpu_load);
    if (options.threads < 0 || options.threads > MAX_THREADS)
        return api_misuse(error, "the threads must be from 1 to %d, not %d", MAX_THREADS, options.threads);
    ContextOptions inner = {.device = offline          ? NULL
                                      : options.device ? options.device
                                                       : "auto",
                            .arch = options.arch,
                            .sizes_file = options.sizes_file,
                            .load = options.gpu_load,
                            .threads = options.threads,
                            .use_cache = !options.no_cache,
                            .memory_limit = options.memory_limit,
                            .cache_limit = options.cache_limit};
    Error failure;
    if (options.transport && !api_read_transport(options.transport, &inner.ranks, &failure))
        return api_failure(&failure, error);
    Context *opened = context_new(&inner, &failure);
    if (opened) *context = opened;
    return api_result(opened != NULL, &failure, error);
}

ikra_status ikra_context_new(const ikra_context_options *options, ikra_context **context, ikra_error **error) {
    REQUIRE(context != NULL);
    return open_context(options, false, context, error);
}

ikra_status ikra_context_new_offline(const ikra_context_options *options, ikra_context **context, ikra_error **error) {
    REQUIRE(context != NULL);
    return open_context(options, true, context, error);
}

void ikra_context_free(ikra_context *context) {
    USE_STANDARD_FLOATS();
    if (context && !device_is_inherited(context->device)) context_release(context);
}

bool ikra_context_is_gpu(const ikra_context *context) {
    return context && target_is_gpu(&context->target);
}

int ikra_context_device_number(const ikra_context *context) {
    return ikra_context_is_gpu(context) && context->device ? context->device->ordinal : -1;
}

void ikra_context_release_memory(ikra_context *context) {
    USE_STANDARD_FLOATS();
    if (context && context->device && !device_is_inherited(context->device)) pool_release_unused(context->device);
}

const char *ikra_context_device_name(const ikra_context *context) {
    return context ? context->target.name : "";
}

const char *ikra_context_fallback_reason(const ikra_context *context) {
    return context ? context->fallback : NULL;
}

const char *ikra_context_warning(const ikra_context *context, int index) {
    if (!context) return NULL;
    const char *warnings[] = {context->passed_over, private_folder_complaint(&context->cache.folder)};
    for (int i = 0; i < COUNT_OF(warnings); i++)
        if (warnings[i] && !index--) return warnings[i];
    return NULL;
}

void ikra_context_abandon_files(ikra_context *context) {
    if (context) unfinished_abandon(&context->unfinished);
}

int ikra_context_chip(const ikra_context *context) {
    return context ? context->target.chip.sm : 0;
}

size_t ikra_context_peak_bytes(ikra_context *context) {
    return context && context->device && !device_is_inherited(context->device) ? pool_peak(context->device) : 0;
}

ikra_status ikra_context_await(ikra_context *context, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(context != NULL && context->device != NULL);
    REQUIRE_PROCESS(context->device);
    Error failure;
    return api_result(device_await(context->device, &failure), &failure, error);
}

static void write_devices(Text *text, void *json) {
    report_devices(text, *(const bool *)json);
}

ikra_status ikra_describe_devices(bool json, char **text, ikra_error **error) {
    REQUIRE(text != NULL);
    return api_describe(write_devices, &json, text, error);
}
