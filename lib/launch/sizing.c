#include "launch/sizing.h"

#include "support/basics.h"

#include <stdlib.h>

enum { REGISTER_UNIT = 256, PARTITIONS = 4, MAX_THREAD_REGISTERS = 255, USUAL_BLOCK = 256, SMALLEST_BLOCK = 64 };

// Occupancy within this share of the best runs no slower.
static const double GOOD_ENOUGH = 0.9;

static void limit_by(Occupancy *occupancy, int64_t blocks, const char *limit) {
    if (blocks >= occupancy->blocks) return;
    occupancy->blocks = (int)blocks;
    occupancy->limit = limit;
}

// Registers are given out by the warp, from four separate files.
static int64_t blocks_by_registers(const Chip *chip, int registers, int64_t warps) {
    if (registers > MAX_THREAD_REGISTERS) return 0;
    int64_t per_warp = round_up((int64_t)MAX(registers, 1) * WARP, REGISTER_UNIT);
    return chip->registers / PARTITIONS / per_warp * PARTITIONS / warps;
}

Occupancy occupancy_of(const Chip *chip, Resources resources, int block, int dynamic_shared) {
    int64_t warps = divide_up(block, WARP);
    int64_t shared = (int64_t)resources.static_shared + dynamic_shared;
    if (block < 1 || block > MIN(resources.max_block, MAX_BLOCK)) return (Occupancy){.limit = "threads"};
    Occupancy occupancy = {.blocks = (int)(chip->threads / WARP / warps), .limit = "threads"};
    limit_by(&occupancy, chip->blocks, "blocks");
    limit_by(&occupancy, blocks_by_registers(chip, resources.registers, warps), "registers");
    int64_t given = round_up(shared + chip->reserved_shared, chip->shared_unit);
    if (given) limit_by(&occupancy, shared > chip->block_shared ? 0 : chip->shared / given, "shared memory");
    occupancy.fraction = (double)(occupancy.blocks * warps * WARP) / chip->threads;
    return occupancy;
}

// Smaller where the threads are too few to give every multiprocessor a block.
static int preferred_block(const Chip *chip, int64_t threads) {
    int preferred = USUAL_BLOCK;
    while (threads && preferred > SMALLEST_BLOCK && threads < (int64_t)preferred * chip->multiprocessors)
        preferred /= 2;
    return preferred;
}

int block_for(const Chip *chip, Resources resources, int dynamic_shared, int64_t threads) {
    int largest = MIN(resources.max_block, MAX_BLOCK);
    int step = MIN(WARP, largest);
    int chosen = 0;
    int wanted = preferred_block(chip, threads);
    double best = 0;
    for (int block = step; block <= largest; block += step)
        best = MAX(best, occupancy_of(chip, resources, block, dynamic_shared).fraction);
    for (int block = step; best > 0 && block <= largest; block += step) {
        Occupancy occupancy = occupancy_of(chip, resources, block, dynamic_shared);
        bool all_resident = threads && threads <= (int64_t)occupancy.blocks * block * chip->multiprocessors;
        if (occupancy.fraction < GOOD_ENOUGH * best && !all_resident) continue;
        if (!chosen || abs(block - wanted) < abs(chosen - wanted)) chosen = block;
    }
    return chosen;
}

int grid_for(const Chip *chip, int resident_blocks, int64_t units, int waves) {
    int64_t wave = (int64_t)MAX(resident_blocks, 1) * chip->multiprocessors;
    return (int)clamp(units, 1, MIN(waves * wave, MAX_GRID));
}
