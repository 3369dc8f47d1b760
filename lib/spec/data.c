// Inline data: nested lists of numbers, whose innermost lists may be tuples.
#include "spec/spec.h"

typedef struct {
    Arena *arena;
    const char *name;
    Array *array;
    int64_t position;
} Filler;

static Number read_number(Arena *arena, const Document *node, const char *name, Scalar *type) {
    Number value;
    if (node->kind != DOCUMENT_SCALAR)
        fail_at(arena, node->phrase.place,
                "the data of '%s' is ragged, or not of its declared type: a number is needed here", name);
    if (!number_parse(node->phrase.text, type, &value))
        fail_at(arena, node->phrase.place, "'%s' in the data of '%s' is not a number", node->phrase.text, name);
    return value;
}

static int nesting(const Document *node) {
    int depth = 0;
    for (; node && node->kind == DOCUMENT_LIST; node = node->items.count ? node->items.items[0] : NULL) depth++;
    return depth;
}

static const Document *descend(const Document *node, int levels) {
    for (; node && levels > 0; levels--) node = node->items.count ? node->items.items[0] : NULL;
    return node;
}

// --- Types that are not declared

typedef struct {
    bool bools, integers, huge, floats;
} Seen;

static void survey(Arena *arena, const Document *node, const char *name, Seen *seen) {
    if (node->kind == DOCUMENT_LIST) {
        EACH (item, node->items) survey(arena, *item, name, seen);
        return;
    }
    Scalar type;
    read_number(arena, node, name, &type);
    *(type == BOOL ? &seen->bools : type == I64 ? &seen->integers : type == U64 ? &seen->huge : &seen->floats) = true;
}

// Lists below the declared rank are tuples, all of one scalar type.
static const Type *tuples_like(Arena *arena, const Document *element, Scalar scalar) {
    if (!element || !element->items.count) return type_scalar(scalar);
    VEC(const Type *) fields = {0};
    EACH (item, element->items) PUSH(arena, fields, tuples_like(arena, *item, scalar));
    return type_tuple(arena, fields.items, fields.count);
}

static const Type *infer_type(Arena *arena, const Document *data, int rank, const char *name) {
    Seen seen = {0};
    survey(arena, data, name, &seen);
    const Type *type = tuples_like(arena, descend(data, rank),
                                   seen.floats                    ? F64
                                   : seen.huge                    ? U64
                                   : seen.bools && !seen.integers ? BOOL
                                                                  : I64);
    if (type->leaves > MAX_LEAVES || type_depth(type) > MAX_TYPE_DEPTH)
        fail_at(arena, data->phrase.place, "the tuples in the data of '%s' are too large", name);
    return type;
}

// --- Filling

static void fill_element(Filler *f, Array *array, const Document *node) {
    if (array->count) {
        if (node->kind != DOCUMENT_LIST || node->items.count != array->count)
            fail_at(f->arena, node->phrase.place, "each element of '%s' needs a list of %d fields here", f->name,
                    array->count);
        for (int i = 0; i < array->count; i++) fill_element(f, array->fields[i], node->items.items[i]);
        return;
    }
    Scalar type;
    Number value = read_number(f->arena, node, f->name, &type), converted;
    if (!number_convert(array->scalar, type, value, &converted))
        fail_at(f->arena, node->phrase.place, "%s in the data of '%s' does not fit %s", node->phrase.text, f->name,
                scalar_name(array->scalar));
    array_set(array, f->position, converted);
}

static void fill(Filler *f, const Document *node, int axis) {
    const Extent *extent = &f->array->extent;
    if (axis == extent->rank) {
        fill_element(f, f->array, node);
        f->position++;
        return;
    }
    if (node->kind != DOCUMENT_LIST || node->items.count != extent->sizes[axis])
        fail_at(f->arena, node->phrase.place,
                "the data of '%s' is ragged: this should be a list of %lld, like the first", f->name,
                (long long)extent->sizes[axis]);
    EACH (item, node->items) fill(f, *item, axis + 1);
}

static int rank_of(const Document *data, const Type *type, int declared) {
    int depth = nesting(data);
    bool empty = !descend(data, depth);
    if (!type) return declared >= 0 && (declared < depth || empty) ? declared : depth;
    for (const Type *first = type; first->count && !empty; first = first->fields[0]) depth--;
    return empty ? MAX(depth, declared) : MAX(depth, 0);
}

// An empty list cannot show the sizes inside it, so those are as declared.
static int64_t size_of(const Document *data, const Term *shape, int axis) {
    const Document *list = descend(data, axis);
    if (list) return list->items.count;
    const char *declared = axis < term_count(shape) ? term_item(shape, axis)->phrase.text : NULL;
    Scalar type;
    Number size;
    return declared && number_parse(declared, &type, &size) && type == I64 ? MAX(size.i, 0) : 0;
}

Array *inline_data(Arena *arena, const Document *data, const Type *type, const Term *shape, const char *name) {
    Extent extent = {.rank = rank_of(data, type, term_given(shape) ? term_count(shape) : -1)};
    if (extent.rank > MAX_RANK)
        fail_at(arena, data->phrase.place, "the data of '%s' has rank %d, but the limit is %d", name, extent.rank,
                MAX_RANK);
    for (int axis = 0; axis < extent.rank; axis++) extent.sizes[axis] = size_of(data, shape, axis);
    if (extent_count(&extent) < 0 || extent_count(&extent) > data->size)
        fail_at(arena, data->phrase.place, "the data of '%s' is ragged: its lists differ in length", name);

    Array *array = array_new_of(type ? type : infer_type(arena, data, extent.rank, name), &extent, arena->error);
    if (!array) arena_unwind(arena);
    array_hold(arena, array);
    for (int i = 0; !type && i < array_leaf_count(array); i++)
        array_leaf(array, i)->weak = array_leaf(array, i)->scalar == F64;
    fill(&(Filler){arena, name, array, 0}, data, 0);
    return array;
}
