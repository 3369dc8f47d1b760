// Contractions on a GPU. A block makes one tile of the result, a step of the depth at a time. What a step needs of an
// operand is a panel, and a stage of shared memory holds both.
#pragma once

#include "plan/contraction.h"
#include "schedule/schedule.h"

// A unit is one tile of one batch, over one split of the depth.
typedef struct {
    int64_t counts[DEPTH_INDEX]; // of batches, rows and columns
    int64_t tiles[SIDES];        // along the rows, and along the columns
    int64_t splits, split_depth;
    int64_t results;            // scratch has a table of this many folds for each split
    int64_t joining_lanes_log2; // that share the splits of one result
} ContractionArguments;

// What folds a block's panels into its tile.
typedef enum { ENGINE_REGISTERS, ENGINE_DOUBLES, ENGINE_HALVES } Engine;

// A line is a row of the left operand or a column of the right. Each of an operand's values has an array of its own.
typedef struct {
    int lines;
    bool is_by_lines; // each line lies in one piece; otherwise each depth does
    int pitch;        // from one piece to the next, in elements
    int elements;
} PanelLayout;

bool multiplies_doubles_fast(const Chip *chip);
Engine engine_of(Variant variant);
// Of the vectors in which an operand is loaded.
int operand_width(const Specialized *kernel, Blocking blocking, Side side, int alignment);
PanelLayout panel_layout(const Specialized *kernel, Variant variant, Side side);
// Where one of an operand's values starts in a stage, in bytes.
int offset_in_stage(const Specialized *kernel, Variant variant, Side side, int value);
int stage_bytes(const Specialized *kernel, Variant variant);

// A finished tile goes through shared memory in bands of rows, as a packed table of what tile_fold says.
typedef struct {
    int rows, pitch;
} BandLayout;

// That of a thread's cells. Of sums in f32, only the types and the identity are set.
const Fold *patch_fold_of(const Specialized *kernel, Variant variant);
const Fold *tile_fold(const Specialized *kernel, Variant variant);
BandLayout band_layout(const Specialized *kernel, Variant variant);
int contraction_shared_bytes(const Specialized *kernel, Variant variant);

// A thread's registers, when no more are asked for than it needs.
int contraction_registers(const Specialized *kernel, Variant variant);

// So that the items that `tune` tries span all tiles.
enum { RESULTS_AN_ITEM = 4 };

static inline int results_a_thread(Variant variant) {
    return variant.depth * RESULTS_AN_ITEM;
}

static inline InstVec operand_values(const Specialized *kernel, Side side) {
    return kernel->code.operands[side]->results;
}
