// Splits a kernel with stencils into two zones. Where no neighbourhood leaves the domain, a copy of the body runs that
// knows nothing of borders (loop partitioning, as in Halide; Ragan-Kelley et al., 2013).
//
//     b b b b b b      Each read of a neighbour is first built for both zones, as a select on IR_INTERIOR. Copying the
//     b i i i i b      body with that true, and again with it false, then folds the other half away. A third function,
//     b i i i i b      the zone, tells a form which copy a position needs, and for how long along its row.
//     b b b b b b
#include "plan/zones.h"

#include "scalar/neighbours.h"
#include "scalar/offsets.h"
#include "scalar/passes.h"

static Inst *in_interior(Builder *b, const StencilSite *at) {
    return at->zoned ? ir_input(b, IR_INTERIOR, BOOL, 0) : ir_bool(b, false);
}

Inst *lower_inside(Builder *b, const StencilSite *at, int axis, Inst *step) {
    Inst *inside = index_stays_inside(b, at->indices[axis], step, ir_dim(b, at->domain->dims[axis]));
    return ir_select(b, in_interior(b, at), ir_bool(b, true), inside);
}

Inst *neighbour_offset(Builder *b, const StencilSite *at, const Inst *neighbour, Inst *const *steps, bool by_indices) {
    Inst *indices[MAX_RANK];
    Inst *zero = ir_int(b, I64, 0);
    Inst *distance = zero;
    Inst *interior = in_interior(b, at);
    for (int axis = 0; axis < at->domain->rank; axis++) {
        Inst *size = ir_dim(b, at->domain->dims[axis]);
        Inst *index = at->indices[axis];
        indices[axis] = index_of_neighbour(b, neighbour_border(neighbour, axis), index, steps[axis], size);
        distance = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, distance, size), steps[axis]);
        if (!by_indices || indices[axis] == index) continue;
        Inst *either = ir_select(b, interior, ir_binary(b, IR_ADD, index, steps[axis]), indices[axis]);
        indices[axis] = ir_ternary(b, IR_BOUNDED, either, zero, size);
    }
    Inst *offset = ir_flatten(b, at->domain, indices);
    if (by_indices || !at->zoned) return offset;
    // The distance is within the array, which keeps the sum as narrow as a position.
    Inst *count = ir_element_count(b, at->domain);
    if (!ir_is_const(distance)) distance = ir_ternary(b, IR_BOUNDED, distance, ir_unary(b, IR_NEG, count), count);
    Inst *moved = ir_binary(b, IR_ADD, ir_position(b), distance);
    return ir_select(b, interior, ir_ternary(b, IR_BOUNDED, moved, zero, count), offset);
}

static Inst *settle_zone(void *interior, Builder *b, const Inst *old, UNUSED Inst **args) {
    return old->op == IR_INTERIOR ? ir_bool(b, *(const bool *)interior) : NULL;
}

const Function *body_for_zone(Arena *arena, const Function *body, bool interior) {
    return ir_optimize(arena, ir_copy(ir_begin(arena), body, settle_zone, &interior), MAX_ELEMENTS);
}

void yield_zone(Builder *b, const StencilSite *at, Inst *const *margins) {
    const Shape *domain = at->domain;
    int last = domain->rank - 1;
    while (last > 0 && ir_is_int(margins[2 * last], 0) && ir_is_int(margins[2 * last + 1], 0)) last--;
    Inst *interior = ir_bool(b, true);
    Inst *end = NULL;
    for (int axis = 0; axis <= last; axis++) {
        Inst *size = ir_dim(b, domain->dims[axis]);
        Inst *index = at->indices[axis];
        Inst *back = margins[2 * axis];
        Inst *front = ir_binary(b, IR_SUB, size, margins[2 * axis + 1]);
        Inst *early = ir_binary(b, IR_AND, interior, ir_binary(b, IR_LT, index, back));
        interior = ir_binary(b, IR_AND, interior, ir_binary(b, IR_LE, back, index));
        if (front != size) interior = ir_binary(b, IR_AND, interior, ir_binary(b, IR_LT, index, front));
        end = ir_select(b, interior, front, ir_select(b, early, ir_binary(b, IR_MIN, back, size), size));
    }
    Shape rest = shape_slice(domain, last + 1, domain->rank);
    Inst *whole = ir_binary(b, IR_MUL, ir_binary(b, IR_SUB, end, at->indices[last]), ir_element_count(b, &rest));
    ir_result(b, interior);
    ir_result(b, ir_binary(b, IR_SUB, whole, ir_flatten(b, &rest, at->indices + last + 1)));
}
