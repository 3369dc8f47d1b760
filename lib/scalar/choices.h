// Conditions on a value that varies only by which of a few uniform ones is chosen, as `c ? match : mismatch` does.
#pragma once

#include "scalar/ir.h"

// A uniform value that, if true, shows `condition` true whatever is chosen. NULL if there is none.
Inst *ir_holds_for_all_choices(Builder *b, Inst *condition);
