// What the CPU's forms share. Private to lib/schedule.
//
// Pieces of work depend on sizes alone, never on the number of threads, wherever that could change the bits of a
// result. The exception is a scatter of floats, whose order is free.
#pragma once

#include "schedule/cpu/strips.h"
#include "schedule/rules.h"

enum {
    MAX_SPLITS = 64, // of one fold or scan
    COARSE = 4,      // grains in a task that leaves totals behind it
};

Variant cpu_variant(int width);
// For a form with nothing to choose.
Variant vary_nothing(const Demand *d);
// How many accumulators of each of the kernel's folds fit side by side on the stack, up to `most`.
int lanes_for(const Specialized *kernel, int most);

// How many positions are worth a task.
int64_t grain_of(const Specialized *kernel);
// Cuts `count` things into units of about `each`, but no more than `most` of them. Returns how many each unit gets.
int64_t cut_into_units(Layout *l, int64_t count, int64_t each, int64_t most);
void add_launch(Layout *l, int64_t tasks);
// Cuts positions that have nothing to do with one another into units, and adds their launch. Returns how many a task
// gets.
int64_t cut_into_runs(Layout *l);

// Counts the strips, and leaves `for_a_unit` to the caller.
Strips cut_into_strips(const Layout *l);
int64_t strip_positions(const Layout *l);
