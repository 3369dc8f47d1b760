#include "io/files.h"

#include "support/file.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { NPY, NPZ, CSV, TSV, PNG, BIN, UNKNOWN_FORMAT } Format;

static const char *const EXTENSIONS[] = {".npy", ".npz", ".csv", ".tsv", ".png", ".bin"};
static const char FORMATS[] = "the formats are .npy, .npz, .csv, .tsv, .png and .bin";

static Format format_of(const char *path) {
    const char *dot = strrchr(path, '.');
    Format format = 0;
    while (format < UNKNOWN_FORMAT && !(dot && strcasecmp(dot, EXTENSIONS[format]) == 0)) format++;
    return format;
}

bool is_archive_path(const char *path) {
    return format_of(path) == NPZ;
}

bool is_npy_path(const char *path) {
    return format_of(path) == NPY;
}

// --- Reading

typedef struct {
    Arena arena;
    const char *path;
    const Declared *declared;
    Array *array;
} Loading;

// Takes `:part` off the path of a format that has parts.
static const char *split_part(Loading *l) {
    for (const char *colon = l->path; (colon = strchr(colon, ':')); colon++) {
        const char *file = arena_substring(&l->arena, l->path, (size_t)(colon - l->path));
        if (format_of(file) < NPZ || format_of(file) > TSV) continue;
        l->path = file;
        return colon + 1;
    }
    return NULL;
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
    if (format == UNKNOWN_FORMAT) fail(arena, STATUS_INVALID, FORMATS);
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

// --- Writing

static bool check_format(const char *path, Error *error) {
    return format_of(path) != UNKNOWN_FORMAT || error_set(error, STATUS_INVALID, "cannot write %s: %s", path, FORMATS);
}

bool check_output_path(const char *path, Error *error) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy);
    struct stat file;
    if (!check_format(path, error)) return false;
    bool exists = stat(path, &file) == 0;
    int cause = exists ? (S_ISDIR(file.st_mode) ? EISDIR : 0) : errno == ENOENT ? 0 : errno;
    if (!cause && !strstr(folder, "{}") && access(folder, W_OK | X_OK) != 0) cause = errno;
    return !cause || error_set(error, STATUS_FILE, "cannot write %s: %s", path, strerror(cause));
}

typedef struct {
    Arena arena;
    NewFile file;
    Format format;
    Array *const *arrays;
    const char *const *names;
    int count;
    const Picture *picture;
} Saving;

static void write_format(void *saving) {
    Saving *s = saving;
    Arena *arena = &s->arena;
    FILE *stream = s->file.stream;
    switch (s->format) {
    case NPY: npy_write(arena, stream, s->arrays[0]); break;
    case NPZ: npz_write(arena, stream, s->arrays, s->names, s->count); break;
    case BIN: raw_write(arena, stream, s->arrays[0]); break;
    case PNG:
        if (!picture_write(stream, s->arrays[0], s->picture, arena->error)) arena_unwind(arena);
        break;
    default: csv_write(arena, stream, s->arrays[0], s->format == TSV ? '\t' : ',');
    }
}

static bool save(Saving *saving, const char *path, Error *error) {
    if (!file_create(&saving->file, path, error)) return false;
    saving->format = format_of(path);
    bool ok = arena_try(&saving->arena, error, write_format, saving);
    arena_free(&saving->arena);
    if (ok) return file_commit(&saving->file, error);
    file_abandon(&saving->file);
    return error_wrap(error, (Place){0}, "cannot write %s", path);
}

bool arrays_save(Array *const *arrays, const char *const *names, int count, const char *path, Error *error) {
    return save(&(Saving){.arrays = arrays, .names = names, .count = count}, path, error);
}

static bool save_one(Array *array, const char *path, const Picture *picture, Error *error) {
    return save(&(Saving){.arrays = &array, .names = &(const char *){"arr_0"}, .count = 1, .picture = picture}, path,
                error);
}

// One index of the first axis.
static Array *slice(const Array *array, int64_t index, Error *error) {
    Extent extent = {.rank = array->extent.rank - 1};
    memcpy(extent.sizes, array->extent.sizes + 1, (size_t)extent.rank * sizeof *extent.sizes);
    return array_view(array, index * extent_count(&extent), &extent, error);
}

bool array_save(Array *array, const char *path, const Picture *picture, Error *error) {
    if (!check_format(path, error)) return false;
    Picture fitted = *picture; // frames share one scale
    if (format_of(path) == PNG && array->kind == TYPE_SCALAR) picture_fit(&fitted, array);
    const char *mark = strstr(path, "{}");
    if (!mark) return save_one(array, path, &fitted, error);
    if (!array->extent.rank)
        return error_set(error, STATUS_INVALID, "cannot write %s: a scalar has no first axis to number files by", path);
    int64_t count = array->extent.sizes[0];
    int digits = snprintf(NULL, 0, "%" PRId64, MAX(count - 1, 0));
    bool ok = true;
    for (int64_t index = 0; ok && index < count; index++) {
        char numbered[PATH_MAX + 32];
        snprintf(numbered, sizeof numbered, "%.*s%0*" PRId64 "%s", (int)(mark - path), path, digits, index, mark + 2);
        Array *frame = slice(array, index, error);
        ok = frame && save_one(frame, numbered, &fitted, error);
        array_release(frame);
    }
    return ok;
}
