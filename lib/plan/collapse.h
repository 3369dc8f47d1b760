// What collapse.c, which makes a map of a loop, shares with collapsible.c, which says when it can. Private to this
// folder.
#pragma once

#include "plan/planner.h"

typedef struct {
    Planner *p;
    const bool *unbound;       // by field: a loop of no passes may leave it without a value
    const int *last_uses;      // by symbol
    int enter, leave, section; // of the outermost loop
    bool can_keep_step;        // nothing in it can fault, or has a loop of its own
    Shape domain;              // of the map in hand
    const Node *collecting;    // if that stores histories

    Builder *b;
    const Node *node;
    const Section *loop;      // the innermost around it
    Inst **fields, **symbols; // their values, or NULL for those from outside
} Collapser;

static inline const Section *section_at(const Collapser *c, int n) {
    return &c->p->graph->sections.items[c->p->graph->nodes.items[n].mark.section];
}

Collapser collapser_new(Planner *p);
// Takes in hand the loop that starts at node `enter`, and says whether it can become a map.
bool can_collapse(Collapser *c, int enter);
// A loop that may stop early is followed by the map that yields its counter, if that has a name.
bool has_total(const Collapser *c);
