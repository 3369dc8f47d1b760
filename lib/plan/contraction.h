// A contraction is a reduce whose block reads memory only in two operands, as a matrix product does:
//
//     result[batch, row, column] = the fold over the depth of
//                                  body(left[batch, row, depth], right[batch, column, depth])
//
// Each of those four indices stands for any axes of the domain, in any order, so convolutions are contractions too. A
// tile of the result needs only a few rows of one operand and a few columns of the other.
//
// The functions of its kernel have those four for their IR_INDEX, and no position:
//
//     operands    yield one value or more, and hold whatever maps are fused in front
//     body        takes the left's values and then the right's as its arguments, and yields the fold's operands
//     finish      takes the fold's scalars, and stores what the reduce and the maps that are fused behind it give
//
// All three may fault, so a form runs them only at indices that exist; it may repeat any but the finish.
//
// In a nest, the left operand takes the sum of an inner contraction as its argument, whose columns are the outer one's
// depths. The finish then takes the total of the row's weights too; see nests.c.
#pragma once

#include "plan/plan.h"

typedef enum { BATCH_INDEX, ROW_INDEX, COLUMN_INDEX, DEPTH_INDEX, CONTRACTION_INDICES } ContractionIndex;

typedef enum {
    TERMS_ANY,
    // The fold is one sum of floats, or two for the parts of complex numbers. The body yields two factors for each
    // product, which may enter its sum unrounded.
    TERMS_PRODUCTS,
    TERMS_PLAIN_PRODUCTS, // and each factor is one of an operand's values, or widened from it
} Terms;

enum { MOST_SUMS = 2, MOST_PRODUCTS = 4 };

typedef struct {
    int sum; // among the fold's scalars
    bool subtracts;
    int values[SIDES]; // of a plain product: which of each operand's are its factors
} Product;

typedef struct {
    Product items[MOST_PRODUCTS];
    int count;
} Products;

typedef struct Contraction {
    Shape axes[CONTRACTION_INDICES]; // that each index stands for
    Terms terms;
    Products products;               // none for TERMS_ANY
    const struct Contraction *inner; // of a nest
    Place place;                     // of its reduce
} Contraction;

// The index that an operand has to itself.
static inline ContractionIndex own_index(Side side) {
    return side == LEFT ? ROW_INDEX : COLUMN_INDEX;
}
