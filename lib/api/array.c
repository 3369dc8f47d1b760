#include "api/api.h"

#include "compile/context.h"
#include "exec/transfer.h"
#include "io/files.h"
#include "io/format.h"
#include "support/file.h"

#include <stdlib.h>

static ikra_status give(Array *made, ikra_array **array, const Error *failure, ikra_error **error) {
    if (made) *array = made;
    return api_result(made != NULL, failure, error);
}

bool api_read_extent(int rank, const int64_t *shape, const void *data, Extent *extent, Error *error) {
    if (rank < 0 || rank > MAX_RANK || (rank && !shape))
        return error_set(error, STATUS_USAGE, "an array needs a rank from 0 to %d, and a shape", MAX_RANK);
    *extent = (Extent){.rank = rank};
    for (int axis = 0; axis < rank; axis++) extent->sizes[axis] = shape[axis];
    if (extent_count(extent) < 0)
        return error_set(error, STATUS_USAGE, "no array can have the shape %s", extent_text(extent).text);
    return data || !extent_count(extent) || error_set(error, STATUS_USAGE, "an array that is not empty needs data");
}

static bool describe_memory(ikra_type type, int rank, const int64_t *shape, const void *data, Extent *extent,
                            Error *error) {
    if (type < IKRA_BOOL || type > IKRA_BF16)
        return error_set(error, STATUS_USAGE, "%d is not a scalar type", (int)type);
    return api_read_extent(rank, shape, data, extent, error);
}

ikra_status ikra_array_copy(ikra_type type, int rank, const int64_t *shape, const void *data, ikra_array **array,
                            ikra_error **error) {
    REQUIRE(array != NULL);
    Error failure;
    Extent extent;
    Array *made =
        describe_memory(type, rank, shape, data, &extent, &failure) ? array_new((Scalar)type, &extent, &failure) : NULL;
    if (made && data) memcpy(made->storage->data, data, array_bytes(made));
    return give(made, array, &failure, error);
}

// Borrowed device memory keeps its device open, as the pool's does.
typedef struct {
    Device *device;
    ikra_release release;
    void *owner;
} Loan;

static void end_loan(void *argument) {
    Loan *loan = argument;
    if (loan->release) loan->release(loan->owner);
    device_release(loan->device);
    free(loan);
}

ikra_status ikra_array_borrow(ikra_context *context, ikra_type type, int rank, const int64_t *shape, const void *data,
                              ikra_release release, void *owner, ikra_array **array, ikra_error **error) {
    Error failure;
    Extent extent;
    if (!array) error_set(&failure, STATUS_USAGE, "%s needs array != NULL", __func__);
    bool ok = array && describe_memory(type, rank, shape, data, &extent, &failure);
    if (ok && (uintptr_t)data % (unsigned)scalar_bytes((Scalar)type))
        ok = error_set(&failure, STATUS_USAGE, "the data is not aligned for %s", scalar_name((Scalar)type));
    Loan *loan = ok ? malloc(sizeof *loan) : NULL;
    if (!loan) {
        if (ok) error_no_memory(&failure);
        if (release) release(owner);
        return api_failure(&failure, error);
    }
    *loan = (Loan){ikra_context_is_gpu(context) ? device_retain(context->device) : NULL, release, owner};
    return give(array_over(storage_new((void *)data, loan->device, end_loan, loan), (Scalar)type, &extent, &failure),
                array, &failure, error);
}

ikra_status ikra_array_to_device(ikra_array *array, ikra_context *context, ikra_array **moved, ikra_error **error) {
    REQUIRE(array != NULL && context != NULL && context->device != NULL && moved != NULL);
    Error failure;
    return give(array_to_device(array, context->device, &failure), moved, &failure, error);
}

ikra_status ikra_array_to_host(ikra_array *array, ikra_array **moved, ikra_error **error) {
    REQUIRE(array != NULL && moved != NULL);
    Error failure;
    return give(array_to_host(array, &failure), moved, &failure, error);
}

ikra_status ikra_array_read(const ikra_array *array, void *data, size_t bytes, ikra_error **error) {
    REQUIRE(array != NULL && (data != NULL || bytes == 0));
    if (array->kind != TYPE_SCALAR)
        return api_misuse(error, "an array of tuples, records or unions is read one field at a time, or into structs");
    if (bytes != array_bytes(array))
        return api_misuse(error, "the array takes %zu bytes, not %zu", array_bytes(array), bytes);
    Error failure;
    return api_result(array_read(array, data, &failure), &failure, error);
}

ikra_status ikra_array_load(const char *path, ikra_array **array, ikra_error **error) {
    REQUIRE(path != NULL && array != NULL);
    Error failure;
    return give(array_load(path, &failure), array, &failure, error);
}

ikra_status ikra_array_save(ikra_array *array, const char *path, const ikra_save_options *options, ikra_error **error) {
    REQUIRE(array != NULL && path != NULL);
    READ_OPTIONS(ikra_save_options, given, options);
    REQUIRE(given.low < given.high || (given.low == 0 && given.high == 0));
    int colormap = given.colormap ? name_find(COLORMAP_NAMES, given.colormap) : -1;
    if (given.colormap && colormap < 0)
        return api_misuse(error, "unknown colormap '%s'%s", given.colormap,
                          name_hint(COLORMAP_NAMES, given.colormap).text);
    Error failure;
    Array *on_host = array_to_host(array, &failure);
    bool ok =
        on_host &&
        array_save(on_host, path, &(Picture){(Colormap)(COLORMAP_GRAY + colormap), {given.low, given.high}}, &failure);
    array_release(on_host);
    return api_result(ok, &failure, error);
}

Array *api_on_host(Arena *arena, Array *array) {
    return array_held(arena, array_to_host(array, arena->error));
}

static void write_json(Text *text, void *array) {
    array_print_json(text, api_on_host(text->arena, array));
}

static void write_summary(Text *text, void *array) {
    array_print_summary(text, api_on_host(text->arena, array));
}

ikra_status ikra_array_describe(ikra_array *array, bool json, char **text, ikra_error **error) {
    REQUIRE(array != NULL && text != NULL);
    return api_describe(json ? write_json : write_summary, array, text, error);
}

void ikra_array_free(ikra_array *array) {
    array_release(array);
}

ikra_type ikra_array_type(const ikra_array *array) {
    static const ikra_type kinds[] = {
        [TYPE_RECORD] = IKRA_RECORD, [TYPE_TUPLE] = IKRA_TUPLE, [TYPE_NIL] = IKRA_NIL, [TYPE_UNION] = IKRA_UNION};
    return !array ? IKRA_TUPLE : array->kind == TYPE_SCALAR ? (ikra_type)array->scalar : kinds[array->kind];
}

int ikra_array_rank(const ikra_array *array) {
    return array ? array->extent.rank : 0;
}

const int64_t *ikra_array_shape(const ikra_array *array) {
    return array ? array->extent.sizes : NULL;
}

int64_t ikra_array_count(const ikra_array *array) {
    return array ? array_count(array) : 0;
}

const void *ikra_array_data(const ikra_array *array) {
    return array && array->storage ? array->storage->data : NULL;
}

bool ikra_array_on_device(const ikra_array *array) {
    for (int i = 0; array && i < array->count; i++)
        if (ikra_array_on_device(array->fields[i])) return true;
    return array && array->storage && array->storage->device;
}

void ikra_discard_unfinished_files(const char *path) {
    if (path) file_discard_unfinished(path);
}
