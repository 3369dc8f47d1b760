// Scans on a GPU with a thread for each line, whose elements pass through shared memory. A unit is `variant.lines`
// lines.
#pragma once

#include "schedule/gpu/scan.h"

// With inner axes a line is a column. Without, it is a stretch of the sequence of all rows: some whole rows, or else,
// if rows are few, any stretch, which a first launch then has to total. Scratch is:
//
//     nothing of use | each unit's part of the final fold | each line's total | each unit's total
typedef struct {
    int64_t lines, length;
    int64_t skipped_launches; // 1 if lines need no totals
    int64_t line_totals, unit_totals;
} LineArguments;

// The slots of a tile in shared memory. Along rows, a spare one after each line keeps threads out of each other's
// banks.
int line_slots(const Specialized *kernel, Variant variant);
int line_stage_bytes(const Specialized *kernel, Variant variant);
// Whether the kernel has code for lines that start inside a row.
bool may_cut_rows(const Specialized *kernel);
