// A series is a loop of many passes over slices that follow its counter, as in a blocked factorisation. To tile its
// contractions anew for each pass would compile each several times, so they are tiled once, for the middle pass.
// And its arrays come in few sizes, so that one pass can take over the memory of another.
#pragma once

#include "exec/bindings.h"

// Finds the symbols of the middle pass, if the loop that is about to start is a series and lies in no other. Returns
// whether it has; the caller then ends the series with the loop.
bool series_begin(Bindings *bindings, const Plan *plan, int section);
void series_end(Bindings *bindings);
// Whether a series is under way, and a shape depends on passes and on nothing else that is found late.
bool follows_series(const Bindings *bindings, const Plan *plan, const Shape *shape);
// The same, or else that it is a size which one pass hands to the next.
bool varies_in_series(const Bindings *bindings, const Plan *plan, const Shape *shape);
