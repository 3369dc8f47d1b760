// Finds scatters in which each row of the domain has bins of its own, as in a histogram for each picture of a batch.
#pragma once

#include "graph/graph.h"

// How many leading axes of a scatter's domain are also those of its bins, at the same indices.
int count_axes_with_own_bins(const Graph *graph, const Node *scatter);
