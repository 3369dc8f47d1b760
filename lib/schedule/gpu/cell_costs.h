// What one cell of a trip takes, as the models in trip_costs.h count it.
#pragma once

#include "schedule/gpu/trip.h"

typedef struct {
    double slots, reloaded_bytes; // in each pass
    double border_slots[ZONES];   // more, before LLVM drops those that a cell's place in its patch settles
    double slots_to_hand_in;      // for a thread, its folds
    int loaded_bytes, stored_bytes;
    int handed_on_bytes; // of those that are stored: what a stream of one pass need not
    int widest;          // of its sources and sinks, in bytes
    int taps;
    int branches;
    int operations; // by which its code grows
} CellCosts;

CellCosts survey_cell(const Chip *chip, const Specialized *kernel);
// Of the SLOTS_A_CYCLE, in one thread.
double slots_of(const Chip *chip, const Inst *inst);
// At the rate that a copy reaches.
double bytes_a_cycle(const Target *target);
