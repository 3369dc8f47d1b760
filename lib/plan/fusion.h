// What the two decisions of fusion share; fusion.c says how they go together. Private to this folder.
#pragma once

#include "plan/planner.h"

enum { KERNEL_COST_LIMIT = 4096, KERNEL_NODE_LIMIT = 256 };

static inline int node_of(const Planner *p, const Read *read) {
    return p->graph->fields.items[read->field].node;
}

static inline bool has_hints(LaunchHints hints) {
    return hints.block || hints.grid;
}

// --- inlining.c

// What a root brings into a kernel.
typedef struct {
    IntVec nodes;
    int cost, loads;
    bool expands; // reads an array that is smaller than the domain, or in another order
} Closure;

// That of node `n`, without the nodes that are `present`. Its nodes last until the next call.
Closure closure_beyond(Planner *p, int n, IntVec present);

// Who reads a map.
typedef struct {
    int sites;            // pairs of a reader and an offset, for a map of one field
    bool elsewhere;       // some read is not at the reader's position
    bool arbitrary;       // nor by row
    bool scattered;       // nor from a neighbour, a fixed number of times
    bool in_lockstep;     // some reader is
    bool transforms;      // some reader does
    bool visits_once;     // the last of those visits no more positions than the map has
    const Node *spreader; // a reduce of one more axis that reads it, or a map that it feeds
} Readers;

// By node.
Readers *count_readers(Planner *p);
// Works out what a node costs with all that it inlines.
void weigh_node(Planner *p, int n);
// Why a map has to be a root, or NULL.
const char *reason_to_store(Planner *p, int n, const Readers *readers);
// A costly map that several kernels inline becomes a root. True if there was one.
bool store_shared_maps(Planner *p, const Readers *readers, bool in_haste);

// --- placement.c

// Finds the latest kernels that a node reads from.
void find_bounds(Planner *p, int n);
void place_root(Planner *p, int n);
// Of a chain of stencils.
void place_link(Planner *p, int n);
void place_effect(Planner *p, int n);
