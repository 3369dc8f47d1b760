#include "api/api.h"

#include <stdlib.h>

bool api_read_options(void *into, size_t size, const void *options) {
    memset(into, 0, size);
    if (!options) return true;
    size_t given = *(const size_t *)options;
    memcpy(into, options, MIN(size, given));
    return given >= sizeof given;
}

typedef struct {
    Text text;
    void (*write)(Text *text, void *context);
    void *context;
} Description;

static void write_description(void *description) {
    Description *d = description;
    d->write(&d->text, d->context);
}

ikra_status api_describe(void (*write)(Text *text, void *context), void *context, char **text, ikra_error **error) {
    USE_STANDARD_FLOATS();
    Arena arena = {0};
    Description description = {{.arena = &arena}, write, context};
    Error failure;
    bool ok = arena_try(&arena, &failure, write_description, &description);
    char *copy = ok ? strdup(text_string(&description.text)) : NULL;
    if (ok && !copy) error_no_memory(&failure);
    arena_free(&arena);
    if (copy) *text = copy;
    return api_result(copy != NULL, &failure, error);
}

typedef struct {
    Arena arena;
    Array *(*make)(Arena *arena, const void *context);
    const void *context;
    Array *made;
} Making;

static void make_array(void *making) {
    Making *m = making;
    m->made = array_retain(m->make(&m->arena, m->context));
}

ikra_status api_make_array(Array *(*make)(Arena *arena, const void *context), const void *context, ikra_array **array,
                           ikra_error **error) {
    USE_STANDARD_FLOATS();
    Making making = {.make = make, .context = context};
    Error failure;
    bool ok = arena_try(&making.arena, &failure, make_array, &making);
    arena_free(&making.arena);
    if (ok) *array = making.made;
    return api_result(ok, &failure, error);
}

void ikra_text_free(char *text) {
    free(text);
}
