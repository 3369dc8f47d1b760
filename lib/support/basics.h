// Small helpers that every layer uses.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define UNUSED __attribute__((unused))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int64_t divide_up(int64_t value, int64_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline int64_t round_up(int64_t value, int64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

static inline int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return MAX(low, MIN(value, high));
}

// The least k for which 2^k reaches `value`.
static inline int log2_up(int64_t value) {
    return value <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)value - 1);
}

static inline int64_t power_of_two_up(int64_t value) {
    return INT64_C(1) << log2_up(value);
}

// At least 1.
static inline int64_t power_of_two_down(int64_t value) {
    return value <= 1 ? 1 : power_of_two_up(value / 2 + 1);
}

static inline bool same_text(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

// Either may be NULL, which equals only itself.
static inline bool same_text_or_null(const char *a, const char *b) {
    return a && b ? same_text(a, b) : a == b;
}

// For qsort and bsearch.
static inline int compare_ints(const void *a, const void *b) {
    int left = *(const int *)a;
    int right = *(const int *)b;
    return (left > right) - (left < right);
}

static inline double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}
