// Our own math functions for GPUs, which need nothing of NVIDIA's toolkit.
#pragma once

#include "codegen/emit.h"

// A call of the function, which is defined in the module if it is new there. `type` is F32 or F64.
Val call_own_math(Emitter *e, Op op, Scalar type, bool is_fast, const Val *x, int count);
