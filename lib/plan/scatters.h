// What scatters.c and onto.c share. Private to this folder.
#pragma once

#include "plan/planner.h"

// Folds by bin, in no particular order. A key is a bin's number plus one, or 0 where there is nothing. The fold's
// scalars are in the fields that follow the keys'.
typedef struct {
    Shape shape;
    int keys;
} KeyedFolds;

static inline Inst *load_here(const Planner *p, Builder *b, int field) {
    return ir_load(b, p->graph->fields.items[field].type, field, ir_position(b));
}

// Each of these adds nodes.
KeyedFolds fold_by_sorting(Planner *p, const Node *scatter);
// False if the scatter and the map that finishes it are better as they are.
bool expand_scatter_onto(Planner *p, const Node *scatter, const Node *finish);
