// What a graph knows of its symbols, for the passes over functions that use them.
#pragma once

#include "graph/graph.h"
#include "scalar/proofs.h"

// For a Rewrite: the one name for a size, or for a param that is known to equal one. Otherwise NULL.
Inst *graph_canonical_symbol(const Graph *graph, Builder *b, const Inst *old);
// One that knows how sizes are computed, and that inside its loop a counter is below the count of passes.
Prover graph_prover(const Graph *graph, Builder *b);
