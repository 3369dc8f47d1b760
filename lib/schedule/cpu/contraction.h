// Contractions on a CPU. Vectors lie across one operand's index, and a patch goes down the other's. A unit is one block
// of the results, or one split of its depth.
#pragma once

#include "schedule/cpu/reduce.h"

enum {
    LINE_BYTES = 64,
    ACROSS_BYTES = 2048, // of one term of a block's packed operand
    BAND = 96,           // of the other operand is packed at a time
};

// Scratch has the table of the splits' totals, and then a part for each task: its block's totals, the operand across,
// and a band of the one down. A task takes the units that are `tasks` apart.
typedef struct {
    CpuSplitting splitting;
    int64_t tasks;
    int64_t counts[SIDES]; // of rows and of columns
    int64_t block[SIDES];  // of those in a unit
    int64_t blocks[SIDES];
    int64_t totals;                   // entries in a block's table
    int64_t first_part, words_a_part; // in scratch
} CpuContractionArguments;

static inline Side side_across(Variant variant) {
    return variant.blocking.widths[RIGHT] ? RIGHT : LEFT;
}

static inline Side other_side(Side side) {
    return side == LEFT ? RIGHT : LEFT;
}

// A packed operand has a plane for each of its values, with a word of room for each element. Lines in a plane are
// longer than they need be, so that they do not all fall into the same sets of the cache.
static inline int64_t padded(int64_t length, int element_bytes) {
    return length + LINE_BYTES / element_bytes;
}

static inline int element_bytes(Variant variant) {
    return variant.blocking.in_singles ? 4 : 8;
}

static inline int64_t across_pitch(Variant variant) {
    return padded(variant.blocking.widths[side_across(variant)], element_bytes(variant));
}

static inline int64_t across_plane_words(Variant variant) {
    return variant.blocking.step * across_pitch(variant) * element_bytes(variant) / 8;
}

static inline int64_t band_plane_words(Variant variant) {
    return padded(variant.blocking.step, element_bytes(variant)) * padded(BAND, element_bytes(variant));
}

// Whether its patches are sums of products in vector registers.
bool multiplies_vectors(const Specialized *kernel);
