// Where the scratch arrays of a launch lie. This holds for any form: each thread that can be running has its own racks,
// in a GPU's shared memory if enough threads then fit, and otherwise after the form's own scratch.
//
// On a GPU the threads of a block take turns within each cell, so that equal subscripts make one access:
//
//     cell 0 of thread 0, 1, 2 ... | cell 1 of thread 0, 1, 2 ... | ...
#pragma once

#include "schedule/schedule.h"

enum { RACK_ALIGNMENT = 8 }; // of a thread's bytes in each

// From the values of the kernel's prologue; 0 if it has no scratch arrays.
int64_t scratch_bytes_a_thread(const Specialized *kernel, const Number *prologue_values);
// Fills in a block that suits the arrays, and a grid that bounds their memory.
Sizes sizes_for_scratch(const Target *target, const Specialized *kernel, const Workload *work, Sizes sizes);
// `variant` is the form's own, so far.
bool scratch_fits_on_chip(const Target *target, const Specialized *kernel, const Workload *work, Variant variant);
// After the form has laid out its own.
// The positions that take turns within each cell: a block's threads, or a chunk that a CPU runs in lockstep.
int scratch_interleaving(const Target *target, Variant variant);
void lay_out_scratch(const Target *target, Variant variant, const Workload *work, Geometry *geometry);
