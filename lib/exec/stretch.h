// A stretch: steps in a row that are each too small to be worth a launch, as at the coarse end of a multigrid cycle.
// One cooperative kernel runs them all, with what they make on the chip. It has no conditions and only short loops, so
// the host knows how it will end, and does not wait for it.
#pragma once

#include "exec/strategy.h"

// Fills in `chosen` if a stretch starts with action `first`. It ends at `end` at the latest. The symbols that its
// actions compute are then in the bindings.
bool find_stretch(const LoopSetting *c, int first, int end, Cooperative *chosen);
