#include "io/absent.h"

// The unions around a part of an array, the innermost first, and the member of each that the part lies in.
typedef struct Membership {
    const Array *whole;
    int member;
    const struct Membership *outer;
} Membership;

static bool is_present(const Membership *membership, int64_t position) {
    for (; membership; membership = membership->outer)
        if (array_member(membership->whole, position) != membership->member) return false;
    return true;
}

static Array *clean_leaf(Arena *arena, const Array *leaf, const Membership *membership) {
    Array *copy = array_held(arena, array_new(leaf->scalar, &leaf->extent, arena->error));
    array_clear(copy);
    size_t bytes = (size_t)scalar_bytes(leaf->scalar);
    const char *from = leaf->storage->data;
    char *to = copy->storage->data;
    for (int64_t i = 0, count = array_count(leaf); i < count; i++)
        if (is_present(membership, i)) memcpy(to + (size_t)i * bytes, from + (size_t)i * bytes, bytes);
    return copy;
}

static bool has_union(const Array *array) {
    for (int i = 0; i < array->count; i++)
        if (has_union(array->fields[i])) return true;
    return array->kind == TYPE_UNION;
}

static Array *clean(Arena *arena, Array *array, const Membership *membership) {
    if (array->is_text || (!membership && !has_union(array))) return array;
    if (array->kind == TYPE_SCALAR) return clean_leaf(arena, array, membership);
    Type head = array_head(array);
    Array *whole = array_held(arena, array_new_like(&head, &array->extent, arena->error));
    for (int i = 0; i < array->count; i++) {
        bool is_member = array->kind == TYPE_UNION && i > 0; // the tags come first
        Membership inner = {array, i - 1, membership};
        whole->fields[i] = array_retain(clean(arena, array->fields[i], is_member ? &inner : membership));
    }
    return whole;
}

Array *array_without_absent(Arena *arena, Array *array) {
    return clean(arena, array, NULL);
}
