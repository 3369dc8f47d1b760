// How a step's `op`, `type` and `init` become a fold. Private to this folder.
//
// A fold has three parts: each value is lifted to the scalars of a monoid, those are combined in any grouping, and
// the finish folds in `init` as a carry from the left and gives the result.
#pragma once

#include "graph/checker.h"

typedef enum {
    FOLD_SUM,
    FOLD_PRODUCT,
    FOLD_MIN,
    FOLD_MAX,
    FOLD_ANY,
    FOLD_ALL,
    FOLD_BIT_AND,
    FOLD_BIT_OR,
    FOLD_BIT_XOR,
    FOLD_MEAN,
    FOLD_ARGMIN,
    FOLD_ARGMAX,
    FOLD_FUNCTION,
} FoldOp;

// What is done to one leaf of the value, or by a function to one whole field.
typedef struct {
    FoldOp op;
    const Definition *function;
    Place place;
    const Type *type; // of the result
    int first;        // among the fold's scalars
} Part;

typedef struct {
    Step *step;
    const Type *type; // of the result
    VEC(Part) parts;
    VEC(Scalar) scalars;
    VEC(Number) identity;
    int tally; // the scalar that counts operands, or -1 if nothing needs one
    Blocks init;
    const Fold *fold;
} Folding;

// Lowers the step's value where the builder stands, settles the fold, and gives the lifted operands. `ordinal` is the
// position among the folded axes.
Inst **folding_lift(Folding *f, Step *step, Inst *ordinal);
// The result for the folded scalars. `length` is how many positions were folded, or in a scan just 1 if any were; NULL
// if there surely were some.
const Value *folding_finish(const Folding *f, Lowering *l, Inst *const *scalars, Inst *length);

// A step's `where`: what is built between these two runs only where it holds.
typedef struct {
    Inst *scope, *test, *holds;
} Filter;

Filter filter_open(Step *step);
// Gives `values` where the filter held, and `others` elsewhere.
Inst **filter_close(Step *step, Filter filter, Inst *const *values, Inst *const *others, int count);
