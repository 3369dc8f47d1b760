#include "plan/factors.h"

#include "support/basics.h"

#include <stdlib.h>

static const int PRIMES[] = {LARGEST_PRIME_RADIX, 29, 23, 19, 17, 13, 11, 7, 5, 3, 2};

// Divides them out of `*length`.
static Factors take_small_primes(int64_t *length) {
    Factors primes = {0};
    for (int i = 0; i < COUNT_OF(PRIMES); i++)
        for (; *length % PRIMES[i] == 0; *length /= PRIMES[i]) primes.items[primes.count++] = PRIMES[i];
    return primes;
}

int64_t rough_part(int64_t length) {
    take_small_primes(&length);
    return length;
}

// Each prime, from the largest down, joins the factor that is the smallest so far.
static bool deal_primes(const Factors *primes, int largest, Factors *factors) {
    for (int i = 0; i < factors->count; i++) factors->items[i] = primes->items[i];
    for (int i = factors->count; i < primes->count; i++) {
        int *smallest = factors->items;
        for (int k = 1; k < factors->count; k++)
            if (factors->items[k] < *smallest) smallest = &factors->items[k];
        *smallest *= primes->items[i];
        if (*smallest > largest) return false;
    }
    return true;
}

static int compare_descending(const void *a, const void *b) {
    return *(const int *)b - *(const int *)a;
}

Factors split_evenly(int64_t length, int largest) {
    Factors primes = take_small_primes(&length);
    Factors factors = {.count = MIN(primes.count, 1)};
    while (!deal_primes(&primes, largest, &factors)) factors.count++;
    qsort(factors.items, (size_t)factors.count, sizeof *factors.items, compare_descending);
    return factors;
}
