// The first few of each row on a GPU, with a warp for each list. A unit is `warps` lists.
#pragma once

#include "schedule/shortlist.h"

typedef struct {
    Listing listing;
    int64_t capacity; // in candidates, of a warp's part of dynamic shared memory
    int64_t warps;    // that have such a part
} ShortlistArguments;

// Or, of many short rows, with a thread for each. It has no arguments but these, and keeps `variant.kept` candidates.
typedef struct {
    int64_t length; // of a list
} ThreadListArguments;
