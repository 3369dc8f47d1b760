#include "launch/sizer.h"

#include "support/basics.h"

#include <inttypes.h>

enum { MAX_GRID_YZ = 65535, MAX_BLOCK_Z = 64 };

// A block near `block` that divides the threads evenly, if there is one.
static int exact_block(int block, int64_t threads) {
    if (threads <= block) return (int)threads;
    for (int candidate = block; 2 * candidate > block; candidate--)
        if (threads % candidate == 0) return candidate;
    return block;
}

// Where no block fits, it is a warp, which is then refused with the reason.
static unsigned choose_block(const Target *target, const SizerRequest *request, int64_t threads) {
    if (request->hints.block) return (unsigned)request->hints.block;
    int block = block_for(&target->chip, request->resources, request->dynamic_shared, threads);
    if (!block) return WARP;
    if (request->minimal && threads) block = exact_block(block, threads);
    return (unsigned)(request->hints.max_threads ? MIN(block, request->hints.max_threads) : block);
}

static int64_t choose_grid(const SizerRequest *request, int64_t threads, int64_t block, int64_t wave) {
    int64_t grid = threads ? divide_up(threads, block) : wave;
    if (!request->minimal && grid > wave) grid = round_up(grid, wave);
    if (request->hints.max_threads) grid = MIN(grid, request->hints.max_threads / block);
    return clamp(grid, 1, request->hints.cooperative ? wave : MAX_GRID / wave * wave);
}

static void take_entry(const int given[3], unsigned sizes[3]) {
    for (int i = 0; given[0] && i < 3; i++) sizes[i] = (unsigned)MAX(given[i], 1);
}

static double volume(const unsigned sizes[3]) {
    return (double)sizes[0] * sizes[1] * sizes[2];
}

bool size_launch(const Target *target, const SizerRequest *request, LaunchSize *size, Error *error) {
    const SizerHints *hints = &request->hints;
    if (hints->cooperative && !target->cooperative_launch)
        return error_set(error, STATUS_DEVICE, "'%s' is cooperative, but %s has no cooperative launch", request->name,
                         target->name);
    int64_t threads = request->threads;
    if (hints->max_threads && (threads > hints->max_threads || (!threads && request->minimal)))
        threads = hints->max_threads;

    *size = (LaunchSize){{(unsigned)hints->grid, 1, 1}, {choose_block(target, request, threads), 1, 1}};
    if (request->entry) {
        take_entry(request->entry->block, size->block);
        take_entry(request->entry->grid, size->grid);
    }

    int block = (int)MIN(volume(size->block), INT32_MAX);
    Occupancy occupancy = occupancy_of(&target->chip, request->resources, block, request->dynamic_shared);
    if (!occupancy.blocks || size->block[2] > MAX_BLOCK_Z)
        return error_set(
            error, STATUS_INVALID,
            "%s cannot run '%s' in blocks of %d threads with %d bytes of dynamic shared memory: it lacks the %s",
            target->name, request->name, block, request->dynamic_shared, occupancy.limit);
    int64_t wave = (int64_t)occupancy.blocks * target->chip.multiprocessors;
    if (!size->grid[0]) size->grid[0] = (unsigned)choose_grid(request, threads, block, wave);
    if (size->grid[1] > MAX_GRID_YZ || size->grid[2] > MAX_GRID_YZ)
        return error_set(error, STATUS_INVALID, "the grid of '%s' is over the limit of %d along y or z", request->name,
                         MAX_GRID_YZ);
    if (hints->cooperative && volume(size->grid) > (double)wave)
        return error_set(error, STATUS_INVALID,
                         "'%s' is cooperative, but only %" PRId64 " of its %.0f blocks can be resident at once",
                         request->name, wave, volume(size->grid));
    if (hints->max_threads && volume(size->grid) * block > (double)hints->max_threads)
        return error_set(error, STATUS_INVALID, "the sizes given for '%s' are over its maximum of %" PRId64 " threads",
                         request->name, hints->max_threads);
    return true;
}
