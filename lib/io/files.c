#include "io/files.h"

#include "support/file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    Arena arena;
    const char *path;
    const Declared *declared;
    Array *array;
} Loading;

const char *path_without_part(Arena *arena, const char *path) {
    for (const char *colon = path; (colon = strchr(colon, ':')); colon++) {
        const char *file = arena_substring(arena, path, (size_t)(colon - path));
        if (format_of(file) >= NPZ && format_of(file) <= TSV) return file;
    }
    return arena_string(arena, path);
}

static const char *split_part(Loading *l) {
    const char *whole = l->path;
    l->path = path_without_part(&l->arena, whole);
    const char *colon = whole + strlen(l->path);
    return *colon ? colon + 1 : NULL;
}

static void close_stream(void *stream) {
    fclose(stream);
}

static Array *read_table(Loading *l, Format format, const char *column) {
    char *text;
    size_t length;
    if (!file_read(l->path, SIZE_MAX, &text, &length, l->arena.error)) arena_unwind(&l->arena);
    arena_defer(&l->arena, free, text);
    return csv_read(&l->arena, text, length, format == TSV ? '\t' : 0, column, l->declared);
}

static Array *read_format(Loading *l) {
    Arena *arena = &l->arena;
    const char *part = split_part(l);
    Format format = format_of(l->path);
    if (format == UNKNOWN_FORMAT) fail(arena, STATUS_INVALID, "%s", KNOWN_FORMATS);
    if (format == CSV || format == TSV) return read_table(l, format, part);
    FILE *stream = fopen(l->path, "rbe");
    if (!stream) fail(arena, STATUS_INVALID, "%s", strerror(errno));
    arena_defer(arena, close_stream, stream);
    struct stat file;
    int64_t length = fstat(fileno(stream), &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : -1;
    switch (format) {
    case NPY: return (l->declared->may_map && length >= 0 ? npy_map : npy_read)(arena, stream, length);
    case NPZ: return npz_read(arena, stream, length, part, l->declared);
    case BIN: return raw_read(arena, stream, length, l->declared);
    default: return array_held(arena, picture_read(stream, l->path, arena->error));
    }
}

static void load(void *loading) {
    Loading *l = loading;
    l->array = array_retain(read_format(l));
}

Array *array_load(const char *path, const Declared *declared, Error *error) {
    static const char said[] = "cannot read ";
    Loading loading = {.path = path, .declared = declared};
    if (!arena_try(&loading.arena, error, load, &loading) && strncmp(error->message, said, strlen(said)) != 0)
        error_wrap(error, (Place){0}, "%s%s", said, loading.path);
    arena_free(&loading.arena);
    return loading.array;
}
