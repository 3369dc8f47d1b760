// What the builder knows about values. Private to this folder.
#pragma once

#include "scalar/ir.h"

// Sets `range` and `below` from the operands.
void range_infer(const Builder *b, Inst *inst);

// A simpler value that equals the instruction, or NULL.
Inst *simplify(Builder *b, const Inst *inst);
