// The pure operations of the scalar IR as LLVM instructions.
#pragma once

#include "codegen/emit.h"

Val emit_operation(Emitter *e, const Inst *inst, Val *x);

// Whether a 64-bit value is better held in 32 bits, as its range allows.
bool is_narrow(const Emitter *e, const Inst *inst);
// The full-width value of `inst`, from its low 32 bits.
Val widen(Emitter *e, const Inst *inst, Val narrow);
