// The reads that keep an update from being made in place. Private to this folder.
#pragma once

#include "plan/planner.h"

// Whether a node would be computed inside the kernel of one that reads it.
typedef bool (*IsInlined)(const Planner *p, int node);

bool is_update(const Planner *p, const Node *node);
// The maps that have to be stored first, so that no position of update `n` reads what another writes. It lists `n`
// itself if its own body has such a read.
IntVec find_racing_maps(Planner *p, int n, IsInlined is_inlined);
// Whether any position of a reduce may read an element that update `n` writes, with the maps inlined as they are now.
bool may_read_updated_part(Planner *p, int reduce, int n);
// Stores the maps that race with an update, or that would read its old array after it. True if there were any.
bool store_maps_before_updates(Planner *p);
