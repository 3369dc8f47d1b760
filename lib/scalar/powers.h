// Powers with constant exponents, written out as products.
#pragma once

#include "scalar/ir.h"

// Of an integer or a float, by plain squaring and multiplying.
Inst *ir_whole_power(Builder *b, Inst *base, uint64_t exponent);
// What pow gives, within 4 ulp, and far more cheaply if the exponent is a small constant multiple of a half.
Inst *ir_float_power(Builder *b, Inst *base, Inst *exponent);
