// A reduce in segments on a GPU. A unit is one run of the path for one group of columns.
#pragma once

#include "schedule/merge_path.h"
#include "schedule/schedule.h"

// Scratch is the table of parts, and then each block's stage if that is not in shared memory.
typedef struct {
    PathSharing path;
    int64_t lanes_log2; // of the columns in a group
    int64_t groups;
    int64_t stages; // where those start, in words
} SegmentArguments;

// The memory through which a block passes a tile, in words.
typedef struct {
    int warp_entries;
    int warp_totals, marks; // offsets; the tile's operands come first
    int words;
    bool is_shared;
} SegmentStage;

SegmentStage segment_stage(const Specialized *kernel, Variant variant);
