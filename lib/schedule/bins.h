// What the forms of a scatter ask about its result.
#pragma once

#include "schedule/specialize.h"

// Whether the result is a hash table, whose keys are a sink before those of the fold. See plan/onto.c.
static inline bool scatter_is_hashed(const Specialized *kernel) {
    return kernel->code.sinks.count > kernel->code.fold->count;
}

// Whether the result starts as zeros with a place for each bin, so that private bins can be merged into it.
static inline bool scatter_has_fresh_bins(const Specialized *kernel) {
    return !scatter_is_hashed(kernel) && !kernel->kernel->updates;
}
