// Ranks that are threads of this process, behind a transport of the tests' own.
#pragma once

#include <ikra/ikra.h>

enum { MOST_RANKS = 8 };

// Calls `work` on a thread for each rank, and waits for all. It must not use Check's assertions.
void on_ranks(int ranks, void (*work)(ikra_transport *transport, void *context), void *context);
