// The first few of each row, on any device. Where rows are too few to keep it busy, each is cut into parts with a list
// of their own, and every further launch merges the lists of 2^merged_log2 parts, until one is left.
#pragma once

#include "schedule/specialize.h"
#include "support/basics.h"

// Scratch is two sets of lists, which take turns.
typedef struct {
    int64_t length; // of a list
    int64_t parts;  // of a row, in the first launch
    int64_t part_length;
    int64_t merged_log2;
    int64_t set_size; // in candidates
} Listing;

// A candidate is one unsigned number, whose high half is its ordered key and whose low half is its column.
static inline int candidate_bits(const Specialized *kernel) {
    bool is_narrow = scalar_bits(kernel->code.finish->results.items[0]->type) <= 32 && !kernel->general;
    return is_narrow ? 64 : 128;
}

// Parts are whole multiples of `granule` columns.
static inline Listing cut_into_lists(int64_t rows, int64_t columns, int64_t length, int64_t parts, int64_t granule) {
    int64_t granules = divide_up(columns, granule);
    int64_t granules_a_part = MAX(divide_up(granules, parts), 1);
    Listing listing = {length, divide_up(granules, granules_a_part), .part_length = granules_a_part * granule};
    listing.set_size = listing.parts > 1 ? rows * listing.parts * length : 0;
    return listing;
}

static inline int listing_launches(const Listing *listing) {
    return 1 + (int)divide_up(log2_up(listing->parts), listing->merged_log2);
}

static inline size_t listing_bytes(const Specialized *kernel, const Listing *listing) {
    return 2 * (size_t)listing->set_size * (size_t)candidate_bits(kernel) / 8;
}
