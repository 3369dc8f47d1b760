#include "types/strides.h"

#include "support/basics.h"

#include <inttypes.h>

bool strides_are_dense(Scalar scalar, const Extent *extent, const int64_t *strides) {
    if (!strides || !extent_count(extent)) return true;
    int64_t dense = scalar_bytes(scalar);
    for (int axis = extent->rank - 1; axis >= 0; axis--) {
        if (extent->sizes[axis] > 1 && strides[axis] != dense) return false;
        dense *= extent->sizes[axis];
    }
    return true;
}

bool strides_reach(Scalar scalar, const Extent *extent, const int64_t *strides, ByteRange *range) {
    if (strides_are_dense(scalar, extent, strides)) {
        *range = (ByteRange){0, extent_count(extent) * scalar_bytes(scalar)};
        return true;
    }
    *range = (ByteRange){0, scalar_bytes(scalar)};
    for (int axis = 0; axis < extent->rank; axis++) {
        int64_t *end = strides[axis] < 0 ? &range->start : &range->end;
        int64_t distance;
        if (__builtin_mul_overflow(strides[axis], extent->sizes[axis] - 1, &distance)) return false;
        if (__builtin_add_overflow(*end, distance, end)) return false;
    }
    int64_t length;
    return !__builtin_sub_overflow(range->end, range->start, &length);
}

bool strides_are_whole(Scalar scalar, const Extent *extent, const int64_t *strides) {
    for (int axis = 0; axis < extent->rank; axis++)
        if (extent->sizes[axis] > 1 && strides[axis] % scalar_bytes(scalar)) return false;
    return true;
}

bool array_is_strided(const Array *array) {
    for (int i = 0; i < array->count; i++)
        if (array_is_strided(array->fields[i])) return true;
    return array->is_strided;
}

ByteRange leaf_reach(const Array *leaf) {
    ByteRange range;
    strides_reach(leaf->scalar, &leaf->extent, leaf->is_strided ? leaf->strides : NULL, &range);
    return range;
}

Array *leaf_span(const Array *leaf, Scalar scalar, Error *error) {
    ByteRange range = leaf_reach(leaf);
    Extent extent = {.rank = 1, .sizes = {(range.end - range.start) / scalar_bytes(scalar)}};
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow a count of references
    return array_over(storage_view(leaf->storage, (size_t)range.start), scalar, &extent, error);
}

// --- Gathering

// Elements of `bytes` each, in the rows and columns of the last two axes.
typedef struct {
    int64_t rows, columns;
    int64_t row_stride, column_stride;
    int bytes;
} Sheet;

static inline void copy_cells(char *to, const char *from, int64_t count, int64_t stride, size_t bytes) {
    for (int64_t i = 0; i < count; i++) memcpy(to + (size_t)i * bytes, from + i * stride, bytes);
}

// With a constant size the copies are single moves.
static void gather_row(const Sheet *sheet, char *to, const char *from, int64_t count) {
    int64_t stride = sheet->column_stride;
    switch (stride == sheet->bytes ? 0 : sheet->bytes) {
    case 0: memcpy(to, from, (size_t)(count * stride)); break;
    case 1: copy_cells(to, from, count, stride, 1); break;
    case 2: copy_cells(to, from, count, stride, 2); break;
    case 4: copy_cells(to, from, count, stride, 4); break;
    case 8: copy_cells(to, from, count, stride, 8); break;
    default: copy_cells(to, from, count, stride, 16);
    }
}

// A transpose goes in bands of columns, whose lines stay in the cache from one row to the next.
static void gather_sheet(const Sheet *sheet, char *to, const char *from) {
    enum { BAND = 64 };
    bool is_transposed = imaxabs(sheet->row_stride) < imaxabs(sheet->column_stride);
    int64_t band = is_transposed ? BAND : sheet->columns;
    for (int64_t column = 0; column < sheet->columns; column += band) {
        int64_t count = MIN(band, sheet->columns - column);
        for (int64_t row = 0; row < sheet->rows; row++)
            gather_row(sheet, to + (row * sheet->columns + column) * sheet->bytes,
                       from + row * sheet->row_stride + column * sheet->column_stride, count);
    }
}

void leaf_gather(const Array *leaf, const char *first, char *to) {
    const int64_t *sizes = leaf->extent.sizes;
    int last = leaf->extent.rank - 1;
    Sheet sheet = {.rows = last ? sizes[last - 1] : 1,
                   .columns = sizes[last],
                   .row_stride = last ? leaf->strides[last - 1] : 0,
                   .column_stride = leaf->strides[last],
                   .bytes = scalar_bytes(leaf->scalar)};
    int64_t cells = sheet.rows * sheet.columns;
    for (int64_t number = 0, count = array_count(leaf) / cells; number < count; number++) {
        int64_t offset = 0;
        int64_t rest = number;
        for (int axis = last - 2; axis >= 0; axis--) {
            offset += rest % sizes[axis] * leaf->strides[axis];
            rest /= sizes[axis];
        }
        gather_sheet(&sheet, to + number * cells * sheet.bytes, first + offset);
    }
}

static Array *dense_leaf_on_host(Array *leaf, UNUSED void *context, Error *error) {
    if (!leaf->is_strided || leaf->storage->device) return array_retain(leaf);
    Array *dense = array_new(leaf->scalar, &leaf->extent, error);
    if (dense) leaf_gather(leaf, leaf->storage->data, dense->storage->data);
    return dense;
}

Array *array_dense_on_host(Array *array, Error *error) {
    return array_is_strided(array) ? array_map_leaves(array, dense_leaf_on_host, NULL, error) : array_retain(array);
}
