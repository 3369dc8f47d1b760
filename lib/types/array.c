#include "types/array.h"

#include "support/basics.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

Storage *storage_new(void *data, struct Device *device, void (*release)(void *), void *owner) {
    Storage *storage = malloc(sizeof *storage);
    if (storage)
        *storage = (Storage){1, data, device, release, .owner = owner};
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

static void release_viewed(void *storage) {
    storage_release(storage);
}

Storage *storage_view(Storage *storage, size_t offset) {
    return storage_new((void *)((uintptr_t)storage->data + offset), storage->device, release_viewed,
                       storage_retain(storage));
}

Storage *storage_origin(Storage *storage) {
    while (storage->release == release_viewed) storage = storage->owner;
    return storage;
}

bool array_name(Array *array, const char *name, const char *const *names, int count, Error *error) {
    size_t bytes = (size_t)count * sizeof *names + (name ? strlen(name) : 0) + 1;
    for (int i = 0; i < count; i++) bytes += strlen(names[i]) + 1;
    array->names = malloc(bytes);
    if (!array->names) return error_no_memory(error);
    char *text = (char *)(array->names + count);
    for (int i = 0; i < count; i++) {
        array->names[i] = text;
        text = stpcpy(text, names[i]) + 1;
    }
    if (name) array->name = memcpy(text, name, strlen(name) + 1);
    array->name_count = count;
    return true;
}

Array *array_new_like(const Type *type, const Extent *extent, Error *error) {
    Array *array = calloc(1, sizeof *array + (size_t)type->count * sizeof(Array *));
    if (!array) {
        error_no_memory(error);
        return NULL;
    }
    *array =
        (Array){.references = 1, .extent = *extent, .kind = type->kind, .scalar = type->scalar, .count = type->count};
    if ((!type->name && !type->names) ||
        array_name(array, type->name, type->names, type->names ? type->count : 0, error))
        return array;
    free(array);
    return NULL;
}

Array *array_over(Storage *storage, Scalar scalar, const Extent *extent, Error *error) {
    Array *array = storage ? array_new_like(type_scalar(scalar), extent, error) : NULL;
    if (!array) {
        storage_release(storage);
        error_no_memory(error);
        return NULL;
    }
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
    if (data) return array_over(storage_new(data, NULL, host_release, data), scalar, extent, error);
    error_set(error, STATUS_MEMORY, "out of host memory: an array of %s %s needs %s", scalar_name(scalar),
              extent_text(extent).text, format_bytes((double)bytes).text);
    return NULL;
}

Array *array_fill(Array *array, int index, Array *field) {
    array->fields[index] = field;
    if (!field) array_release(array);
    return field ? array : NULL;
}

Array *array_new_of(const Type *type, const Extent *extent, Error *error) {
    if (kind_is_number(type->kind)) return array_new(type_paired_scalar(type), extent, error);
    Array *array = array_new_like(type, extent, error);
    for (int i = 0; array && i < type->count; i++)
        array = array_fill(array, i, array_new_of(type->fields[i], extent, error));
    return array;
}

Array *array_map_leaves(Array *array, Array *(*change)(Array *leaf, void *context, Error *error), void *context,
                        Error *error) {
    if (array->kind == TYPE_SCALAR) return change(array, context, error);
    Type head = array_head(array);
    Array *whole = array_new_like(&head, &array->extent, error);
    for (int i = 0; whole && i < array->count; i++)
        whole = array_fill(whole, i, array_map_leaves(array->fields[i], change, context, error));
    return whole;
}

// Takes over the reference to a new leaf, and gives it back, with any class names that the original has.
static Array *with_names_of(const Array *original, Array *leaf, Error *error) {
    if (!leaf || !original->is_text) return leaf;
    leaf->is_text = true;
    if (array_name(leaf, NULL, original->names, original->name_count, error)) return leaf;
    array_release(leaf);
    return NULL;
}

static Array *outline_leaf(Array *leaf, UNUSED void *context, Error *error) {
    return with_names_of(leaf, array_new_like(type_scalar(leaf->scalar), &leaf->extent, error), error);
}

Array *array_outline(Array *array, Error *error) {
    return array_map_leaves(array, outline_leaf, NULL, error);
}

Array *array_view(const Array *array, int64_t first, const Extent *extent, Error *error) {
    if (array->kind == TYPE_SCALAR) {
        size_t offset = (size_t)first * (size_t)scalar_bytes(array->scalar);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow a count of references
        Array *leaf = array_over(storage_view(array->storage, offset), array->scalar, extent, error);
        return with_names_of(array, leaf, error);
    }
    Type head = array_head(array);
    Array *whole = array_new_like(&head, extent, error);
    for (int i = 0; whole && i < array->count; i++)
        whole = array_fill(whole, i, array_view(array->fields[i], first, extent, error));
    return whole;
}

Array *array_retain(Array *array) {
    if (array) array->references++;
    return array;
}

void array_release(Array *array) {
    if (!array || --array->references) return;
    for (int i = 0; i < array->count; i++) array_release(array->fields[i]);
    storage_release(array->storage);
    free(array->names);
    free(array);
}

static void release_held(void *array) {
    array_release(array);
}

void array_hold(Arena *arena, Array *array) {
    arena_defer(arena, release_held, array);
}

Array *array_held(Arena *arena, Array *array) {
    if (!array) arena_unwind(arena);
    array_hold(arena, array);
    return array;
}

int64_t array_count(const Array *array) {
    return extent_count(&array->extent);
}

void array_clear(Array *array) {
    if (array->storage) memset(array->storage->data, 0, array_bytes(array));
    for (int i = 0; i < array->count; i++) array_clear(array->fields[i]);
}

size_t array_bytes(const Array *leaf) {
    return (size_t)array_count(leaf) * (size_t)scalar_bytes(leaf->scalar);
}

int array_leaf_count(const Array *array) {
    int leaves = array->kind == TYPE_SCALAR;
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
    if (array->kind == TYPE_SCALAR) return (Array *)array;
    Array *const *field = array->fields;
    for (; leaf >= array_leaf_count(*field); field++) leaf -= array_leaf_count(*field);
    return array_leaf(*field, leaf);
}

Array *array_field(const Array *array, const char *name) {
    for (int i = 0; i < MIN(array->name_count, array->count); i++)
        if (same_text(array->names[i], name)) return array->fields[i];
    return NULL;
}

int array_member(const Array *array, int64_t position) {
    int64_t tag = array_get(array->fields[0], position).i;
    return (int)MIN(tag, array->count - 2);
}

Type array_head(const Array *array) {
    return (Type){.kind = array->kind,
                  .scalar = array->scalar,
                  .count = array->count,
                  .name = array->name,
                  .names = array->count ? array->names : NULL};
}

bool array_has_type(const Array *array, const Type *type) {
    if (array->kind != type->kind || array->scalar != type->scalar || array->count != type->count || array->is_text)
        return false;
    if (type->kind == TYPE_RECORD && !same_text(array->name, type->name)) return false;
    for (int i = 0; i < type->count; i++)
        if (!array_has_type(array->fields[i], type->fields[i]) ||
            (type->names && !same_text(array->names[i], type->names[i])))
            return false;
    return true;
}

const Type *array_type(Arena *arena, const Array *array) {
    Type *type = NEW(arena, Type);
    *type = array_head(array);
    type->leaves = array_leaf_count(array);
    const Type **fields = NEW_ARRAY(arena, const Type *, array->count);
    for (int i = 0; i < array->count; i++) fields[i] = array_type(arena, array->fields[i]);
    type->fields = fields;
    return type;
}

Number array_get(const Array *leaf, int64_t position) {
    Scalar part = scalar_part(leaf->scalar);
    return number_load(part, (const char *)leaf->storage->data + position * scalar_bytes(part));
}

void array_set(Array *leaf, int64_t position, Number value) {
    Scalar part = scalar_part(leaf->scalar);
    number_store(part, value, (char *)leaf->storage->data + position * scalar_bytes(part));
}
