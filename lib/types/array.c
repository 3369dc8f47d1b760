#include "types/array.h"

#include "support/basics.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

Storage *storage_new(void *data, struct Device *device, void (*release)(void *), void *owner) {
    Storage *storage = malloc(sizeof *storage);
    if (storage)
        *storage = (Storage){1, data, device, release, owner};
    else if (release)
        release(owner);
    return storage;
}

Storage *storage_retain(Storage *storage) {
    if (storage) storage->references++;
    return storage;
}

void storage_release(Storage *storage) {
    if (!storage || --storage->references) return;
    if (storage->release) storage->release(storage->owner);
    free(storage);
}

Array *array_new_tuple(int count, const Extent *extent, Error *error) {
    Array *array = calloc(1, sizeof *array + (size_t)count * sizeof(Array *));
    if (!array) {
        error_no_memory(error);
        return NULL;
    }
    array->references = 1;
    array->extent = *extent;
    array->count = count;
    return array;
}

Array *array_over(Storage *storage, Scalar scalar, const Extent *extent, Error *error) {
    Array *array = storage ? array_new_tuple(0, extent, error) : NULL;
    if (!array) {
        storage_release(storage);
        error_no_memory(error);
        return NULL;
    }
    array->scalar = scalar;
    array->storage = storage;
    return array;
}

Array *array_new(Scalar scalar, const Extent *extent, Error *error) {
    int64_t count = extent_count(extent);
    if (count < 0) {
        error_set(error, STATUS_INVALID, "no array can have the shape %s", extent_text(extent).text);
        return NULL;
    }
    size_t bytes = (size_t)count * (size_t)scalar_bytes(scalar);
    void *data = host_allocate(bytes);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow a count of references
    if (data) return array_over(storage_new(data, NULL, free, data), scalar, extent, error);
    error_set(error, STATUS_MEMORY, "out of host memory: an array of %s %s needs %s", scalar_name(scalar),
              extent_text(extent).text, format_bytes((double)bytes).text);
    return NULL;
}

static Array *abandon(Array *array) {
    array_release(array);
    return NULL;
}

Array *array_fill_tuple(Array *tuple, int index, Array *field) {
    tuple->fields[index] = field;
    return field ? tuple : abandon(tuple);
}

Array *array_new_of(const Type *type, const Extent *extent, Error *error) {
    if (type->kind == TYPE_SCALAR) return array_new(type->scalar, extent, error);
    Array *tuple = array_new_tuple(type->count, extent, error);
    for (int i = 0; tuple && i < type->count; i++)
        tuple = array_fill_tuple(tuple, i, array_new_of(type->fields[i], extent, error));
    return tuple;
}

static Array *convert_leaf(Array *leaf, Scalar scalar, Error *error) {
    if (leaf->scalar == scalar) return array_retain(leaf);
    if (leaf->storage->device) {
        error_set(error, STATUS_INVALID, "the array holds %s, not %s, and an array on a device is not converted",
                  scalar_name(leaf->scalar), scalar_name(scalar));
        return NULL;
    }
    Array *result = array_new(scalar, &leaf->extent, error);
    for (int64_t i = 0, count = array_count(leaf); result && i < count; i++) {
        Number value = array_get(leaf, i), converted;
        if (!number_convert(scalar, leaf->scalar, value, &converted)) {
            error_set(error, STATUS_INVALID, "%s (element %" PRId64 ") does not fit %s",
                      number_format(leaf->scalar, value).text, i, scalar_name(scalar));
            return abandon(result);
        }
        array_set(result, i, converted);
    }
    return result;
}

Array *array_convert(Array *array, const Type *type, Error *error) {
    if (array->count != type->count) {
        error_set(error, STATUS_INVALID, "the elements have %d tuple fields, but their type has %d", array->count,
                  type->count);
        return NULL;
    }
    if (type->kind == TYPE_SCALAR) return convert_leaf(array, type->scalar, error);
    Array *tuple = array_new_tuple(type->count, &array->extent, error);
    for (int i = 0; tuple && i < type->count; i++)
        tuple = array_fill_tuple(tuple, i, array_convert(array->fields[i], type->fields[i], error));
    return tuple;
}

Array *array_retain(Array *array) {
    if (array) array->references++;
    return array;
}

void array_release(Array *array) {
    if (!array || --array->references) return;
    for (int i = 0; i < array->count; i++) array_release(array->fields[i]);
    storage_release(array->storage);
    free(array);
}

static void release_held(void *array) {
    array_release(array);
}

void array_hold(Arena *arena, Array *array) {
    arena_defer(arena, release_held, array);
}

int64_t array_count(const Array *array) {
    return extent_count(&array->extent);
}

size_t array_bytes(const Array *leaf) {
    return (size_t)array_count(leaf) * (size_t)scalar_bytes(leaf->scalar);
}

int array_leaf_count(const Array *array) {
    int leaves = array->count == 0;
    for (int i = 0; i < array->count; i++) leaves += array_leaf_count(array->fields[i]);
    return leaves;
}

int array_depth(const Array *array) {
    int deepest = 0;
    for (int i = 0; i < array->count; i++) {
        int depth = 1 + array_depth(array->fields[i]);
        deepest = MAX(deepest, depth);
    }
    return deepest;
}

Array *array_leaf(const Array *array, int leaf) {
    if (!array->count) return (Array *)array;
    Array *const *field = array->fields;
    for (; leaf >= array_leaf_count(*field); field++) leaf -= array_leaf_count(*field);
    return array_leaf(*field, leaf);
}

const Type *array_type(Arena *arena, const Array *array, Scalar weak_float) {
    if (!array->count) return type_scalar(array->weak ? weak_float : array->scalar);
    const Type **fields = NEW_ARRAY(arena, const Type *, array->count);
    for (int i = 0; i < array->count; i++) fields[i] = array_type(arena, array->fields[i], weak_float);
    return type_tuple(arena, fields, array->count);
}

Number array_get(const Array *leaf, int64_t position) {
    return number_load(leaf->scalar, (const char *)leaf->storage->data + position * scalar_bytes(leaf->scalar));
}

void array_set(Array *leaf, int64_t position, Number value) {
    number_store(leaf->scalar, value, (char *)leaf->storage->data + position * scalar_bytes(leaf->scalar));
}
