// Running a split plan: in chunks through a device that is too small for it, or shared among ranks, or both.
#pragma once

#include "exec/run.h"

// Elements or rows, from `first` up to `end`.
typedef struct {
    int64_t first, end;
} RowRange;

typedef struct {
    int64_t slabs;
    double ms;
} PhaseTime;

// What the latest execution has moved, and where its time went.
typedef struct {
    bool streamed;
    double uploaded, downloaded, sent; // bytes
    int64_t messages;
    const Plan *plan;
    PhaseTime *phases; // by kernel
} Traffic;

// It unwinds through the run's arena. What cannot be streamed is refused before any work.
void split_execute(Run *run, bool streams);
void split_free(struct Split *split);
// Drops all that a failed execution has left.
void split_recover(struct Split *split);
const Traffic *split_traffic(const struct Split *split);

// --- Arrays that ranks share. Every rank has to make these calls.

// A rank's share of so many rows.
RowRange share_of(int64_t rows, int rank, int ranks);
// Binds the rows of an input that come after those of the ranks before.
bool run_bind_part(Run *run, const char *name, Array *part, Error *error);
// This rank's share of the rows of a result; all of one of rank 0.
Array *run_result_part(Run *run, const char *name, int64_t *first_row, Error *error);
// Gives rank 0 some elements of a result, or all of it without `elements`, on the host. The others get no elements.
Array *run_result_for_root(Run *run, const char *name, const RowRange *elements, Error *error);
// During an execution, for effects. A field's first elements, as a reference on the host; the other ranks get none.
Storage *split_field_for_root(struct Split *split, int field, int64_t count, Error *error);
bool split_has_field(const struct Split *split, int field);
// Makes the run's own fields hold all of a view.
bool run_gather(Run *run, const View *view, Error *error);

// --- What `explain` and a run both go by

typedef struct {
    double fixed, per_row; // bytes of device memory, for a slab of so many rows
    double moved_per_row;  // into the slab and out of it
    int64_t rows, reach;
} Needs;

// `slab` holds the plan's symbols, and gets those of the slab. It unwinds through the arena.
Needs phase_needs(Arena *arena, Program *program, SplitCode *code, const Phase *phase, Bindings *slab);
// The same, without the bytes.
Needs phase_reach(Arena *arena, const SplitPlan *plan, const Phase *phase, Bindings *slab);
// How many rows a slab may have within `room`; never fewer than one and its halo.
int64_t rows_that_fit(const Needs *needs, double room);
// How many passes of a loop make a round. `slab_rows` is 0 unless it streams.
int64_t passes_per_round(const Needs *needs, int64_t slab_rows, int ranks, bool on_gpu);
// Why a phase does not fit in `room`, or NULL.
const char *obstacle_to_streaming(Arena *arena, const SplitPlan *plan, const Phase *phase, const Needs *needs,
                                  const Number *symbols, double room);
// The least that it needs.
double least_room(const Needs *needs);
// Bindings for the symbols of a plan's routines. Sizes that are not known from the start are 0 unless `all_known`.
void slab_bindings_init(Arena *arena, Bindings *slab, const SplitPlan *plan);
void slab_bindings_take(Bindings *slab, const SplitPlan *plan, const Number *symbols, bool all_known);
