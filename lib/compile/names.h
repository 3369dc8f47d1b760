// The things of a program that callers name.
#pragma once

#include "graph/graph.h"
#include "support/name_table.h"

typedef struct {
    const Graph *graph;
    NameTable inputs, symbols, outputs, kept;
} ProgramNames;

ProgramNames names_of(Arena *arena, const Graph *graph);

// These give a number in the graph's list, or NO_NAME and an error that suggests a name.
int names_find_input(const ProgramNames *names, const char *name, Error *error);
int names_find_symbol(const ProgramNames *names, const char *name, Error *error); // a param or a size
int names_find_output(const ProgramNames *names, const char *name, Error *error);
// An output, or else a kept array; or NULL and such an error.
const View *names_find_result(const ProgramNames *names, const char *name, Error *error);
