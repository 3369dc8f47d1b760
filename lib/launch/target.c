#include "launch/target.h"

#include "support/basics.h"
#include "support/workers.h"

#include <stdio.h>
#include <unistd.h>

enum { KIB = 1024, REGISTERS = 64 * KIB };

// Only sm_90's rates are measured; its bandwidth is the one that an H100's driver leads to, so that `--arch` makes the
// choices of that GPU. The others are from the makers' figures, with the same share of the bandwidth.
// clang-format off
static const Chip CHIPS[] = {
    // sm  multi-  threads blocks registers  shared     block      reserved unit doubles MHz   bytes
    //     processors                                   shared                   a cycle       a cycle
    {75,   40,     1024,   16,    REGISTERS, 64 * KIB,  64 * KIB,  0,       256, 2,      1590, 4.4},
    {80,   108,    2048,   32,    REGISTERS, 164 * KIB, 163 * KIB, KIB,     128, 64,     1410, 11.6},
    {86,   84,     1536,   16,    REGISTERS, 100 * KIB, 99 * KIB,  KIB,     128, 2,      1800, 4.4},
    {87,   16,     1536,   16,    REGISTERS, 164 * KIB, 163 * KIB, KIB,     128, 2,      1300, 8.6},
    {89,   128,    1536,   24,    REGISTERS, 100 * KIB, 99 * KIB,  KIB,     128, 2,      2520, 2.7},
    {90,   132,    2048,   32,    REGISTERS, 228 * KIB, 227 * KIB, KIB,     128, 64,     1750, 12.63},
    {100,  148,    2048,   32,    REGISTERS, 228 * KIB, 227 * KIB, KIB,     128, 64,     1965, 23.9},
    {103,  148,    2048,   32,    REGISTERS, 228 * KIB, 227 * KIB, KIB,     128, 2,      1965, 23.9},
    {110,  20,     1536,   24,    REGISTERS, 228 * KIB, 227 * KIB, KIB,     128, 2,      1575, 7.5},
    {120,  170,    1536,   24,    REGISTERS, 100 * KIB, 99 * KIB,  KIB,     128, 2,      2410, 3.8},
    {121,  48,     1536,   24,    REGISTERS, 100 * KIB, 99 * KIB,  KIB,     128, 2,      2420, 2.0},
};
// clang-format on

Chip chip_for(int sm) {
    Chip chip = CHIPS[0];
    for (int i = 0; i < COUNT_OF(CHIPS) && CHIPS[i].sm <= sm; i++) chip = CHIPS[i];
    chip.sm = sm;
    return chip;
}

// The C library does not know the caches of every processor.
Target host_target(int threads) {
    enum { USUAL_CORE_CACHE = 1 << 20, USUAL_SHARED_CACHE = 32 << 20 };
    long core_cache = sysconf(_SC_LEVEL2_CACHE_SIZE);
    long shared_cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
    return (Target){.kind = TARGET_CPU,
                    .name = "cpu",
                    .threads = threads,
                    .core_cache = core_cache > 0 ? core_cache : USUAL_CORE_CACHE,
                    .shared_cache = shared_cache > 0 ? shared_cache : USUAL_SHARED_CACHE};
}

// Only the chips for data centres go beyond the size that all with clusters have.
int largest_cluster(const Chip *chip) {
    enum { PORTABLE = 8, LARGEST = 16 };
    int most = chip->sm < 90 ? 1 : chip->sm < 110 ? LARGEST : PORTABLE;
    return (int)MIN(most, power_of_two_down(chip->multiprocessors));
}

bool target_named(const char *name, Target *target, Error *error) {
    *target = host_target(processor_count());
    snprintf(target->name, sizeof target->name, "%s", name);
    if (same_text(name, "cpu")) return true;
    char known[16 * COUNT_OF(CHIPS)] = "";
    char entry[16];
    for (int i = 0; i < COUNT_OF(CHIPS); i++) {
        snprintf(entry, sizeof entry, "sm_%d", CHIPS[i].sm);
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", i ? ", " : "", entry);
        if (!same_text(name, entry)) continue;
        target->kind = TARGET_NVPTX;
        target->chip = CHIPS[i];
        target->cooperative_launch = target->dynamic_parallelism = true;
        return true;
    }
    return error_set(error, STATUS_USAGE, "unknown architecture '%s'; the known ones are %s", name, known);
}

int host_vector_bytes(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) return 64;
#endif
    return 32;
}
