// How much device memory a plan takes.
#pragma once

#include "exec/strategy.h"

// The most that the fields take at once. Without `strategies`, every loop is taken to run pass by pass.
double footprint_peak(const Plan *plan, const Number *symbols, const Strategy *strategies, bool with_inputs);
// What it surely takes at some time, as far as is known from the start. `is_free` says which fields take none.
double footprint_least(const Plan *plan, const Number *symbols, bool (*is_free)(const void *context, int field),
                       const void *context);
// 0 if only running can tell.
double footprint_of_field(const Plan *plan, int field, const Number *symbols);
// Whether a section is known from the start to run at least once.
bool section_is_certain(const Plan *plan, int section, const Number *symbols);
