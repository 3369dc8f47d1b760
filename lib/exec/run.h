// One thread's use of a program: its bindings, its buffers, and the work that it has in flight.
#pragma once

#include "exec/densify.h"
#include "exec/effects.h"
#include "exec/forecast.h"
#include "exec/stretch.h"

typedef struct {
    const Kernel *kernel;
    Choice choice;
    void *function;
    int grid;
    int64_t launches;
    double ms, bytes, positions; // of them all
    int64_t units;               // the most that one had; see geometry_units
} KernelTime;

// Where the latest run's time went. Measuring waits after every piece of work.
typedef struct {
    bool enabled;
    double allocation_ms, upload_ms, upload_bytes;
    double copy_ms, copy_bytes; // for updates that cannot be in place
    double download_ms;         // of the outputs, when they were delivered
    KernelTime *kernels;
} Profile;

// What a select had when it last ran.
typedef struct {
    int64_t room, count;
} Ration;

// What ranks compare of an input.
typedef struct {
    enum { PRINT_NOT_TAKEN, PRINT_NOT_NEEDED, PRINT_OF_FILE, PRINT_OF_CONTENTS } kind;
    uint64_t value;
} Fingerprint;

typedef struct ikra_run {
    Program *program;
    Device *device;
    Arena arena;
    Bindings bindings;
    int input_fields;          // which come first among the fields
    bool resolved;             // whether the symbols follow from the bindings
    bool *touched;             // by symbol: set since the kept fields were made
    bool *rebound;             // by field of an input: likewise
    Number *kept_for;          // the symbols that they were made for
    bool forgets;              // keeps nothing, so that every timed run does all the work; and has no effects
    const Sizes *trial;        // of the tuner
    Array **destinations;      // by output: the caller's memory for it, or NULL
    int64_t **parts;           // by input: the first row of each rank if each has bound only its own, or else NULL
    int64_t *part_starts;      // the memory for those
    Fingerprint *fingerprints; // by input
    VEC(Densifier) densifiers;

    bool streams, device_is_full; // with the present bindings; and as of the latest allocation
    struct Split *split;          // NULL unless the latest execution was of a split plan

    PlanCode *code;
    int field_capacity, action_capacity;
    Storage **fields;
    Storage **lent;       // by field: the caller's memory that it may be computed in; not a reference
    bool *needed;         // by field
    bool *skipped;        // by action
    Ration *rations;      // by kernel
    VEC(Storage *) spare; // done with, but perhaps still in use by work on the stream
    VEC(Storage *) parked;
    VEC(uint64_t) arguments;
    Arena sent;           // copies of those that are being uploaded, until the stream is next waited for
    Strategy *strategies; // by section
    Stretches stretches;
    int depth; // of loops

    Stream stream;
    Storage *state;
    RunReport *report;
    bool in_flight, may_have_faulted, has_results;
    bool fault_needs_sizes; // of the pass in hand, to be worded
    bool cannot_cooperate;  // the device has refused such a launch in this execution
    uint32_t launches;
    bool goes_backwards; // as the latest stencil did
    Effects effects;
    Profile profile;
    bool has_profiler; // from outside, which is told of ranges; see ranges.h
    int open_ranges;

    // Other threads use these.
    pthread_mutex_t cancel_lock;
    bool executing;
    atomic_bool cancelled;
    _Atomic int64_t passes, most_passes; // of the outermost loop in hand
    atomic_bool device_counts;           // in the report
} Run;

static inline const Ranks *ranks_of(const Run *run) {
    return &run->program->context->ranks;
}

// A routine's run shares the state and the report of `outer`, which is otherwise NULL.
Run *run_new(Program *program, const Run *outer, Error *error);
void run_free(Run *run);

