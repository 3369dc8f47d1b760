// Arrays as they exist at run time: immutable, shared by counting references, one piece of storage per leaf.
#pragma once

#include "types/shape.h"
#include "types/type.h"

#include <stdatomic.h>

typedef struct Storage {
    atomic_int references;
    void *data;
    struct Device *device; // NULL for host memory
    void (*release)(void *owner);
    void *owner;
} Storage;

// Null arguments are passed over. Without memory, storage_new releases the owner and returns NULL.
Storage *storage_new(void *data, struct Device *device, void (*release)(void *), void *owner);
Storage *storage_retain(Storage *storage);
void storage_release(Storage *storage);

// Either scalars in `storage`, or a tuple of `count` arrays of the same extent.
typedef struct ikra_array {
    atomic_int references;
    Extent extent;
    Scalar scalar;
    Storage *storage;
    bool weak; // floats read from text, which become a program's default float
    int count;
    struct ikra_array *fields[];
} Array;

// Each of these gives a reference that the caller releases, or NULL and an error.
// An uninitialised array in host memory.
Array *array_new(Scalar scalar, const Extent *extent, Error *error);
Array *array_new_of(const Type *type, const Extent *extent, Error *error);
// Takes over the caller's reference to `storage`, also when it fails.
Array *array_over(Storage *storage, Scalar scalar, const Extent *extent, Error *error);
// A tuple whose fields are still to be filled.
Array *array_new_tuple(int count, const Extent *extent, Error *error);
// Hands `field` to a new tuple and returns that; or, if `field` is NULL, releases the tuple and returns NULL.
Array *array_fill_tuple(Array *tuple, int index, Array *field);
// A host array with its elements converted as data is; the array itself if it has the type already.
Array *array_convert(Array *array, const Type *type, Error *error);

Array *array_retain(Array *array);
void array_release(Array *array);
// Hands the caller's reference to the arena, which releases it when freed.
void array_hold(Arena *arena, Array *array);

int64_t array_count(const Array *array);
size_t array_bytes(const Array *leaf);
int array_leaf_count(const Array *array);
int array_depth(const Array *array);
Array *array_leaf(const Array *array, int leaf);
const Type *array_type(Arena *arena, const Array *array, Scalar weak_float);
Number array_get(const Array *leaf, int64_t position);
void array_set(Array *leaf, int64_t position, Number value);
