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
    FOLD_LOGADDEXP, // its scalars are the greatest operand, and the sum of all exponentials over that of the greatest
    FOLD_SET,
    FOLD_FUNCTION,
} FoldOp;

// What is done to one leaf of the value, by `product` to a complex number, or by `set` or a function to a whole field.
typedef struct {
    FoldOp op;
    const Definition *function;
    Place place;
    const Type *type;  // of the result
    bool adds_singles; // a sum or a mean of values that an f32 holds
    int first;         // among the fold's scalars
} Part;

typedef struct {
    Step *step;
    const Type *type; // of the result
    VEC(Part) parts;
    VEC(Scalar) scalars;
    VEC(Number) identity;
    int tally; // the scalar that counts operands, or -1 if nothing needs one
    Blocks init;
    const View *onto; // of a scatter: the array whose cells stand for `init`
    const Fold *fold;
} Folding;

// The function that one entry of `op` names, or NULL for a built-in operator.
const Definition *folding_function(Step *step, const Term *op);
// Lowers the step's value where the builder stands, settles the fold, and gives the lifted operands. `ordinal` is the
// position among the folded axes.
Inst **folding_lift(Folding *f, Step *step, Inst *ordinal);
// The same, for a scatter onto an array, in whose type it folds.
Inst **folding_lift_onto(Folding *f, Step *step, const View *onto);
// The result for the folded scalars. `length` is how many positions were folded, or in a scan just 1 if any were; NULL
// if there surely were some.
const Value *folding_finish(const Folding *f, Lowering *l, Inst *const *scalars, Inst *length);

// filters.c
// A step's `where`: what is built between these two runs only where it holds.
typedef struct {
    Inst *scope, *test, *holds;
} Filter;

Filter filter_open(Step *step);
// Gives `values` where the filter held, and `others` elsewhere.
Inst **filter_close(Step *step, Filter filter, Inst *const *values, Inst *const *others, int count);

// segments.c
typedef struct {
    View starts;
    Dim count; // of pieces
} Segments;

// It may add a node, and so comes before the step is begun.
Segments check_segments(Step *step);
// The function that ReduceNode calls `piece`.
const Function *make_piece(Step *step, const Segments *segments);

// recurrence.c
// Lowers a sequential scan by a function, which starts afresh where `restart` holds. Gives its result, and its fold.
const Value *lower_recurrence(Step *step, const Definition *function, Inst *restart, Fold *fold);
