// How one launch of a kernel divides its work. The variant is chosen before code is generated, from the target's
// limits; the rest after loading, from occupancy, and it reaches the kernel as arguments.
#pragma once

#include "launch/sizing.h"
#include "schedule/specialize.h"

typedef enum {
    FORM_TILES,   // a map
    FORM_ROWS,    // a reduce with no inner axes: lanes share a row
    FORM_COLUMNS, // a reduce with inner axes: lanes take neighbouring columns
    FORM_RESIDENT,
    FORM_SCAN,         // all rows as one sequence
    FORM_SCAN_COLUMNS, // each lane walks down its own column
    FORM_PRIVATE_BINS, // a scatter into bins of each block's own, merged at the end
    FORM_SHARED_BINS,  // a scatter straight into the result
    FORM_PARTITION,
    FORM_TRIP,
    FORM_LOOP, // a cooperative kernel, and the two forms that only its members have
    FORM_SINGLE,
    FORM_SWEEP,
} Form;

extern const char *const FORM_NAMES[];

// What is compiled in. A GPU thread holds `depth` vectors of `width` neighbouring elements at a time.
// On a CPU, `width` is how many accumulators may run side by side, or how many positions of a map run in lockstep.
typedef struct {
    Form form;
    int block, width, depth;
    bool strides;   // a block may have to take several units of work
    bool unaligned; // what it loads is aligned only for single elements
    // Of a trip:
    bool alternates;                          // between two halves of shared memory, which saves a barrier
    unsigned snug;                            // bit k: axis k ends where a patch does
    int patch[TILE_AXES], threads[TILE_AXES]; // a thread's cells along each axis, and the block's threads
} Variant;

bool variant_equal(Variant a, Variant b);
void variant_print(Text *text, Variant variant);

// A kernel's arguments are these, then its buffers, then its uniforms; each is 64 bits.
typedef enum {
    SLOT_STATE,  // pointer to a RunState
    SLOT_REPORT, // pointer to a RunReport
    SLOT_SCRATCH,
    SLOT_FIRST_SITE, // added to the number of a check that fails
    SLOT_ORIGIN,     // the positions to visit are from here
    SLOT_END,        // up to here
    SLOT_OUTER,
    SLOT_ALONG,
    SLOT_INNER,
    SLOT_UNITS,      // pieces of work, each for one block or one task
    SLOT_LANES_LOG2, // lanes that share a row or lie across columns; copies of each private bin
    SLOT_SPLITS,     // units that share a row or a column
    SLOT_SPAN,       // consecutive elements or rows for one lane or task; the passes of a trip
    SLOT_BINS,       // of a scatter; of a row in a partition's table of first places; the room of a select
    SLOT_PASS,       // of a partition; the first of a trip; 1 for a stencil that goes backwards
    SLOT_PHASE,      // where a launch is several rounds
    SLOT_COUNT,
} Slot;

enum {
    POINTER_SLOTS = SLOT_FIRST_SITE,
    MAX_DIRECT_ARGUMENTS = 4096 / 8, // more go through one struct in device memory
    MAX_PHASES = 8,
    TICKET_COUNT = 4095,
    MAX_PLACES = 64, // that the arrays of a cooperative kernel take turns in
    VECTOR_BYTES = 16,
    MEMBER_BLOCK = 512,
    BINS_APART = 1024,       // the private bins of a CPU's tasks start at multiples of this
    FINISHED_TOGETHER = 256, // results of a reduce whose splits one task of a CPU folds
    SCRATCH_HEADER = 16,     // words, of which the first numbers the tiles of a look-back
};

// In device memory, one for each run. It is all zeros between launches unless there was a fault.
typedef struct {
    uint32_t stopped;               // by a fault, or by the host
    uint32_t tickets[TICKET_COUNT]; // count the blocks that have finished a row
} RunState;

// In memory that the host can read without a copy.
typedef struct {
    int64_t site; // from 1
    uint64_t culprit;
    int64_t position;

    // Of a cooperative kernel:
    int64_t passes, stopped;
    uint64_t places[MAX_PLACES]; // of the arrays that its loop joins
} RunReport;

// The widest vectors that a kernel's tiled buffers are aligned for: all of them, and those that it writes.
typedef struct {
    int all, stores;
} Alignment;

typedef struct {
    int64_t outer, along, inner;
    int64_t bins; // or the room of a select

    int64_t passes; // of a trip
    Alignment aligned;
} Workload;

// From a step's hints, a file of sizes or the tuner; 0 leaves the choice to the policy.
typedef struct {
    int block, items, grid;
} Sizes;

typedef struct {
    int64_t slots[SLOT_COUNT];
    int grid, dynamic_shared;
    size_t scratch_bytes;
    bool zero_scratch;
    int phases;
    int64_t tasks[MAX_PHASES];
} Geometry;

Variant choose_variant(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes);
// How many blocks have to fit on a multiprocessor, which bounds the registers; 0 leaves that to the driver.
int least_resident_blocks(const Chip *chip, const Specialized *kernel, Variant variant);
int variant_dynamic_shared(const Specialized *kernel, Variant variant, const Workload *work);
// `resident` is how many blocks fit on one multiprocessor.
Geometry lay_out(const Target *target, const Specialized *kernel, Variant variant, const Workload *work, Sizes sizes,
                 int resident);
// The block that a kernel gets when `wanted` is asked for.
int nearest_block(Pattern pattern, int wanted);

// The 32-bit words in which a fold's scalars pass between blocks.
int fold_words(const Fold *fold);
int widest_result(const Specialized *kernel); // in bytes
// The type of a private bin: narrower than the operands where their range shows that it cannot overflow.
Scalar private_bin_type(const Specialized *kernel, int scalar);

static inline int argument_count(const Specialized *kernel) {
    return SLOT_COUNT + kernel->buffers.count + kernel->uniform_count + kernel->counters.count;
}

// Whether a block of a scan may keep one total for the final fold, whichever tiles it happens to get.
static inline bool folds_in_any_order(const Code *code) {
    return code->fold && code->fold->exact && code->fold->commutative;
}

// Every other launch of a stencil goes from the end to the start, so that it begins with what the one before has left
// in the cache.
static inline bool takes_turns_backwards(const Specialized *kernel) {
    return kernel->kernel->pattern == PATTERN_MAP && kernel->code.interior && !kernel->member;
}

// Whether a scope of a body holds just a loop of arithmetic that a CPU has vectors for.
bool is_light_loop(const Inst *scope);

static inline bool has_inner_axes(const Specialized *kernel) {
    return kernel->kernel->axes.end < kernel->kernel->domain.rank;
}

// geometry_cpu.c
Variant choose_cpu_variant(const Target *target, const Specialized *kernel, const Workload *work);
void lay_out_on_cpu(const Target *target, const Specialized *kernel, Variant variant, const Workload *work,
                    Geometry *geometry);
