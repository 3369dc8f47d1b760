// The type of a state that a function is applied to again and again.
#pragma once

#include "block/block.h"

// The type that `s` would have in `s = first; while ... do s = function(s, value) end`. What this builds in `l` is of
// no use afterwards.
const Type *settle_state(Lowering *l, const Definition *function, const Value *first, const Value *value, Place place);
