// What the files that run a split plan share. Private to this folder; all of it fails by unwinding an arena.
#pragma once

#include "exec/split/split.h"
#include "support/workers.h"

static inline int64_t range_length(RowRange range) {
    return MAX(range.end - range.first, 0);
}

static inline RowRange range_overlap(RowRange a, RowRange b) {
    return (RowRange){MAX(a.first, b.first), MIN(a.end, b.end)};
}

static inline RowRange range_scaled(RowRange range, int64_t factor) {
    return (RowRange){range.first * factor, range.end * factor};
}

// Some elements of a field, the first of which is at the start of the storage.
typedef struct {
    Storage *storage; // NULL if there are none
    RowRange range;
} Window;

// What one rank has of a field. Fields that a join has made the same share it.
typedef struct {
    int references;
    Scalar type;
    int64_t count;    // of all the field's elements
    int64_t capacity; // of `held`, if that grows
    Window held;
    Window near;   // a copy that a phase has used: on the device, or of the whole field
    bool gathered; // `near` is whole on every rank
    bool is_split;
    bool is_writable; // `held` was allocated for it, and so is no input and no view
    int64_t owners[]; // if it is split: the first element of each rank, and then the count
} Piece;

typedef struct {
    Storage *storage;
    size_t bytes;
} HostBlock;

typedef struct Split {
    Run *run;
    Device *device;
    const Ranks *ranks;
    SplitCode *code;
    const Plan *plan;
    Arena arena;
    Bindings slab;
    Piece **pieces; // by field
    Run **routines; // made when first needed
    bool streams;
    double room; // of the device, while it streams
    int depth;   // of loops

    Workers *crew; // which computes, uploads and downloads at once
    Stream up, down;
    char *pinned; // for messages, where the transport takes no device memory
    size_t pinned_bytes;
    VEC(HostBlock) large; // each is a spare while this is its only reference; the list never grows
    Traffic traffic;
} Split;

// One piece of work. Its arena releases whatever it still holds when it ends.
typedef struct {
    Arena arena;
    Split *split;
} Scope;

static inline void ensure(Scope *scope, bool ok) {
    if (!ok) arena_unwind(&scope->arena);
}

// Calls work(scope, context) in a scope of its own.
bool in_scope(Split *split, void (*work)(Scope *scope, void *context), void *context, Error *error);

// --- pieces.c

Piece *piece_new(Scope *scope, Scalar type, int64_t count, bool is_split);
Piece *piece_retain(Piece *piece);
// Takes over the reference.
void set_piece(Split *split, int field, Piece *piece);
// The piece of a field that has to have a value by now.
Piece *bound_piece(Scope *scope, int field);
// Whether other ranks hold elements that this one does not.
bool piece_is_spread(const Piece *piece);
RowRange piece_share(const Piece *piece, int rank);
size_t piece_bytes(const Piece *piece, RowRange range);
// Lengthens what a piece holds on the host, and returns the range of the new elements.
RowRange piece_extend(Scope *scope, Piece *piece, const Node *step, int64_t elements);

// Places for references, which the scope releases.
Storage **new_slots(Scope *scope, int count);
Piece **new_piece_slots(Scope *scope, int count);
// Releases what a slot holds, and takes over another reference.
void put(Storage **slot, Storage *storage);
// These two give a reference. Device memory is the pool's, also on a CPU.
Storage *allocate_for(Scope *scope, const Node *step, bool on_device, size_t bytes);
Storage *view_of(Scope *scope, Storage *storage, size_t offset);
bool is_only_reference(const Split *split, const Storage *storage);
void drop_host_spares(Split *split);
// Whether kernels can use it where it is.
bool is_usable(const Split *split, const Storage *storage, Scalar type);

// --- copies.c

typedef struct {
    void *data;
    bool on_gpu;
} Address;

typedef struct {
    Address to, from;
    size_t bytes;
} Copy;

typedef VEC(Copy) CopyVec;

// Elements that a phase has besides what the piece holds.
typedef struct {
    const Piece *piece;
    Window window;
} Ghost;

typedef VEC(Ghost) GhostVec;

Address address_in(const Storage *storage, size_t offset);
Address address_of(const Window *window, Scalar type, int64_t element);
// A window that has all of a range, or NULL. Without `ghosts` it is one of the piece's own.
const Window *find_window(const GhostVec *ghosts, const Piece *piece, RowRange range);
// Lists the copies that bring a range of elements to `to`, from wherever this rank has them.
void add_copies(Scope *scope, CopyVec *copies, const GhostVec *ghosts, const Piece *piece, RowRange range, Address to);
// Makes the copies, waits for them, and empties the list. It may be called on any thread.
bool copies_run(Split *split, Stream *stream, CopyVec *copies, Error *error);
void count_traffic(Split *split, const CopyVec *copies);
// The same, on the run's stream.
void copy_all(Scope *scope, CopyVec *copies);
void copy_one(Scope *scope, Copy copy);

// --- trade.c

typedef struct {
    int peer;
    bool sends;
    Address address;
    size_t bytes;
} Parcel;

