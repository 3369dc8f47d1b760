#include "api/api.h"

#include "compile/context.h"
#include "launch/sizer.h"

#include <stdlib.h>

typedef struct {
    const char *name;
    int number;
    Resources resources;
    SizerHints hints;
} Registered;

struct ikra_sizer {
    Context *context;
    atomic_bool minimal;
    pthread_mutex_t lock;
    Arena arena;
    VEC(Registered) kernels;
};

ikra_status ikra_sizer_new(ikra_context *context, ikra_sizer **sizer, ikra_error **error) {
    REQUIRE(context != NULL && context->device != NULL && sizer != NULL);
    REQUIRE_PROCESS(context->device);
    Error failure;
    if (!target_is_gpu(&context->target))
        return api_result(error_set(&failure, STATUS_DEVICE, "a sizer needs a GPU, but the context is the CPU's"),
                          &failure, error);
    ikra_sizer *made = calloc(1, sizeof *made);
    if (!made) return api_result(error_no_memory(&failure), &failure, error);
    made->context = context_retain(context);
    pthread_mutex_init(&made->lock, NULL);
    *sizer = made;
    return IKRA_OK;
}

void ikra_sizer_free(ikra_sizer *sizer) {
    USE_STANDARD_FLOATS();
    if (!sizer || device_is_inherited(sizer->context->device)) return;
    arena_free(&sizer->arena);
    pthread_mutex_destroy(&sizer->lock);
    context_release(sizer->context);
    free(sizer);
}

static Registered *find_kernel(const ikra_sizer *sizer, const char *name, int number) {
    for (int i = sizer->kernels.count - 1; i >= 0; i--)
        if (sizer->kernels.items[i].number == number && same_text(sizer->kernels.items[i].name, name))
            return &sizer->kernels.items[i];
    return NULL;
}

typedef struct {
    ikra_sizer *sizer;
    Registered first;
    void *const *functions;
    int count;
} Registration;

// A later entry hides an earlier one, so that a failure can simply drop what it added.
static void register_kernels(void *argument) {
    const Registration *r = argument;
    Arena *arena = &r->sizer->arena;
    Device *device = r->sizer->context->device;
    Registered kernel = r->first;
    kernel.name = arena_string(arena, kernel.name);
    for (int i = 0; i < r->count; i++, kernel.number++) {
        if (!device->backend->resources(device, r->functions[i], &kernel.resources, arena->error)) arena_unwind(arena);
        PUSH(arena, r->sizer->kernels, kernel);
    }
}

ikra_status ikra_sizer_register_set(ikra_sizer *sizer, const char *name, void *const *functions, int count, int offset,
                                    const ikra_kernel_options *options, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(sizer != NULL && name != NULL && functions != NULL && count > 0 && offset >= 0 &&
            offset <= INT32_MAX - count);
    REQUIRE_PROCESS(sizer->context->device);
    for (int i = 0; i < count; i++) REQUIRE(functions[i] != NULL);
    READ_OPTIONS(ikra_kernel_options, hints, options);
    REQUIRE(hints.block >= 0 && hints.grid >= 0 && hints.max_total_threads >= 0);
    Registration registration = {sizer,
                                 {.name = name,
                                  .number = offset,
                                  .hints = {hints.block, hints.grid, hints.max_total_threads, hints.cooperative}},
                                 functions,
                                 count};
    Device *device = sizer->context->device;
    Error failure;
    if (!device->backend->enter(device, &failure)) return api_failure(&failure, error);
    pthread_mutex_lock(&sizer->lock);
    int before = sizer->kernels.count;
    bool ok = arena_try(&sizer->arena, &failure, register_kernels, &registration);
    if (!ok) sizer->kernels.count = before;
    pthread_mutex_unlock(&sizer->lock);
    device->backend->leave(device);
    return api_result(ok, &failure, error);
}

ikra_status ikra_sizer_register(ikra_sizer *sizer, const char *name, void *function, const ikra_kernel_options *options,
                                ikra_error **error) {
    return ikra_sizer_register_set(sizer, name, &function, 1, 0, options, error);
}

static bool look_up(ikra_sizer *sizer, const char *name, int number, Registered *kernel, Error *error) {
    pthread_mutex_lock(&sizer->lock);
    const Registered *found = find_kernel(sizer, name, number);
    if (found) {
        *kernel = *found;
    } else {
        Suggestion suggestion = {.unknown = name};
        EACH (known, sizer->kernels) suggestion_offer(&suggestion, known->name);
        if (suggestion.nearest && same_text(suggestion.nearest, name))
            error_set(error, STATUS_USAGE, "no kernel number %d is registered under '%s'", number, name);
        else
            error_set(error, STATUS_USAGE, "no kernel '%s' is registered%s", name, suggestion_hint(&suggestion).text);
    }
    pthread_mutex_unlock(&sizer->lock);
    return found != NULL;
}

ikra_status ikra_sizer_get(ikra_sizer *sizer, const char *name, int number, int dynamic_shared_bytes, int64_t threads,
                           ikra_launch_size *size, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(sizer != NULL && name != NULL && dynamic_shared_bytes >= 0 && threads >= 0 && threads <= MAX_ELEMENTS &&
            size != NULL);
    REQUIRE_PROCESS(sizer->context->device);
    const Context *context = sizer->context;
    Error failure;
    Registered kernel;
    if (!look_up(sizer, name, number, &kernel, &failure)) return api_failure(&failure, error);
    SizeEntry wanted = {.device = context->target.name, .kernel = name, .number = number, .elements = threads};
    SizerRequest request = {name,
                            kernel.resources,
                            kernel.hints,
                            dynamic_shared_bytes,
                            threads,
                            sizer->minimal,
                            size_table_find(context->sizes, &wanted, context->load)};
    LaunchSize chosen;
    if (!size_launch(&context->target, &request, &chosen, &failure)) return api_failure(&failure, error);
    memcpy(size->grid, chosen.grid, sizeof size->grid);
    memcpy(size->block, chosen.block, sizeof size->block);
    return IKRA_OK;
}

void ikra_sizer_use_minimal_sizes(ikra_sizer *sizer, bool minimal) {
    if (sizer) sizer->minimal = minimal;
}

bool ikra_sizer_has_cooperative_launch(const ikra_sizer *sizer) {
    return sizer && sizer->context->target.cooperative_launch;
}

bool ikra_sizer_has_dynamic_parallelism(const ikra_sizer *sizer) {
    return sizer && sizer->context->target.dynamic_parallelism;
}
