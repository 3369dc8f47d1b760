// On a CPU, kernels with inner axes take their columns in strips, of up to `variant.width` neighbours each.
#pragma once

#include <stdint.h>

typedef struct {
    int64_t count;
    int64_t in_a_row; // across the inner axes
    int64_t for_a_unit;
} Strips;
