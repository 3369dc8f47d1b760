// A map on a GPU: a block for each tile.
#pragma once

#include "schedule/schedule.h"

typedef struct {
    int64_t whole_tiles; // the other units are thin tiles
    int64_t tile_size;
    int64_t backwards; // 1 to take the tiles from the last to the first
} MapArguments;
