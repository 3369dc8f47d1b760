// How many slots in device memory the arrays of a cooperative loop need.
#pragma once

#include "exec/choice.h"

// The most arrays of one size that a pass has at once. Names that share memory count apart, which leaves a slot for
// the copy that an update of one of them makes.
int slots_needed(const Cooperation *loop, const Number *symbols, size_t bytes);
