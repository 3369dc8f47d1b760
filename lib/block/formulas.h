// Formulas: blocks of rank 0 that have a name, as constants and some arguments of procedures do.
//
// A formula is lowered once, in the scope where it is written, and its instructions are copied into each block that
// names it. So it stays weak if it is, costs what it would if it were written there, and captures no name.
#pragma once

#include "block/block.h"

typedef struct Formula {
    const Function *function; // yields the leaves of `value`
    const Value *value;       // as a type
    bool is_known;            // to the compiler: every leaf is a constant
} Formula;

// `value` is all that `l` has lowered.
const Formula *formula_of(Lowering *l, const Value *value);
const Value *lower_formula(Lowering *l, const Formula *formula);
