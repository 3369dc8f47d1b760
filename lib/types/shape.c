#include "types/shape.h"

#include <inttypes.h>
#include <stdio.h>

bool shape_equal(const Shape *a, const Shape *b) {
    for (int axis = 0; axis < a->rank; axis++)
        if (!dim_equal(a->dims[axis], b->dims[axis])) return false;
    return a->rank == b->rank;
}

Shape shape_without_ones(const Shape *shape) {
    Shape rest = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (!dim_stretches(shape->dims[axis])) rest.dims[rest.rank++] = shape->dims[axis];
    return rest;
}

Shape shape_slice(const Shape *shape, int first, int end) {
    Shape slice = {0};
    for (int axis = first; axis < end; axis++) slice.dims[slice.rank++] = shape->dims[axis];
    return slice;
}

Extent shape_extent(const Shape *shape, const Number *symbols) {
    Extent extent = {.rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++) extent.sizes[axis] = dim_value(shape->dims[axis], symbols);
    return extent;
}

int64_t shape_count(const Shape *shape, int first, int end, const Number *symbols) {
    int64_t count = 1;
    for (int axis = first; axis < end; axis++) count *= dim_value(shape->dims[axis], symbols);
    return count;
}

bool extent_equal(const Extent *a, const Extent *b) {
    for (int axis = 0; axis < a->rank; axis++)
        if (a->sizes[axis] != b->sizes[axis]) return false;
    return a->rank == b->rank;
}

int64_t extent_count(const Extent *extent) {
    int64_t count = 1;
    bool empty = false;
    for (int axis = 0; axis < extent->rank; axis++) {
        int64_t size = extent->sizes[axis];
        if (size == 0)
            empty = true;
        else if (size < 0 || __builtin_mul_overflow(count, size, &count) || count > MAX_ELEMENTS)
            return -1;
    }
    return empty ? 0 : count;
}

ExtentText extent_text(const Extent *extent) {
    ExtentText result = {"["};
    size_t length = 1;
    for (int axis = 0; axis < extent->rank; axis++)
        length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%" PRId64, axis ? ", " : "",
                                   extent->sizes[axis]);
    result.text[length] = ']';
    return result;
}
