#include "io/unpacking.h"

static const Type *add_leaf(Unpacker *u, PackedLeaf leaf, Scalar scalar, int bytes) {
    if (u->leaves.count == MAX_LEAVES) fail(u->arena, STATUS_INVALID, "its records have too many fields");
    leaf.offset = u->element_bytes;
    PUSH(u->arena, u->leaves, leaf);
    u->element_bytes += (size_t)bytes;
    return type_scalar(scalar);
}

const Type *unpacker_add_number(Unpacker *u, Scalar scalar, bool big_endian) {
    return add_leaf(u, (PackedLeaf){.big_endian = big_endian}, scalar, scalar_bytes(scalar));
}

const Type *unpacker_add_class(Unpacker *u, int letters, int letter_bytes, bool big_endian) {
    PackedLeaf leaf = {.big_endian = big_endian, .letters = letters, .letter_bytes = letter_bytes};
    return add_leaf(u, leaf, U8, letters * letter_bytes);
}

const Type *foreign_type(Arena *arena, const char *description) {
    return type_record(arena, arena_format(arena, FOREIGN_TYPE "%s", description), NULL, NULL, 0);
}

static int64_t row_major_position(const Extent *extent, int64_t column_major) {
    int64_t position = 0;
    for (int axis = 0; axis < extent->rank; axis++) {
        position = position * extent->sizes[axis] + column_major % extent->sizes[axis];
        column_major /= extent->sizes[axis];
    }
    return position;
}

// No class has letters outside ASCII, so any other is as good as a question mark.
static char letter_at(const PackedLeaf *leaf, const char *bytes) {
    uint32_t letter = 0;
    for (int byte = 0; byte < leaf->letter_bytes; byte++)
        letter = letter << 8 | (uint8_t)bytes[leaf->big_endian ? byte : leaf->letter_bytes - 1 - byte];
    bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    return (char)(!letter || is_plain ? letter : '?');
}

// The number of a class name among those that its field has shown.
static int take_class(Unpacker *u, PackedLeaf *leaf, const char *cell) {
    char name[MAX_CLASS_LETTERS + 1];
    for (int i = 0; i < leaf->letters; i++, cell += leaf->letter_bytes) name[i] = letter_at(leaf, cell);
    name[leaf->letters] = '\0';
    for (int i = 0; i < leaf->classes.count; i++)
        if (same_text(leaf->classes.items[i], name)) return i;
    if (leaf->classes.count == MAX_CLASSES) fail(u->arena, STATUS_INVALID, "it has more than %d classes", MAX_MEMBERS);
    PUSH(u->arena, leaf->classes, arena_string(u->arena, name));
    return leaf->classes.count - 1;
}

static void unpack_leaf(Unpacker *u, PackedLeaf *leaf, Array *array, const char *elements, int64_t first,
                        int64_t count) {
    int bytes = scalar_bytes(array->scalar);
    int reversal = leaf->big_endian ? scalar_bytes(scalar_part(array->scalar)) - 1 : 0; // of the bytes of each part
    const char *cell = elements + leaf->offset;
    for (int64_t in_file = first; in_file < first + count; in_file++, cell += u->element_bytes) {
        int64_t position = u->fortran ? row_major_position(&array->extent, in_file) : in_file;
        char *to = (char *)array->storage->data + position * bytes;
        if (leaf->letters)
            *to = (char)take_class(u, leaf, cell);
        else
            for (int byte = 0; byte < bytes; byte++) to[byte ^ reversal] = cell[byte];
    }
}

void unpack(Unpacker *u, Array *array, const char *elements, int64_t first, int64_t count) {
    for (int i = 0; i < u->leaves.count; i++)
        unpack_leaf(u, &u->leaves.items[i], array_leaf(array, i), elements, first, count);
}

void unpacker_finish(Unpacker *u, Array *array) {
    for (int i = 0; i < u->leaves.count; i++) {
        const PackedLeaf *leaf = &u->leaves.items[i];
        if (!leaf->letters) continue;
        Array *tags = array_leaf(array, i);
        tags->is_text = true;
        if (!array_name(tags, NULL, leaf->classes.items, leaf->classes.count, u->arena->error)) arena_unwind(u->arena);
    }
}
