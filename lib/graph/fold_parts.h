// What the three stages of a fold share: folding.c lifts, combining.c combines, and finishing.c finishes.
#pragma once

#include "graph/folding.h"

static inline bool finds_position(FoldOp op) {
    return op == FOLD_ARGMIN || op == FOLD_ARGMAX;
}

static inline bool is_sum_or_product(FoldOp op) {
    return op == FOLD_SUM || op == FOLD_PRODUCT;
}

static inline bool is_bitwise(FoldOp op) {
    return op == FOLD_BIT_AND || op == FOLD_BIT_OR || op == FOLD_BIT_XOR;
}

static inline bool has_identity(FoldOp op) {
    return is_sum_or_product(op) || is_bitwise(op) || op == FOLD_ANY || op == FOLD_ALL || op == FOLD_MEAN ||
           op == FOLD_LOGADDEXP;
}

// These take a field whole, whatever its type, and have a flag after its leaves.
static inline bool takes_whole(const Part *part) {
    return part->op == FOLD_SET || part->op == FOLD_FUNCTION;
}

static inline bool multiplies_complex(const Part *part) {
    return part->op == FOLD_PRODUCT && part->type->kind == TYPE_COMPLEX;
}

// As in NumPy, a running sum starts from its first value, and any other sum from 0. Only -0.0 leaves -0.0 as it is.
static inline bool keeps_negative_zero(const Folding *f, FoldOp op, Scalar type) {
    return f->step->draft->verb == VERB_SCAN && op == FOLD_SUM && scalar_is_float(type);
}

// folding.c
const char *part_name(const Part *part);

// combining.c
// Each of the three points to the part's first scalar.
void combine_part(Lowering *l, const Part *part, Inst *const *left, Inst *const *right, Inst **result);
// Once all parts are lifted.
const Fold *make_fold(const Folding *f);
