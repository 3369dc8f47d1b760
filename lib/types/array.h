// Arrays as they exist at run time: immutable, shared by counting references, one piece of storage per leaf.
#pragma once

#include "types/shape.h"
#include "types/type.h"

#include <stdatomic.h>

// A field of a file whose type we lack is a record without fields, whose name starts so, as no real one can.
#define FOREIGN_TYPE "the "

// In a file, a union inside an absent member of another has the empty name.
enum { MAX_CLASSES = MAX_MEMBERS + 1 };

typedef struct Storage {
    atomic_int references;
    void *data;
    struct Device *device; // NULL for host memory
    void (*release)(void *owner);
    void *owner;
    bool borrowed, read_only; // from the host program
    atomic_bool exported;     // as a tensor, through which the host program may write
} Storage;

// Null arguments are passed over. Without memory, storage_new releases the owner and returns NULL.
Storage *storage_new(void *data, struct Device *device, void (*release)(void *), void *owner);
Storage *storage_retain(Storage *storage);
void storage_release(Storage *storage);
// The same memory from an offset on. NULL without memory.
Storage *storage_view(Storage *storage, size_t offset);
// The storage that a view, or a view of a view, looks into; otherwise the storage itself.
Storage *storage_origin(Storage *storage);

// Scalars in `storage`, or else arrays of the same extent for the fields of a type of that kind.
typedef struct ikra_array {
    atomic_int references;
    Extent extent;
    TypeKind kind;
    Scalar scalar;
    Storage *storage;
    bool weak;       // floats read from text, which become a program's default float
    bool is_text;    // a column of class names in a file, whose elements pick among `names`
    bool is_strided; // see strides.h
    int64_t strides[MAX_RANK];
    const char *name;   // of a record
    const char **names; // of a record's fields, and of those of a tuple from a file
    int name_count, count;
    struct ikra_array *fields[];
} Array;

// Each of these gives a reference that the caller releases, or NULL and an error.
// An uninitialised array in host memory.
Array *array_new(Scalar scalar, const Extent *extent, Error *error);
// A complex number becomes one leaf.
Array *array_new_of(const Type *type, const Extent *extent, Error *error);

// Takes over the caller's reference to `storage`, also when it fails.
Array *array_over(Storage *storage, Scalar scalar, const Extent *extent, Error *error);
// An array of a type that is no scalar, whose fields are still to be filled. It uses nothing of the fields' types.
Array *array_new_like(const Type *type, const Extent *extent, Error *error);
// Hands `field` to a new array and returns that; or, if `field` is NULL, releases the array and returns NULL.
Array *array_fill(Array *array, int index, Array *field);
// An array of the same fields, whose leaves are the references that `change` gives for its own.
Array *array_map_leaves(Array *array, Array *(*change)(Array *leaf, void *context, Error *error), void *context,
                        Error *error);
// One that has only the type and the extent of another, and no storage.
Array *array_outline(Array *array, Error *error);
// The same memory, from some element on and with another extent.
Array *array_view(const Array *array, int64_t first, const Extent *extent, Error *error);
// Gives a new array copies of its names.
bool array_name(Array *array, const char *name, const char *const *names, int count, Error *error);

Array *array_retain(Array *array);
void array_release(Array *array);
// Hands the caller's reference to the arena, which releases it when freed.
void array_hold(Arena *arena, Array *array);
// The same for the result of a call that stored its error in the arena. NULL unwinds.
Array *array_held(Arena *arena, Array *array);

int64_t array_count(const Array *array);
void array_clear(Array *array); // a new one, on the host
size_t array_bytes(const Array *leaf);
int array_leaf_count(const Array *array);
int array_depth(const Array *array);
Array *array_leaf(const Array *array, int leaf);
// NULL if it has no field of that name.
Array *array_field(const Array *array, const char *name);
// The number of the member that an element of a union holds. A tag that is too large stands for the last.
int array_member(const Array *array, int64_t position);
// An array's type, without those of its fields.
Type array_head(const Array *array);
bool array_has_type(const Array *array, const Type *type);
const Type *array_type(Arena *arena, const Array *array);
// In a complex array these count the parts, so that element k has 2k and 2k + 1.
Number array_get(const Array *leaf, int64_t position);
void array_set(Array *leaf, int64_t position, Number value);
