// Splitting the length of a transform: into passes through memory, and each of those into stages on the chip.
#pragma once

#include <stdint.h>

enum {
    LARGEST_PRIME_RADIX = 31, // a butterfly of p points takes p * p operations
    MAX_FACTORS = 32,
};

// The largest first.
typedef struct {
    int count;
    int items[MAX_FACTORS];
} Factors;

// What is left of a length without its prime factors up to LARGEST_PRIME_RADIX. If that is 1, the length is smooth.
int64_t rough_part(int64_t length);
// Few factors of a smooth length, of much the same size. Only a prime may be above `largest`. 1 has none.
Factors split_evenly(int64_t length, int largest);
