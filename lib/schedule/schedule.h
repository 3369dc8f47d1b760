// How one launch of a kernel divides its work. It is decided in two steps, since code has to be generated in between:
//
//     choose_variant   from the sizes and the target's limits: the form, and what else is compiled in
//     lay_out          from the loaded code's occupancy: the grid, the scratch, and the kernel's arguments
#pragma once

#include "launch/sizing.h"
#include "schedule/arguments.h"
#include "schedule/forms.h"
#include "schedule/specialize.h"

enum { MAX_LAUNCHES = 8, VECTOR_BYTES = 16 };

// How a contraction's tile is made up. It has only ints, and so can be compared as bytes.
typedef struct {
    int teams[SIDES];   // the warps or the threads along its rows, and along its columns
    int patch[SIDES];   // the rows and the columns of each of those
    int step;           // how much of the depth it holds at a time
    int stages;         // of those in shared memory
    int widths[SIDES];  // of the vectors in which each operand is loaded
    int in_singles;     // whether it adds in f32
    int has_runs;       // and so deep that it has to join runs
    int is_split;       // along the depth, among several blocks
    int may_be_whole;   // and yet some launches have a single split, which finishes its tiles itself
    int has_left_apart; // and only the right panel in its stages, as in a nest
} Blocking;

// How a tile of lines is transformed. It has only ints too.
typedef struct {
    int length;
    int team;      // on a GPU: the threads that share a line
    int is_across; // neighbouring lanes take neighbouring lines, as they do in memory
} Transforming;

// A GPU thread holds `depth` vectors of `width` neighbouring elements at a time.
// On a CPU, `width` is how many accumulators may run side by side, or how many positions of a map run in lockstep.
typedef struct {
    Form form;
    int block, width, depth;
    bool has_unit_loop;       // a block may have to take several units of work
    bool unaligned;           // what it loads is aligned only for single elements
    int lines;                // that a block scans, folds or transforms side by side
    int kept;                 // candidates that a thread of a shortlist has in registers
    bool moves_runs;          // loads and stores with a Stride move whole vectors
    bool by_owner;            // of a member in a cluster: a position is run by the block that holds what it stores
    bool lies_across;         // likewise: neighbouring threads take neighbouring columns of a fold
    bool has_scratch_on_chip; // its scratch arrays, in shared memory
    bool is_optimistic;       // see optimism.h
    bool has_long_shares;     // of a member: a thread's last few items are not worth masks on all the others
    bool is_sparse;           // it has too few blocks for registers to be short
    Blocking blocking;        // of a contraction
    Blocking inner_blocking;  // of a nest
    Transforming fft;
    // Of a trip:
    int passes, unrolled; // of a stream: its passes, and the steps in a turn of its loop
    bool loads_rings;     // a stream of one pass has no halo, and reads the cells around a patch from memory
    bool alternates;      // between two halves of shared memory, which saves a barrier
    unsigned snug;        // bit k: axis k ends where a patch does
    int patch[TILE_AXES], threads[TILE_AXES]; // a thread's cells along each axis, and the block's threads
} Variant;

// The widest vectors that a kernel's tiled buffers are aligned for: all of them, and those that it writes. And the same
// for its runs.
typedef struct {
    int all, stores, runs[RUN_GROUPS];
} Alignment;

enum { MOST_GIVEN_BLOCKS = 1 << 20 }; // a larger grid that is asked for is laid out as if it had this many

// The blocks that run a cooperative kernel; see gpu/crew.h.
typedef struct {
    int blocks;   // 1, those of a cluster, or 0 for as many as the GPU holds
    int threads;  // of each
    bool on_chip; // they keep its arrays in their shared memory
    // Of a batch, and otherwise 0. Each block is then a crew of one, for some of the problems.
    int64_t problems, problems_a_block;
} Crew;

