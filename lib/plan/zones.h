// Reads of neighbours as loads. Private to this folder.
#pragma once

#include "scalar/ir.h"

// Where a stencil is being computed.
typedef struct {
    const Shape *domain;
    Inst *const *indices;
    bool zoned; // at the kernel's own position, so that it can have an interior
} StencilSite;

// What IR_INSIDE and IR_NEIGHBOUR come to, in terms of IR_INTERIOR. With `by_indices` the offset can be taken apart.
Inst *lower_inside(Builder *b, const StencilSite *at, int axis, Inst *step);
Inst *neighbour_offset(Builder *b, const StencilSite *at, const Inst *neighbour, Inst *const *steps, bool by_indices);
const Function *body_for_zone(Arena *arena, const Function *body, bool interior);
// Yields what a Code's `zone` does, given the margins back and ahead of each axis.
void yield_zone(Builder *b, const StencilSite *at, Inst *const *margins);
