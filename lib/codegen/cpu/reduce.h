// The loops with which the reduces fold a kernel's results.
#pragma once

#include "codegen/cpu/traverse.h"

// Folds some of one row: in so many accumulators side by side, a power of two, or in one if `lanes` is NULL.
Val *fold_along_row(Emitter *e, Val row, Interval columns, Val lanes);
// Gives a total for each column of the strip.
Table fold_down_strip(Emitter *e, Strip strip, Interval rows);
