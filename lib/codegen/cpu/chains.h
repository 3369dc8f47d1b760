// LLVM's vectoriser walks from each operation back along its operands, as far as the nearest call or load. That is
// quadratic in a chain of plain arithmetic, so long chains are cut by a call that changes nothing.
#pragma once

#include "codegen/item.h"

// Cuts the chains that are too long at an instruction that has just been emitted.
void limit_chains(Item *item, const Inst *inst);
// It is also quadratic in the uses of one value, so the function in hand stays scalar if its kernel is huge.
void spare_vectorisers(Emitter *e);
// And it compares each pair of a loop's stores, so the loop in hand is hidden from it if `body` has very many.
void spare_loop_analysis(Emitter *e, const Function *body);
