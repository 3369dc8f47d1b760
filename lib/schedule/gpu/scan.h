// Scans on a GPU. Offsets into scratch count words.
#pragma once

#include "schedule/schedule.h"

// All rows are one sequence, with a unit for each tile. Scratch is:
//
//     the next tile's number | each unit's part of the final fold | for each collective, each tile's state
typedef struct {
    int64_t whole_tiles;
    int64_t room; // of the buffers that are rationed
    int64_t states[MAX_SCAN_COLLECTIVES];
} ScanArguments;

// Each thread walks down one part of one column. Scratch is:
//
//     nothing of use | each unit's part of the final fold | for each collective, each part's total
typedef struct {
    int64_t columns;
    int64_t splits, rows_a_split; // of a column
    int64_t parts;                // of all columns
    int64_t skipped_launches;     // that would have totalled the parts, if columns are not split
    int64_t totals[MAX_SCAN_COLLECTIVES];
} ColumnScanArguments;

enum { FINAL_PARTS = SCRATCH_HEADER }; // where those start, in either

static inline int64_t after_final_parts(const Code *code, int64_t units) {
    return FINAL_PARTS + (code->fold ? code->fold->count * units : 0);
}

// Whether a collective only counts, as that of a select does.
bool scan_tallies(const Specialized *kernel);
// The registers that one item keeps across the collectives of a look-back.
int scan_item_bytes(const Specialized *kernel);

// Whether a block may keep one total for the final fold, whichever tiles it happens to get.
static inline bool folds_in_any_order(const Code *code) {
    return code->fold && code->fold->exact && code->fold->commutative;
}
