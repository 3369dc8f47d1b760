#pragma once

#include "codegen/emit.h"

// The correctly rounded quotient of floats, for an IR_DIV with the operands `x`.
Val gpu_quotient(Emitter *e, const Inst *division, const Val *x);
