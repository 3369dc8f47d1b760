// Arrays as the bytes of a .npy file, which is how hosts that have NumPy exchange records and unions with us.
#include "api/api.h"

#include "io/absent.h"
#include "io/npy.h"

#include <stdlib.h>

typedef struct {
    const void *bytes;
    size_t length;
} Bytes;

static void close_stream(void *stream) {
    fclose(stream);
}

static FILE *hold_stream(Arena *arena, FILE *stream) {
    if (!stream) fail(arena, STATUS_MEMORY, "out of host memory");
    arena_defer(arena, close_stream, stream);
    return stream;
}

static Array *read_bytes(Arena *arena, const void *given) {
    const Bytes *file = given;
    FILE *stream = hold_stream(arena, fmemopen((void *)file->bytes, file->length, "r"));
    return npy_read_stream(arena, stream, (int64_t)file->length, &(Declared){0});
}

ikra_status ikra_array_from_npy(const void *bytes, size_t length, ikra_array **array, ikra_error **error) {
    REQUIRE(bytes != NULL && length > 0 && array != NULL);
    return api_make_array(read_bytes, &(Bytes){bytes, length}, array, error);
}

typedef struct {
    Arena arena;
    Array *array;
    char *bytes;
    size_t length;
} Writing;

static void write_bytes(void *writing) {
    Writing *w = writing;
    FILE *stream = hold_stream(&w->arena, open_memstream(&w->bytes, &w->length));
    npy_write(&w->arena, stream, array_without_absent(&w->arena, api_on_host(&w->arena, w->array)));
    if (fflush(stream) != 0 || ferror(stream)) fail(&w->arena, STATUS_MEMORY, "out of host memory");
}

ikra_status ikra_array_to_npy(ikra_array *array, char **bytes, size_t *length, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(array != NULL && bytes != NULL && length != NULL);
    Writing writing = {.array = array};
    Error failure;
    bool ok = arena_try(&writing.arena, &failure, write_bytes, &writing);
    arena_free(&writing.arena);
    if (!ok) {
        free(writing.bytes);
        return api_failure(&failure, error);
    }
    *bytes = writing.bytes;
    *length = writing.length;
    return IKRA_OK;
}
