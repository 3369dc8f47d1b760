// Which code one launch of a kernel runs, given the sizes in hand.
#pragma once

#include "exec/bindings.h"

enum { WIDEST_VECTOR = 16 };

static inline Alignment aligned_for(int width) {
    return (Alignment){width, width, {width, width, width, width}};
}

typedef struct {
    Wanted wanted;
    Workload work;
    Sizes sizes;
    const char *origin; // of the sizes
} Choice;

// Picks the typical or the general version, and leaves its prologue's values in the bindings.
KernelVersion *choose_version(Program *program, PlanCode *code, int kernel, Bindings *bindings, Error *error);
// Whether a version's assumptions hold, by its prologue's values in the bindings.
bool assumptions_hold(const KernelVersion *version, const Bindings *bindings);
// `trial`, if not NULL, replaces any sizes from files. The version's prologue has its values in the bindings.
Choice choose_launch(Program *program, const Plan *plan, KernelVersion *version, const Bindings *bindings,
                     Alignment aligned, const Sizes *trial);
// The same, but for the variant.
Choice choose_sizes(const Program *program, const Plan *plan, KernelVersion *version, const Number *symbols,
                    Alignment aligned, const Sizes *trial);
// For a trip.
void take_tiling(Choice *choice, const Tiling *tiling);

// The bytes that a kernel reads and writes if it touches each element that it needs once.
double bytes_moved(const Plan *plan, const Kernel *kernel, const Number *symbols);
size_t field_bytes(const Plan *plan, int field, const Number *symbols);
