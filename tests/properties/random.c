#include "properties/random.h"

#include <stdlib.h>

enum { MOST_ELEMENTS = 80000 };

static uint64_t state;

int property_rounds(int usual) {
    const char *rounds = getenv("IKRA_TEST_ROUNDS");
    return rounds ? (int)strtol(rounds, NULL, 10) : usual;
}

int first_seed(void) {
    const char *seed = getenv("IKRA_TEST_FIRST_SEED");
    return seed ? (int)strtol(seed, NULL, 10) : 0;
}

void seed_with(int seed) {
    state = (uint64_t)seed * 0x2545f4914f6cdd1d;
}

uint64_t random_bits(void) {
    uint64_t x = state += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

int random_below(int limit) {
    return (int)(random_bits() % (unsigned)limit);
}

Extent random_extent(int rank, int long_axis) {
    static const int edges[] = {1, 3, 32, 64, 128, 256, 512, 1024, 2048, 4096, 6912, 8192, 16384, 32768, 73728};
    static const int others[] = {1, 2, 3, 4, 5, 8, 12, 33, 100, 300, 1025, 9000};
    Extent extent = {.rank = rank};
    int64_t count = extent.sizes[long_axis] = edges[random_below(COUNT_OF(edges))] + random_below(3) - 1;
    for (int axis = 0; axis < rank; axis++) {
        if (axis == long_axis) continue;
        int64_t size;
        do size = random_below(60) ? others[random_below(COUNT_OF(others))] : 0;
        while (size > 2 && count * size > MOST_ELEMENTS);
        count *= extent.sizes[axis] = size;
    }
    return extent;
}

ikra_step_options random_hints(void) {
    return (ikra_step_options){.size = sizeof(ikra_step_options),
                               .block = random_below(3) ? 0 : 32 << 2 * random_below(3),
                               .grid = random_below(6) ? 0 : 1 + random_below(70)};
}

double *random_values(Scalar type, int64_t count, int reach) {
    double *values = calloc((size_t)count + 1, sizeof *values);
    int low = type == BOOL || scalar_is_unsigned(type) ? 0 : -reach, high = type == BOOL ? 1 : reach;
    for (int64_t i = 0; i < count; i++) values[i] = low + random_below(high - low + 1);
    return values;
}

const char *shape_text(int rank) {
    return (const char *const[]){"d0", "d0, d1", "d0, d1, d2"}[rank - 1];
}
