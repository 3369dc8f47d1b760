// Shapes as the compiler sees them, with sizes that may be unknown, and extents, where every size is a number.
#pragma once

#include "types/scalar.h"

enum { MAX_RANK = 8, NO_SYMBOL = -1 };

// Keeps byte counts, and positions a few tiles past the end, far from overflow.
#define MAX_ELEMENTS (INT64_C(1) << 56)

// The size of one axis: a constant, or a symbol whose value the host knows at run time.
typedef struct {
    int symbol;
    int64_t constant;
} Dim;

typedef struct {
    int rank;
    Dim dims[MAX_RANK];
} Shape;

typedef struct {
    int rank;
    int64_t sizes[MAX_RANK];
} Extent;

typedef struct {
    char text[24 * MAX_RANK];
} ExtentText;

static inline Dim dim_constant(int64_t size) {
    return (Dim){NO_SYMBOL, size};
}

static inline Dim dim_symbol(int symbol) {
    return (Dim){symbol, 0};
}

static inline bool dim_equal(Dim a, Dim b) {
    return a.symbol == b.symbol && a.constant == b.constant;
}

// Only a constant 1 broadcasts.
static inline bool dim_stretches(Dim dim) {
    return dim_equal(dim, dim_constant(1));
}

bool shape_equal(const Shape *a, const Shape *b);
Shape shape_without_ones(const Shape *shape);
// The axes from `first` up to `end`.
Shape shape_slice(const Shape *shape, int first, int end);

static inline int64_t dim_value(Dim dim, const Number *symbols) {
    return dim.symbol == NO_SYMBOL ? dim.constant : symbols[dim.symbol].i;
}

Extent shape_extent(const Shape *shape, const Number *symbols);
// The number of elements along the axes from `first` up to `end`.
int64_t shape_count(const Shape *shape, int first, int end, const Number *symbols);

bool extent_equal(const Extent *a, const Extent *b);
// The number of elements; -1 if a size is negative or the sizes other than 0 multiply past MAX_ELEMENTS.
int64_t extent_count(const Extent *extent);
ExtentText extent_text(const Extent *extent);
