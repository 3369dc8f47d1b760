// A graph as text. Symbols are $0, $1 and so on, and fields #0, #1; inside a function, either is # and its number.
#pragma once

#include "graph/graph.h"

void graph_print(Text *text, const Graph *graph);

// These serve the plan's printer too. The first two begin with a space.
void print_shape(Text *text, const Shape *shape);
void print_field(Text *text, const Graph *graph, int field);
void print_function(Text *text, const char *role, const Function *function); // nothing for NULL
void print_fold(Text *text, const char *role, const Fold *fold);
