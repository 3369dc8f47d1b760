// A reduce in segments on a CPU. A task takes one run of the path for one strip of columns, in each of two launches.
#pragma once

#include "schedule/cpu/strips.h"
#include "schedule/merge_path.h"

enum { PIECE_LANES = 32 }; // accumulators side by side along a long piece

// Scratch is the table of parts.
typedef struct {
    PathSharing path;
    Strips strips;
} CpuSegmentArguments;
