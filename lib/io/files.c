#include "io/files.h"

#include "support/file.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <strings.h>
#include <unistd.h>

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

Array *array_load(const char *path, Error *error) {
    if (!has_extension(path, ".npy") && !has_extension(path, ".png")) {
        error_set(error, STATUS_INVALID, "cannot read %s: inputs are read from .npy and .png files", path);
        return NULL;
    }
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        error_set(error, STATUS_INVALID, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    Array *array = (has_extension(path, ".png") ? picture_read : npy_read)(stream, path, error);
    fclose(stream);
    return array;
}

static bool check_format(const char *path, Error *error) {
    return has_extension(path, ".npy") || has_extension(path, ".png") ||
           error_set(error, STATUS_INVALID, "cannot write %s: outputs are written as .npy or .png", path);
}

bool check_output_path(const char *path, Error *error) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy);
    if (!check_format(path, error)) return false;
    return strstr(folder, "{}") || access(folder, W_OK | X_OK) == 0 ||
           error_set(error, STATUS_FILE, "cannot write %s: %s", path, strerror(errno));
}

static bool save_one(const Array *array, const char *path, const Picture *picture, Error *error) {
    NewFile file;
    if (!file_create(&file, path, error)) return false;
    if (has_extension(path, ".png") ? picture_write(file.stream, array, picture, error)
                                    : npy_write(file.stream, array, error))
        return file_commit(&file, error);
    file_abandon(&file);
    return error_wrap(error, (Place){0}, "cannot write %s", path);
}

// One index of the first axis. It borrows the array's memory.
static Array *slice(const Array *array, int64_t index, Error *error) {
    Extent extent = {.rank = array->extent.rank - 1};
    memcpy(extent.sizes, array->extent.sizes + 1, (size_t)extent.rank * sizeof *extent.sizes);
    if (array->kind == TYPE_SCALAR) {
        char *data = (char *)array->storage->data + index * extent_count(&extent) * scalar_bytes(array->scalar);
        Array *leaf = array_over(storage_new(data, NULL, NULL, NULL), array->scalar, &extent, error);
        if (!leaf || !array->is_text) return leaf;
        leaf->is_text = true;
        if (array_name(leaf, NULL, array->names, array->name_count, error)) return leaf;
        array_release(leaf);
        return NULL;
    }
    Type head = array_head(array);
    Array *whole = array_new_like(&head, &extent, error);
    for (int i = 0; whole && i < array->count; i++) whole = array_fill(whole, i, slice(array->fields[i], index, error));
    return whole;
}

bool array_save(Array *array, const char *path, const Picture *picture, Error *error) {
    if (!check_format(path, error)) return false;
    Picture fitted = *picture; // frames share one scale
    if (has_extension(path, ".png") && array->kind == TYPE_SCALAR) picture_fit(&fitted, array);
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
