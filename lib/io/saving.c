#include "io/saving.h"

#include "io/files.h"
#include "support/file.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

static bool check_format(const char *path, Error *error) {
    return format_of(path) != UNKNOWN_FORMAT ||
           error_set(error, STATUS_INVALID, "cannot write %s: %s", path, KNOWN_FORMATS);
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
    const char *mark = strstr(path, "{}");
    if (format_of(path) == PNG && array->kind == TYPE_SCALAR) picture_fit(&fitted, array, array->extent.rank - !!mark);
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