// Messages between ranks, which all of them list in the same order.
typedef struct {
    Scope *scope;
    VEC(Parcel) parcels;
    CopyVec arrivals; // from the host's memory to the device's
    bool in_flight;
} Trade;

Trade *trade_new(Scope *scope);
void trade_add(Trade *trade, Parcel parcel);
// Sends a peer those of the elements that it wants which are this rank's.
void trade_offer(Trade *trade, const GhostVec *ghosts, const Piece *piece, RowRange wanted, int peer);
void trade_start(Trade *trade);
void trade_finish(Trade *trade); // does nothing a second time
// The same range for each rank.
RowRange *range_for_all(Scope *scope, RowRange range);
// Gives each rank the elements that it wants, as a reference in `slot`.
void gather_ranges(Scope *scope, const Piece *piece, const RowRange *wanted, const Node *step, bool on_device,
                   Storage **slot);
// Gives every rank all of a piece, as a reference in `slot`.
void gather_whole(Scope *scope, Piece *piece, const Node *step, bool on_device, Storage **slot);

// --- routines.c

// A routine takes over the references to its inputs, and gives ones to its outputs. Both are in the order of its ports.
// These two may be called on any thread once routine_ready has been.
void routine_ready(Scope *scope, const Routine *routine);
bool routine_start(Split *split, const Routine *routine, Storage **inputs, Error *error);
bool routine_finish(Split *split, const Routine *routine, Storage **outputs, Error *error);

// --- One phase in hand

typedef struct {
    int64_t origin, rows; // the origin lies in the array, and the rows may go round its end
    RowRange core;        // of the array's rows
    int64_t core_offset;
    bool stale_before, stale_after;
} Slab;

typedef struct {
    Scope *scope;
    Split *split;
    const Phase *phase;
    PhaseTime *time;
    Needs needs;
    int64_t halo;
    RowRange wanted;   // the rows that it computes: all, unless it is an update
    RowRange own;      // those of them that are this rank's
    bool takes_over;   // of an update: nothing else needs the fields that it updates
    bool hands_over;   // whether it may use up the fields that it replaces
    int64_t slab_rows; // the most, if it streams

    Storage **wholes;          // in the order of the phase's list
    Storage **fixed_bands;     // likewise
    Storage **folded, **fresh; // by accumulator
    Storage **operands;        // for the routines of partials
    Piece **results;           // by output of the main routine
    GhostVec ghosts;
    Trade *halos;
} Job;

// slabs.c
Slab slab_around(const Job *job, RowRange core);
// The rows that a rank computes.
RowRange rows_of_rank(const Job *job, int rank);
// By the symbols of the slab in hand.
RowRange band_rows(const Job *job, RowSymbols band);
// The elements of a port's field that a slab reads, in order. Returns how many ranges they are.
int port_ranges(Job *job, const Port *port, const Slab *slab, RowRange ranges[2]);
void bind_slab_symbols(Arena *arena, const SplitPlan *plan, const Phase *phase, Bindings *bindings, const Slab *slab);
void bind_slab(Job *job, const Slab *slab); // the same, in the split's own bindings
int64_t row_length(const Job *job, const Port *port);

// needs.c
// The most; 0 unless the run streams.
int64_t rows_in_a_slab(const Split *split, const Needs *needs);

// halos.c
// Starts to bring in the rows that other ranks hold of what this one's slabs read.
void request_rows(Job *job);
// Whether the rows that need no halo can be computed before it has come.
bool overlaps_exchange(const Job *job);
// Whether the interior may overwrite the rows of a field, which the phase replaces.
bool is_handed_over(const Job *job, const Port *port);

// chunks.c
// Runs a routine over the rank's rows.
void sweep_rows(Job *job, const Routine *routine);

// folds.c
// A reference to what is not rows: a whole field, or an accumulator.
Storage *port_operand(Job *job, const Port *port);
// Runs a routine that has no other ports, and takes its outputs. `slots` has room for either kind.
void run_without_rows(Job *job, const Routine *routine, Storage **slots);
// Folds in the fresh accumulators that there are.
void fold_fresh(Job *job);
// Leaves the fold of the earlier ranks' carries, or of all ranks' other accumulators.
void fold_across_ranks(Job *job, bool carries);
void finish_partials(Job *job);

// phase.c
// `passes` is 0 unless the phase is a loop's round. `takes_over` is as in Job.
void run_phase(Scope *outer, const Kernel *kernel, int64_t passes, bool takes_over);
// With the run's symbols as they are now. Its memory is left out unless the run streams.
Needs needs_in_hand(Split *split, Arena *arena, const Phase *phase);
Storage *whole_of(const Job *job, int field);             // not a reference
Storage *fixed_band_of(const Job *job, const Port *port); // likewise
void set_whole(Job *job, int field, Storage *storage);

// updates.c
// Gives the result of an update this rank's rows of the field that it updates, in the same memory if possible.
void start_from_old_rows(Job *job, const Port *port, Piece *result);

// sameness.c
// Fails on every rank unless all have the same program, params and inputs.
void check_same_problem(Scope *scope);

// actions.c
void split_actions(Scope *scope);

// results.c
// Makes the run's own fields hold all of a view.
void gather_view(Scope *scope, void *argument); // a View
