// Loops that count up to a limit but may escape before, as those of an iteration that converges do.
#pragma once

#include "scalar/ir.h"

typedef struct {
    const Inst *test; // compares the counter with the limit; NULL if it is no such loop
    const Inst *counter, *limit;
    bool outcome; // of the test, while the counter is below the limit
} Escape;

// Finds the test in a loop that is so short that counting is much of its work.
Escape find_escape(const Inst *loop);

// How many passes of a loop to write out, so that their loads overlap in a warp that has few others to hide them.
int passes_in_flight(const Inst *loop);