// What one launch has to do.
typedef struct {
    int64_t outer, along, inner;    // as in CommonArguments
    int64_t batches, rows, columns; // of a contraction, whose depth is `along`
    int64_t inner_depth;            // of a nest
    bool stands_for_others;         // of a contraction: its variant has to serve any sizes
    Alignment aligned;
    int64_t bins; // of a scatter; or the pieces of segments, a shortlist's length, or a partition's digit starts a row
    int64_t bin_rows;           // of a scatter: equal parts of its domain, each with its own part of the bins
    int64_t scratch_bytes;      // of one thread's scratch arrays
    int64_t room;               // of a rationed select, in elements
    int64_t first_pass, passes; // of a trip or a cooperative kernel
    int64_t parts;              // into which a stream is cut
    int sector_cells;           // if not 0, tiles meet at multiples of this along their rows where they can
    uint32_t serial;            // see TripLaunch
    bool backwards;             // see takes_turns_backwards
    // Of a member:
    Crew crew;
    bool has_shares, by_owner; // see gpu/crew.h
    bool is_one_of_many;       // and so had better have code that others can share
} Workload;

// From a step's hints, a file of sizes or the tuner; 0 leaves the choice to the form.
typedef struct {
    int block, items, grid;
} Sizes;

typedef struct {
    CommonArguments common; // but for the addresses and the first site
    uint64_t own[MAX_OWN_WORDS];
    RackArguments racks;
    int grid, dynamic_shared;
    size_t scratch_bytes;
    bool zero_scratch;
    int launches;                // each after the one before has ended; 0 if there is nothing to do
    int64_t tasks[MAX_LAUNCHES]; // on a CPU, in place of the grid
} Geometry;

// It leaves the alignment, and whatever follows `bins`, to the caller.
Workload measure_work(const Plan *plan, const Kernel *kernel, const Number *symbols);
Variant choose_variant(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes);
// `resident` is how many blocks fit on one multiprocessor.
Geometry lay_out(const Target *target, const Specialized *kernel, Variant variant, const Workload *work, Sizes sizes,
                 int resident);

bool variant_equal(Variant a, Variant b);
void variant_print(Text *text, Variant variant);
const char *variant_form_name(Variant variant);
int variant_dynamic_shared(const Specialized *kernel, Variant variant, const Workload *work);
// Whether it may need scratch that starts as zeros.
bool variant_zeroes_scratch(Variant variant);
// How many blocks have to fit on a multiprocessor, which bounds the registers; 0 leaves that to the driver.
int least_resident_blocks(const Chip *chip, const Specialized *kernel, Variant variant);
// About what the driver would say, for where there is none.
Resources estimate_resources(const Specialized *kernel, Variant variant);

// The number of the argument that is a kernel's first buffer, and how many arguments it has.
int first_buffer_argument(Variant variant);
int argument_count(const Specialized *kernel, Variant variant);

// The block that a kernel gets on a GPU when `wanted` is asked for.
int nearest_block(Pattern pattern, int wanted);
// Whether the forms for a pattern know each position's indices. If not, the kernel divides them out of the position.
bool forms_supply_indices(const Target *target, Pattern pattern);

// The positions that a block takes at a time.
static inline int64_t tile_size(Variant variant) {
    return (int64_t)variant.block * variant.width * variant.depth;
}

// The rows or the columns of a contraction's tile.
static inline int tile_lines(Blocking blocking, Side side) {
    return blocking.teams[side] * blocking.patch[side];
}

static inline int64_t work_positions(const Workload *work) {
    return work->outer * work->along * work->inner;
}

// In all the passes that a trip makes.
static inline double positions_visited(const Kernel *kernel, const Workload *work) {
    double positions = (double)work->outer * (double)work->along * (double)work->inner;
    return kernel->code.trip ? positions * (double)MAX(work->passes, 1) : positions;
}

// The blocks of a launch, or on a CPU the most tasks that one has.
static inline int64_t geometry_units(const Target *target, const Geometry *geometry) {
    int64_t most = 0;
    for (int launch = 0; launch < geometry->launches; launch++) most = MAX(most, geometry->tasks[launch]);
    return target_is_gpu(target) ? geometry->grid : most;
}

static inline int64_t trip_axis_size(const Workload *work, int axis) {
    return axis == 0 ? work->outer : axis == 1 ? work->along : work->inner;
}

// Every other launch of a stencil goes from the end to the start, so that it begins with what the one before has left
// in the cache.
static inline bool takes_turns_backwards(const Specialized *kernel) {
    return kernel->kernel->pattern == PATTERN_MAP && kernel->code.interior && !kernel->member;
}

// In bytes. A GPU moves both parts of a complex number at once.
static inline int element_alignment(const Target *target, Scalar type) {
    return scalar_bytes(target_is_gpu(target) ? type : scalar_part(type));
}
