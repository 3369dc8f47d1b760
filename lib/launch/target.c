#include "launch/target.h"

#include "support/basics.h"
#include "support/workers.h"

#include <stdio.h>

enum { KIB = 1024, REGISTERS = 64 * KIB };

// clang-format off
static const Chip CHIPS[] = {
    // sm  multiprocessors  threads  blocks  registers  shared     block_shared  reserved  unit
    {75,   40,              1024,    16,     REGISTERS, 64 * KIB,  64 * KIB,     0,        256},
    {80,   108,             2048,    32,     REGISTERS, 164 * KIB, 163 * KIB,    KIB,      128},
    {86,   84,              1536,    16,     REGISTERS, 100 * KIB, 99 * KIB,     KIB,      128},
    {87,   16,              1536,    16,     REGISTERS, 164 * KIB, 163 * KIB,    KIB,      128},
    {89,   128,             1536,    24,     REGISTERS, 100 * KIB, 99 * KIB,     KIB,      128},
    {90,   132,             2048,    32,     REGISTERS, 228 * KIB, 227 * KIB,    KIB,      128},
    {100,  148,             2048,    32,     REGISTERS, 228 * KIB, 227 * KIB,    KIB,      128},
    {103,  148,             2048,    32,     REGISTERS, 228 * KIB, 227 * KIB,    KIB,      128},
    {110,  20,              1536,    24,     REGISTERS, 228 * KIB, 227 * KIB,    KIB,      128},
    {120,  170,             1536,    24,     REGISTERS, 100 * KIB, 99 * KIB,     KIB,      128},
    {121,  48,              1536,    24,     REGISTERS, 100 * KIB, 99 * KIB,     KIB,      128},
};
// clang-format on

Chip chip_for(int sm) {
    Chip chip = CHIPS[0];
    for (int i = 0; i < COUNT_OF(CHIPS) && CHIPS[i].sm <= sm; i++) chip = CHIPS[i];
    chip.sm = sm;
    return chip;
}

bool target_named(const char *name, Target *target, Error *error) {
    *target = (Target){.kind = TARGET_CPU, .threads = processor_count()};
    snprintf(target->name, sizeof target->name, "%s", name);
    if (same_text(name, "cpu")) return true;
    char known[16 * COUNT_OF(CHIPS)] = "", entry[16];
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
