// Choosing a cooperative kernel, for a loop or for a stretch of small steps: its crew, its members and its homes.
#pragma once

#include "exec/choice.h"

struct LoopSetting;

// Its lists are reused from one choice to the next.
typedef struct {
    Lineup lineup;
    double us;           // of its script, by the model
    Counts counts;       // of its groups
    VEC(Choice) choices; // of its members
    Choice choice;       // of itself
    int dynamic_shared;
    int aligned_width; // that it was chosen for
} Cooperative;

// What a pass of a loop would take with its arrays on the chip, by the model. Infinite if it cannot run so, or if
// another crew would be faster. The loop's sizes have to be known, and at their largest.
double on_chip_pass_us(const struct LoopSetting *c, int section);
// Says why a loop gets no cooperative kernel, or else fills in `chosen`. `host_us` is what the model gives a pass that
// is launched from the host.
const char *choose_cooperation(const struct LoopSetting *c, int section, double host_us, Cooperative *chosen);

// The largest crew that keeps arrays on the chip.
Crew largest_crew_on_chip(const Program *program);
// Fills in `chosen` for a stretch that fits on the chip. False if its kernels cannot be members.
bool choose_for_stretch(const struct LoopSetting *c, Script script, Cooperative *chosen);

// Sets the sizes of a loop's parts to the largest that they can be, which is what a cooperative kernel is laid out for.
void take_largest_sizes(const Plan *plan, int section, Number *symbols);
// Its grid, if `resident` of its blocks fit on a multiprocessor.
int cooperative_grid(const Target *target, const Cooperative *chosen, int resident);
