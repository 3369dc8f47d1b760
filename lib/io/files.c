#include "io/files.h"

#include <errno.h>

enum { LONGEST_LIST = 300 };

// --- What readers share

static void close_stream(void *stream) {
    fclose(stream);
}

FILE *reading_stream(const Reading *reading, int64_t *length) {
    FILE *stream = fopen(reading->path, "rbe");
    if (!stream) fail(reading->arena, STATUS_INVALID, "%s", strerror(errno));
    arena_defer(reading->arena, close_stream, stream);
    struct stat state;
    bool is_known = fstat(fileno(stream), &state) == 0;
    if (is_known && S_ISDIR(state.st_mode)) fail(reading->arena, STATUS_INVALID, "%s", strerror(EISDIR));
    *length = is_known && S_ISREG(state.st_mode) ? state.st_size : -1;
    return stream;
}

NameVec split_part(Arena *arena, const char *part) {
    NameVec names = {0};
    for (const char *end = part; *end || !names.count; part = end + 1) {
        part += strspn(part, " ");
        end = strchrnul(part, ',');
        PUSH(arena, names, arena_substring(arena, part, (size_t)(end - part)));
    }
    return names;
}

const char *wanted_part(const Reading *reading) {
    const NameVec parts = reading->file->parts;
    if (reading->part) return reading->part;
    if (parts.count == 1) return parts.items[0];
    return reading->declared->name ? reading->declared->name : "";
}

void refuse_missing_part(const Reading *reading, const char *kind, const char *name) {
    Arena *arena = reading->arena;
    if (!reading->file->parts.count) fail(arena, STATUS_INVALID, "it has no %s at all", kind);
    Text names = {.arena = arena};
    EACH (part, reading->file->parts) {
        bool is_too_long = names.length > LONGEST_LIST;
        text_add(&names, "%s%s", names.length ? ", " : "", is_too_long ? "..." : *part);
        if (is_too_long) break;
    }
    const char *problem =
        *name ? arena_format(arena, "no %s '%s'", kind, name) : arena_format(arena, "several %ss", kind);
    fail(arena, STATUS_INVALID, "it has %s; pick one as FILE:%s, of: %s", problem, kind, text_string(&names));
}

// --- Loading

typedef struct {
    Arena arena;
    Reading reading;
    const char *path; // with any part
    Array *array;
} Loading;

static bool has_parts(Format format) {
    return format != PNG && format != BIN && format != UNKNOWN_FORMAT;
}

const char *path_without_part(Arena *arena, const char *path) {
    for (const char *colon = path; (colon = strchr(colon, ':')); colon++) {
        const char *file = arena_substring(arena, path, (size_t)(colon - path));
        if (has_parts(format_of(file))) return file;
    }
    return arena_string(arena, path);
}

static double seconds_of(struct timespec time) {
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// A file's time comes from a clock that ticks every few milliseconds, or on some file systems every other second.
static bool was_just_written(const struct stat *state) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age = seconds_of(now) - seconds_of(state->st_ctim);
    double tick = state->st_ctim.tv_nsec ? 0.02 : 2;
    return age > -tick && age < tick;
}

static bool is_still_open(const OpenFile *file, const char *path, const struct stat *state) {
    const struct stat *then = &file->state;
    if (!file->contents || !same_text(file->path, path)) return false;
    if (state->st_dev != then->st_dev || state->st_ino != then->st_ino) return false;
    if (!S_ISREG(state->st_mode)) return true; // a pipe has no more to give
    bool has_same_time =
        state->st_ctim.tv_sec == then->st_ctim.tv_sec && state->st_ctim.tv_nsec == then->st_ctim.tv_nsec;
    return has_same_time && state->st_size == then->st_size && !file->may_change_unseen;
}

static Array *read_raw(Reading *reading) {
    int64_t length;
    FILE *stream = reading_stream(reading, &length);
    return raw_read(reading->arena, stream, length, reading->declared);
}

static void read_format(void *loading) {
    static Array *(*const readers[UNKNOWN_FORMAT])(Reading *) = {
        [NPY] = npy_read,     [NPZ] = npz_read,     [TABLE] = table_read, [HDF5] = hdf5_read,
        [NETCDF] = hdf5_read, [PNG] = picture_read, [BIN] = read_raw};
    Loading *l = loading;
    Reading *reading = &l->reading;
    reading->file->path =
        reading->file->path ? reading->file->path : arena_string(&reading->file->arena, reading->path);
    reading->file->taken.count = 0;
    l->array = array_retain(readers[format_of(reading->path)](reading));
}

static void load(void *loading) {
    Loading *l = loading;
    Reading *reading = &l->reading;
    reading->path = path_without_part(&l->arena, l->path);
    const char *colon = l->path + strlen(reading->path);
    reading->part = *colon ? colon + 1 : NULL;
    if (format_of(reading->path) == UNKNOWN_FORMAT) fail(&l->arena, STATUS_INVALID, "%s", KNOWN_FORMATS);

    OpenFile *file = reading->file;
    struct stat state;
    if (stat(reading->path, &state) != 0) fail(&l->arena, STATUS_INVALID, "%s", strerror(errno));
    if (!is_still_open(file, reading->path, &state)) {
        open_file_close(file);
        file->state = state;
        file->may_change_unseen = was_just_written(&state);
    }
    if (!arena_try(&file->arena, l->arena.error, read_format, l)) arena_unwind(&l->arena);
}

Array *open_file_load(OpenFile *file, const char *path, const Declared *declared, Error *error) {
    static const char said[] = "cannot read ";
    Loading l = {.reading = {.arena = &l.arena, .file = file, .path = path, .declared = declared}, .path = path};
    bool ok = arena_try(&l.arena, error, load, &l);
    if (!ok && strncmp(error->message, said, strlen(said)) != 0)
        error_wrap(error, (Place){0}, "%s%s", said, l.reading.path);
    arena_free(&l.arena);
    if (!ok && !file->contents) open_file_close(file);
    return l.array;
}

void open_file_close(OpenFile *file) {
    arena_free(&file->arena);
    *file = (OpenFile){0};
}

Array *array_load(const char *path, const Declared *declared, Error *error) {
    OpenFile file = {0};
    Array *array = open_file_load(&file, path, declared, error);
    open_file_close(&file);
    return array;
}
