// .bin files: elements one after another, little-endian, with the fields of each packed in order.
#include "io/files.h"

#include <errno.h>
#include <inttypes.h>

typedef VEC(const Array *) LeafVec;

static void list_leaves(Arena *arena, const Array *array, LeafVec *leaves) {
    if (array->storage) PUSH(arena, *leaves, array);
    for (int i = 0; i < array->count; i++) list_leaves(arena, array->fields[i], leaves);
}

// One size may be left for the length of the file to give.
static Extent fit_extent(Arena *arena, Extent extent, int64_t element_bytes, int64_t length) {
    int open = -1;
    for (int axis = 0; axis < extent.rank; axis++) {
        if (extent.sizes[axis] >= 0) continue;
        if (open >= 0 || length < 0)
            fail(arena, STATUS_INVALID, "its length cannot tell the size of axis %d; give that a value, as with --set",
                 axis);
        extent.sizes[open = axis] = 1;
    }
    int64_t count = extent_count(&extent);
    if (count < 0) fail(arena, STATUS_INVALID, "no array can have the shape %s", extent_text(&extent).text);
    if (open >= 0) extent.sizes[open] = count ? length / element_bytes / count : 0;
    if (length >= 0 && (length % element_bytes || length / element_bytes != extent_count(&extent)))
        fail(arena, STATUS_INVALID,
             "it has %" PRId64 " bytes, which are not elements of %" PRId64 " bytes in the shape %s", length,
             element_bytes, extent_text(&extent).text);
    return extent;
}

static void read_exactly(Arena *arena, FILE *stream, char *to, size_t bytes) {
    if (fread_unlocked(to, 1, bytes, stream) != bytes)
        fail(arena, STATUS_INVALID, "%s", ferror(stream) ? strerror(errno) : "it is cut short");
}

Array *raw_read(Arena *arena, FILE *stream, int64_t length, const Declared *declared) {
    if (!declared->type || !declared->has_shape || !declared->type->leaves)
        fail(arena, STATUS_INVALID, "a .bin file holds only numbers, so its input needs a declared type and shape");
    int64_t element_bytes = 0;
    for (int i = 0; i < declared->type->leaves; i++) element_bytes += scalar_bytes(type_leaf(declared->type, i));
    Extent extent = fit_extent(arena, declared->extent, MAX(element_bytes, 1), length);
    Array *array = array_held(arena, array_new_of(declared->type, &extent, arena->error));
    LeafVec leaves = {0};
    list_leaves(arena, array, &leaves);
    size_t count = (size_t)array_count(array);
    size_t run = leaves.count == 1 ? count : 1;
    for (size_t first = 0; first < count; first += run)
        EACH (leaf, leaves) {
            size_t bytes = (size_t)scalar_bytes((*leaf)->scalar);
            read_exactly(arena, stream, (char *)(*leaf)->storage->data + first * bytes, run * bytes);
        }
    return array;
}

void raw_write(Arena *arena, FILE *stream, const Array *array) {
    LeafVec leaves = {0};
    list_leaves(arena, array, &leaves);
    size_t count = leaves.count ? (size_t)array_count(array) : 0;
    size_t run = leaves.count == 1 ? count : 1;
    for (size_t first = 0; first < count; first += run)
        EACH (leaf, leaves) {
            size_t bytes = (size_t)scalar_bytes((*leaf)->scalar);
            fwrite_unlocked((const char *)(*leaf)->storage->data + first * bytes, bytes, run, stream);
        }
}
