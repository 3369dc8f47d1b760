// Launch sizes for other people's kernels.
#pragma once

#include "launch/size_table.h"
#include "launch/sizing.h"

// 0 where there is none.
typedef struct {
    int block, grid;
    int64_t max_threads;
    bool cooperative;
} SizerHints;

typedef struct {
    const char *name;
    Resources resources;
    SizerHints hints;
    int dynamic_shared;
    int64_t threads; // that the work needs; 0 to fill the device
    bool minimal;
    const SizeEntry *entry; // from a file, or NULL
} SizerRequest;

typedef struct {
    unsigned grid[3], block[3];
} LaunchSize;

bool size_launch(const Target *target, const SizerRequest *request, LaunchSize *size, Error *error);
