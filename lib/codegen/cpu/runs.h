// The passes over a CPU's machine code take quadratic time in a run of instructions without branches.
#pragma once

#include "codegen/emit.h"

// Makes each function with a long run cheap to compile, once it has been optimised and vectorised.
void spare_long_runs(Emitter *e);
