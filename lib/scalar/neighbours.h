// Reads by offset. They stay abstract through planning, so that each kernel can give them its own meaning: a load with
// its border rule, a load without one, or a value from the thread next door.
#pragma once

#include "scalar/ir.h"

typedef enum {
    BORDER_RESULT,
    BORDER_KEEP,
    BORDER_PAD,
    BORDER_CLAMP,
    BORDER_WRAP,
    BORDER_REFLECT,
    BORDER_MIRROR
} BorderKind;

extern const char *const BORDER_NAMES[]; // ends with NULL

// One step and one border for each axis. Outside a padded border it is some element or other, for the caller to mask.
Inst *ir_neighbour(Builder *b, Scalar type, int field, Inst **steps, const BorderKind *borders, int rank);
BorderKind neighbour_border(const Inst *neighbour, int axis);
// Whether a step along `axis` from the current position stays in the domain.
Inst *ir_inside(Builder *b, int axis, Inst *step);

// What those two come to at a given index. The neighbour's index is never further away than the step.
Inst *index_stays_inside(Builder *b, Inst *index, Inst *step, Inst *size);
Inst *index_of_neighbour(Builder *b, BorderKind border, Inst *index, Inst *step, Inst *size);
