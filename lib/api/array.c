// Arrays of scalars: copying, borrowing, moving, and what can be asked of any array.
#include "api/api.h"

#include "exec/transfer.h"
#include "io/files.h"
#include "io/format.h"
#include "io/saving.h"
#include "types/strides.h"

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
    if (type < IKRA_BOOL || type > IKRA_C128)
        return error_set(error, STATUS_USAGE, "%d is not a scalar type", (int)type);
    return api_read_extent(rank, shape, data, extent, error);
}

ikra_status ikra_array_copy(ikra_type type, int rank, const int64_t *shape, const void *data, ikra_array **array,
                            ikra_error **error) {
    USE_STANDARD_FLOATS();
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

static bool check_device_memory(Device *device, const char *data, ByteRange reach, Error *error) {
    for (int end = 0; reach.end && end < 2; end++) {
        Residence residence;
        if (!device_locate(device, data + (end ? reach.end - 1 : reach.start), &residence, error)) return false;
        if (residence == MEMORY_OF_HOST || residence == MEMORY_OF_ANOTHER_DEVICE)
            return error_set(error, STATUS_USAGE, "the %s of the data is not in the memory of cuda:%d%s",
                             end ? "end" : "start", device->ordinal,
                             end ? "" : "; host memory is borrowed without a context");
    }
    return true;
}

static bool check_memory(const CallersMemory *memory, Error *error) {
    ByteRange reach;
    if (!strides_reach(memory->type, &memory->extent, memory->strides, &reach))
        return error_set(error, STATUS_USAGE, "the strides reach beyond any memory");
    if (!memory->device) return true;
    if (memory->strides && reach.end && !strides_are_whole(memory->type, &memory->extent, memory->strides))
        return error_set(error, STATUS_USAGE, "on a device, strides have to be multiples of an element's %d bytes",
                         scalar_bytes(memory->type));
    return check_device_memory(memory->device, memory->data, reach, error);
}

Array *api_borrow(const CallersMemory *memory, ikra_release release, void *owner, Error *error) {
    if (!check_memory(memory, error)) return NULL;
    Loan *loan = malloc(sizeof *loan);
    if (!loan) {
        error_no_memory(error);
        return NULL;
    }
    *loan = (Loan){.device = device_retain(memory->device), .owner = owner};
    Storage *storage = storage_new((void *)memory->data, memory->device, end_loan, loan);
    Array *array = array_over(storage, memory->type, &memory->extent, error);
    if (!array) return NULL;
    array->is_strided = !strides_are_dense(memory->type, &memory->extent, memory->strides);
    for (int axis = 0; array->is_strided && axis < memory->extent.rank; axis++)
        array->strides[axis] = memory->extent.sizes[axis] > 1 ? memory->strides[axis] : 0;
    array->storage->borrowed = true;
    loan->release = release;
    return array;
}

ikra_status ikra_array_borrow_strided(ikra_context *context, ikra_type type, int rank, const int64_t *shape,
                                      const int64_t *strides, const void *data, ikra_release release, void *owner,
                                      ikra_array **array, ikra_error **error) {
    USE_STANDARD_FLOATS();
    Error failure;
    CallersMemory memory = {.device = ikra_context_is_gpu(context) ? context->device : NULL,
                            .type = (Scalar)type,
                            .strides = strides,
                            .data = data};
    Array *made = NULL;
    if (!array)
        error_set(&failure, STATUS_USAGE, "borrowing memory needs array != NULL");
    else if (describe_memory(type, rank, shape, data, &memory.extent, &failure))
        made = api_borrow(&memory, release, owner, &failure);
    if (!made && release) release(owner);
    return give(made, array, &failure, error);
}

ikra_status ikra_array_borrow(ikra_context *context, ikra_type type, int rank, const int64_t *shape, const void *data,
                              ikra_release release, void *owner, ikra_array **array, ikra_error **error) {
    return ikra_array_borrow_strided(context, type, rank, shape, NULL, data, release, owner, array, error);
}

ikra_status ikra_array_to_device(ikra_array *array, ikra_context *context, ikra_array **moved, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(array != NULL && context != NULL && context->device != NULL && moved != NULL);
    Error failure;
    return give(array_to_device(array, context->device, &failure), moved, &failure, error);
}

ikra_status ikra_array_to_host(ikra_array *array, ikra_array **moved, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(array != NULL && moved != NULL);
    Error failure;
    return give(array_to_host(array, &failure), moved, &failure, error);
}

ikra_status ikra_array_read(const ikra_array *array, void *data, size_t bytes, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(array != NULL && (data != NULL || bytes == 0));
    if (array->kind != TYPE_SCALAR)
        return api_misuse(error, "an array of tuples, records or unions is read one field at a time, or into structs");
    if (bytes != array_bytes(array))
        return api_misuse(error, "the array takes %zu bytes, not %zu", array_bytes(array), bytes);
    Error failure;
    return api_result(array_read(array, data, &failure), &failure, error);
}

ikra_status ikra_array_load(const char *path, ikra_array **array, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(path != NULL && array != NULL);
    Error failure;
    return give(array_load(path, &(Declared){0}, &failure), array, &failure, error);
}

ikra_status api_check_save_options(const ikra_save_options *options, ikra_error **error) {
    if (!(options->low < options->high) && (options->low != 0 || options->high != 0))
        return api_misuse(error, "a picture's `low` has to be less than its `high`");
    if (options->colormap && name_find(COLORMAP_NAMES, options->colormap) < 0)
        return api_misuse(error, "unknown colormap '%s'%s", options->colormap,
                          name_hint(COLORMAP_NAMES, options->colormap).text);
    return IKRA_OK;
}

Picture api_picture(const ikra_save_options *options) {
    int colormap = options->colormap ? name_find(COLORMAP_NAMES, options->colormap) : -1;
    return (Picture){(Colormap)(COLORMAP_GRAY + colormap), {options->low, options->high}};
}

ikra_status ikra_array_save(ikra_array *array, const char *path, const ikra_save_options *options, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(array != NULL && path != NULL);
    READ_OPTIONS(ikra_save_options, given, options);
    ikra_status status = api_check_save_options(&given, error);
    if (status) return status;
    Picture picture = api_picture(&given);

    Error failure;
    Array *on_host = array_to_host(array, &failure);
    bool ok = on_host && array_save(on_host, path, &picture, &failure);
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
    USE_STANDARD_FLOATS();
    array_release(array);
}

ikra_type api_type(const Type *type) {
    static const ikra_type kinds[] = {
        [TYPE_RECORD] = IKRA_RECORD, [TYPE_TUPLE] = IKRA_TUPLE, [TYPE_NIL] = IKRA_NIL, [TYPE_UNION] = IKRA_UNION};
    return type->kind == TYPE_SCALAR ? (ikra_type)type->scalar : kinds[type->kind];
}

ikra_type ikra_array_type(const ikra_array *array) {
    return array ? api_type(&(Type){.kind = array->kind, .scalar = array->scalar}) : IKRA_TUPLE;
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
    return array && array->storage && !array->is_strided ? array->storage->data : NULL;
}

bool ikra_array_on_device(const ikra_array *array) {
    for (int i = 0; array && i < array->count; i++)
        if (ikra_array_on_device(array->fields[i])) return true;
    return array && array->storage && array->storage->device;
}
