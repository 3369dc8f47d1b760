// The final fold of a scan's results.
#pragma once

#include "codegen/cpu/traverse.h"

// Each unit's total, at the start of scratch.
Table final_parts(Emitter *e);
// Folds those in one of the kernel's launches, if it has such a fold.
void finish_final_parts(Emitter *e, int launch);
