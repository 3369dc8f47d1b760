// Math functions as arithmetic without branches, since a call of the C library keeps its loop from being vectorised.
#pragma once

#include "codegen/emit.h"

// Roughly the instructions that they add to a function.
int inline_function_weight(const Function *function);
// NULL where the C library has to be called.
Val inline_function(Emitter *e, Op op, Scalar type, Val x);
