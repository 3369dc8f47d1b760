// Borrowed leaves whose elements do not lie row-major, one after another. Only binding, moving and reading meet them,
// and each makes a dense copy first.
#pragma once

#include "types/array.h"

// The bytes from a leaf's lowest element to the end of its highest, counted from its element 0.
typedef struct {
    int64_t start, end;
} ByteRange;

// Whether such strides, in bytes, say no more than the extent does.
bool strides_are_dense(Scalar scalar, const Extent *extent, const int64_t *strides);
// False if the range is beyond 64 bits. NULL stands for dense strides.
bool strides_reach(Scalar scalar, const Extent *extent, const int64_t *strides, ByteRange *range);
// Whether each is a whole number of elements.
bool strides_are_whole(Scalar scalar, const Extent *extent, const int64_t *strides);

bool array_is_strided(const Array *array); // in any leaf
ByteRange leaf_reach(const Array *leaf);
// All of that range, as a dense leaf of rank 1 whose elements are `scalar`.
Array *leaf_span(const Array *leaf, Scalar scalar, Error *error);
// Copies a strided leaf's elements in row-major order. `first` is where its element 0 lies in host memory.
void leaf_gather(const Array *leaf, const char *first, char *to);
// A reference to the array, with a dense copy in place of each strided leaf on the host.
Array *array_dense_on_host(Array *array, Error *error);
