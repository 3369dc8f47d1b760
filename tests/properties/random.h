// Seeded choices for the property tests. IKRA_TEST_ROUNDS says how many seeds each test gets.
#pragma once

#include "common/testing.h"

int property_rounds(int usual);
// From IKRA_TEST_FIRST_SEED, for the tests that heed it.
int first_seed(void);
void seed_with(int seed);
uint64_t random_bits(void);
int random_below(int limit);
// A shape of `rank` with one size at or next to a warp's, a block's or a tile's, and small other sizes.
Extent random_extent(int rank, int long_axis);
// Small blocks make many tiles out of little data.
ikra_step_options random_hints(void);
// Whole numbers that `type` holds exactly, within `reach` of 0. The caller frees them.
double *random_values(Scalar type, int64_t count, int reach);
// "d0, d1, ..."
const char *shape_text(int rank);
