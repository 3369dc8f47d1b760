// Numbers as unsigned keys, for radix sorts and atomic maxima.
#pragma once

#include "scalar/ir.h"

// An unsigned integer that orders as `value` does, -0.0 before 0.0; and the value of `type` that one stands for.
Inst *ir_to_ordered(Builder *b, Inst *value);
Inst *ir_from_ordered(Builder *b, Scalar type, Inst *ordered);
// In rising order, with NaN last. What no later code uses of it is dead.
void ir_sort_by_network(Builder *b, Inst **numbers, int count);
