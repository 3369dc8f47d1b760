// Saving and describing an output that ranks share, without any of them holding all of it where that can be avoided.
// Every rank has to make these calls. Failures unwind through the arena, which holds what they fetch.
#pragma once

#include "exec/run.h"
#include "io/format.h"
#include "io/saving.h"

// A result on the host. Of several ranks, only the first gets its elements.
Array *result_for_first_rank(Arena *arena, Run *run, const char *name);

// These two return false, with nothing done, where the first rank has to have the whole array.

// Has each rank write its own rows of a .npy. `saving` is the first rank's, and NULL on the others.
bool save_in_parts(Arena *arena, Run *run, Saving *saving, const Output *output, int number);
// Only the first rank gets any text.
bool summarize_in_parts(Arena *arena, Text *text, Run *run, const Output *output);
