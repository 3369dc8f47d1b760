// Comparing numbers of different types by their values, where converting either to the other's type would change it.
#pragma once

#include "scalar/ir.h"

// `op` is IR_EQ, IR_NE, IR_LT or IR_LE. One operand is an integer or a bool, and the other a float.
Inst *ir_compare_mixed(Builder *b, Op op, Inst *left, Inst *right);
// Whether one integer is below another, whatever their signs.
Inst *ir_integer_less(Builder *b, Inst *left, Inst *right);
