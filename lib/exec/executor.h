// What the files that carry out a plan share. Private to this folder; all of it fails by unwinding the run's arena.
#pragma once

#include "exec/run.h"

static inline void must(Run *run, bool ok) {
    if (!ok) arena_unwind(&run->arena);
}

// buffers.c
// These two give a reference, which has to go straight into a field or be parked.
Storage *allocate_like(Run *run, int field, size_t bytes);
Storage *allocate_scratch(Run *run, size_t bytes, bool ordered, const char *purpose, const Kernel *kernel);
// Gives up a reference. If it was the last, later work on the stream may use the memory.
void retire(Run *run, Storage **storage);
// A new place for a reference that the action in hand needs, good until the next. A failure releases them all.
Storage **park(Run *run);
void retire_parked(Run *run);
// Makes a section's joined fields stand for what is parked from `first` on, and retires all else that is parked.
void take_joins(Run *run, const Section *section, int first);
void allocate_field(Run *run, int field);
// For an update. `takes_over` says that nothing else in the plan needs the field that it updates.
void inherit_field(Run *run, int field, bool takes_over);
void upload_field(Run *run, int field);
// From a leaf on the host; NULL leaves it unbound.
void restore_field(Run *run, int field, const Array *saved);
// Makes room in a history for the frame of the pass in hand, and returns how many frames fit.
int64_t extend_history(Run *run, int field);
// The storage of a field that has to have a value by now.
Storage *bound_storage(Run *run, int field);
// The widest vector of a type that some memory is aligned for.
int alignment_of(const Storage *storage, Scalar type);

// launch.c
void launch_kernel(Run *run, int kernel);
// Launches a kernel whose prologue's values are in the bindings.
void launch_choice(Run *run, const Choice *choice);
uint64_t *clear_arguments(Run *run, int count);
// Writes the arguments that come before the buffers, and returns the word after them. Also parks the scratch.
uint64_t *write_geometry(Run *run, const Specialized *kernel, Variant variant, const Geometry *geometry,
                         uint64_t *words);
// From the prologue's values.
void write_uniforms(const Run *run, const Specialized *kernel, uint64_t *words);
// Launches with the run's arguments, and times that if the run is profiled.
void submit(Run *run, const Choice *choice, const Loaded *loaded, const Geometry *geometry);

// rations.c
// Allocates the rationed fields, launches, and fetches the count.
void launch_rationed(Run *run, Choice *choice);
// False unless a field is such a count.
bool rationed_count(const Run *run, int field, int64_t *count);

// trips.c
// Makes some passes from the loop's counter on, up to `end`, which it lowers if it finds that the loop stops sooner.
// False if they are too few.
bool run_trip(Run *run, const Section *section, const Strategy *strategy, int64_t *end);

// cooperate.c
// Runs passes of a loop, from its counter on, until it ends or its histories are full. False if it cannot.
// It may then have chosen another strategy.
bool cooperate(Run *run, int section, Strategy *strategy, bool *stopped);
// Carries out the stretch that starts with action `first`, if there is one before `end`. Returns the first action that
// it has not carried out. It has to be asked of each action that the host comes to, from the plan's first on.
int run_stretch(Run *run, int first, int end);
