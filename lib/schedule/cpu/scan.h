// Scans on a CPU. Scratch starts with each unit's part of the final fold, which a last launch finishes.
#pragma once

#include "schedule/cpu/strips.h"
#include "schedule/schedule.h"

// A launch for each collective totals every unit but the last, and one more runs the whole body.
typedef struct {
    int64_t positions_a_task;
    int64_t totals[MAX_SCAN_COLLECTIVES]; // where in scratch those of each collective are, in words
} CpuScanArguments;

typedef struct {
    Strips strips;
} CpuColumnScanArguments;
