// Functions of floats that the C library lacks, as arithmetic and calls of those that it has.
#pragma once

#include "scalar/ir.h"

// Of any number. NaN stays, and either zero gives 0.
Inst *ir_sign(Builder *b, Inst *x);
Inst *ir_erfinv(Builder *b, Inst *x);
// exp(-|x - y|), which is 1 for equal infinities too.
Inst *ir_ratio_of_exponentials(Builder *b, Inst *x, Inst *y);
Inst *ir_logaddexp(Builder *b, Inst *x, Inst *y);