bool run_bind(Run *run, const char *name, Array *array, Error *error);
bool run_set(Run *run, const char *name, Scalar type, Number value, Error *error);
bool run_set_complex(Run *run, const char *name, const double parts[2], Error *error);
bool run_unset(Run *run, const char *name, Error *error);
// Takes back all that has been bound and set, and drops the results. The run has to be idle.
void run_reset(Run *run);
// NULL takes the caller's memory away again.
bool run_bind_output(Run *run, const char *name, Array *array, Error *error);
// With the present bindings. A size that only running can tell is -1, unless the run has its results.
bool run_output_extent(Run *run, const char *name, Extent *extent, Error *error);
// The same for all outputs: after the first call has succeeded, the second gives each.
bool run_foresee(Run *run, Strictness strictness, Error *error);
Extent run_foreseen_extent(const Run *run, int output);
// Fails if the file of a mapped input has changed.
bool run_check_mapped_files(const Run *run, Error *error);
// Binds random data to every input that has none.
bool run_bind_samples(Run *run, Error *error);

// `stream` is the caller's, or NULL for the run's own.
bool run_start(Run *run, void *stream, Error *error);
// Does nothing if nothing is in flight.
bool run_wait(Run *run, Error *error);
// An output or a kept array of the latest run.
Array *run_result(Run *run, const char *name, Error *error);

// Binds each input to the output of its name.
bool run_feed_back(Run *run, Error *error);

// These two may be called from any thread. They give false if nothing is executing, and if no loop is.
bool run_cancel(Run *run);
bool run_progress(const Run *run, int64_t *passes, int64_t *most);

// --- Between the files of this folder

// Starts an execution, of which `work` is all. It unwinds through the run's arena when it fails.
bool run_start_with(Run *run, void *stream, void (*work)(void *), void *context, Error *error);
// As run_start, but with no other rank, and without streaming.
bool run_start_alone(Run *run, void *stream, Error *error);
// Takes the plan that suits the symbols, and unwinds likewise.
void run_adopt_plan(Run *run);
// An array is held beside its conversion only if it may change. This says which of the two counts as given.
Array *input_to_hold(Array *given, Array *converted);
// As bindings_take, and forgets all that came of the input.
void run_take_input(Run *run, int input, Array *given, Array *converted);
// Takes afresh what the host program may have changed, and orders the stream after its work. It unwinds likewise.
void run_refresh_inputs(Run *run);
const Array *run_input_leaf(const Run *run, int field);
// NULL unless the run has a result of that name.
const View *run_find_result(const Run *run, const char *name, Error *error);
// Returns false.
bool run_report_cancellation(Error *error);
// Runs the plan's actions. It unwinds through the run's arena when it fails.
void run_actions(Run *run);
// Before and after those actions, and unwinding likewise.
void run_lend_destinations(Run *run);
void run_fill_destinations(Run *run);
bool run_is_idle(const Run *run, Error *error);
// Fails if the run's device cannot use an array where it says that it is.
bool run_check_memory(Run *run, const char *name, const Array *array, Error *error);
// Of an output: in the run's fields, or in an input that no kernel read.
Storage *run_storage(const Run *run, int field);
// Waits for the stream, and reports any fault.
bool run_settle(Run *run, Error *error);
// Ends the execution in flight, whatever the state of the caller's stream.
bool run_finish(Run *run, Error *error);
bool run_clear_faults(Run *run, Error *error);
void run_drop_split(Run *run);
void run_drop_spares(Run *run);
// Drops the previous results, but for the kept ones that are still current.
void run_drop_results(Run *run);
// Does that, and marks what then need not run.
void run_skip_what_is_kept(Run *run);
void run_begin_progress(Run *run, int64_t most_passes);
// Returns whether it had been cancelled.
bool run_set_executing(Run *run, bool executing);
void run_drop_field(Run *run, int field);
// Words the use of a joined field that has been left unbound as an error, and returns false.
bool run_report_unbound(const Run *run, int field, Error *error);

int input_field_count(const Graph *graph);

// room.c. Each refuses a run that surely cannot fit in the host's memory.
bool run_choose_streaming(Run *run, Error *error);             // for the plan in hand
bool run_check_room_for_results(const Run *run, Arena *arena); // of a run that streams; the error is the arena's
bool run_check_room_for_samples(const Run *run, Error *error);
