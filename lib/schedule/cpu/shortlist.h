// The first few of each row on a CPU. A task makes some lists, one after another.
#pragma once

#include "schedule/shortlist.h"

enum { LISTED_CHUNK = 1024 }; // columns whose keys are found together

typedef struct {
    Listing listing;
    int64_t lists_a_task;
} CpuShortlistArguments;
