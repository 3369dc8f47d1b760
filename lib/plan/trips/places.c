// Lays arrays and domains in a trip's grid. A part lies where its subscripts say, and a step lies among what it reads:
//
//     the grid                      0 1 2 3 4 5 6 7
//     flux = u[1:] - u[:-1]         f f f f f f f          origin 0, with taps 0 and 1
//     u[1:-1] = u[1:-1] + ...         p p p p p p          origin 1, as it stores there
//     coarse = u[1::2]                c   c   c   c        origin 1, step 2
//     u[7] = u[6]                                 p        no axis; origin 7, with tap -1
//
// A placement comes only from an access that is always made and has no check. So all of it is inside the grid.
#include "plan/trips/maker.h"

#include "graph/facts.h"
#include "scalar/access.h"

Placement whole_grid(TripMaker *t) {
    Placement placement = {0};
    for (int axis = 0; axis < grid_of(t)->rank; axis++)
        placement.axes[axis] = (Lane){axis, 1, ir_int(t->facts, I64, 0)};
    return placement;
}

bool placements_equal(const TripMaker *t, const Placement *a, const Placement *b) {
    for (int axis = 0; axis < grid_of(t)->rank; axis++) {
        const Lane *one = &a->axes[axis];
        const Lane *other = &b->axes[axis];
        if (one->axis != other->axis || one->step != other->step || one->origin != other->origin) return false;
    }
    return true;
}

bool placement_is_thin(const TripMaker *t, const Placement *placement) {
    for (int axis = 0; axis < grid_of(t)->rank; axis++)
        if (placement->axes[axis].axis == NO_AXIS || placement->axes[axis].step > 1) return true;
    return false;
}

// --- Finding placements

static bool follows_counter(const Inst *value) {
    if (value->uniform || value->op == IR_COUNTER) return true;
    if (!op_is(value->op, OP_PURE)) return false;
    for (int i = 0; i < value->arg_count; i++)
        if (!follows_counter(value->args[i])) return false;
    return true;
}

static bool origin_is_plain(const Subscript *subscript) {
    for (int i = 0; i < subscript->origin.count; i++)
        if (!follows_counter(subscript->origin.addends[i].atom)) return false;
    return subscript->is_known;
}

static bool has_check(const Inst *value) {
    if (value->uniform) return false;
    if (value->op == IR_CHECK) return true;
    for (int i = 0; i < value->arg_count; i++)
        if (has_check(value->args[i])) return true;
    return false;
}

void cell_of_element(TripMaker *t, Builder *b, const Placement *placement, Inst *const *indices, Inst **cell) {
    for (int axis = 0; axis < grid_of(t)->rank; axis++) {
        const Lane *lane = &placement->axes[axis];
        cell[axis] = ir_import(b, t->facts->function, lane->origin, NULL, NULL);
        if (lane->axis == NO_AXIS) continue;
        Inst *distance = ir_binary(b, IR_MUL, indices[lane->axis], ir_int(b, I64, lane->step));
        cell[axis] = ir_binary(b, IR_ADD, distance, cell[axis]);
    }
}

// The origin is rebuilt from its sum, so that equal ones are one instruction.
static bool find_lane(TripMaker *t, const Shape *domain, Builder *b, Inst *cell, Lane *lane) {
    Subscript subscript = subscript_of(cell);
    if (!origin_is_plain(&subscript) || has_check(cell)) return false;
    *lane = (Lane){.axis = NO_AXIS};
    for (int axis = 0; axis < domain->rank; axis++) {
        if (!subscript.steps[axis]) continue;
        if (lane->axis != NO_AXIS || subscript.steps[axis] < 0) return false;
        lane->axis = axis;
        lane->step = subscript.steps[axis];
    }
    Sum origin = wrapping_sum_of(ir_import(t->facts, b->function, sum_build(b, &subscript.origin), NULL, NULL));
    lane->origin = sum_build(t->facts, &origin);
    return true;
}

bool place_by_access(TripMaker *t, const Shape *domain, Builder *b, int field, Inst *offset, Placement *placement) {
    if (offset_is_guarded(offset)) return false;
    Inst *indices[MAX_RANK];
    Inst *cell[MAX_RANK] = {0};
    Shape shape = graph_canonical_shape(t->p->graph, &field_at(t, field)->shape);
    value_of_field(t, field); // which places it
    indices_at(b, &shape, offset, indices);
    cell_of_element(t, b, &t->fields[field].placement, indices, cell);
    unsigned followed = 0;
    for (int axis = 0; axis < grid_of(t)->rank; axis++) {
        Lane *lane = &placement->axes[axis];
        if (!find_lane(t, domain, b, cell[axis], lane)) return false;
        if (lane->axis == NO_AXIS) continue;
        if (followed >> lane->axis) return false; // axes keep their order
        followed |= 1U << lane->axis;
    }
    for (int axis = 0; axis < domain->rank; axis++)
        if (!(followed >> axis & 1) && !dim_stretches(domain->dims[axis])) return false;
    return true;
}

// How far one lane lies beyond another, if they differ in nothing else.
static bool find_shift(const Lane *from, const Lane *to, int *shift) {
    Sum difference = wrapping_sum_of(to->origin);
    Sum start = wrapping_sum_of(from->origin);
    bool is_constant = sum_add(&difference, &start, -1) && !difference.count;
    bool is_near = difference.constant >= -2 * MAX_REACH && difference.constant <= 2 * MAX_REACH;
    *shift = (int)difference.constant;
    return from->axis == to->axis && from->step == to->step && is_constant && is_near;
}

static bool is_in_grid(const TripMaker *t, int field) {
    Role role = role_of(t, field);
    return role == ROLE_STAGE ||
           (!t->loop && role == ROLE_OUTSIDE && shape_equal(&field_at(t, field)->shape, grid_of(t)));
}

bool place_by_reads(TripMaker *t, const Shape *domain, Builder *b, Placement *placement) {
    InstVec loads = {0};
    EACH_INST (inst, b->function->body)
        if (inst->op == IR_LOAD && is_in_grid(t, inst->index)) PUSH(t->scratch, loads, inst);
    int least[MAX_RANK] = {0};
    int most[MAX_RANK] = {0};
    bool is_placed = false;
    EACH (load, loads) {
        Placement other = {0};
        if (!place_by_access(t, domain, b, (*load)->index, (*load)->args[0], &other)) continue;
        if (!is_placed) *placement = other;
        is_placed = true;
        for (int axis = 0, shift; axis < grid_of(t)->rank; axis++) {
            if (!find_shift(&placement->axes[axis], &other.axes[axis], &shift)) continue;
            least[axis] = MIN(least[axis], shift);
            most[axis] = MAX(most[axis], shift);
        }
    }
    for (int axis = 0; is_placed && axis < grid_of(t)->rank; axis++) {
        Sum origin = wrapping_sum_of(placement->axes[axis].origin);
        origin.constant += least[axis] + (most[axis] - least[axis]) / 2;
        placement->axes[axis].origin = sum_build(t->facts, &origin);
    }
    return is_placed;
}

// --- From cells to positions

static bool spans_axis(const TripMaker *t, const Shape *shape, const Lane *lane, int axis) {
    return lane->axis != NO_AXIS && lane->step == 1 && ir_is_int(lane->origin, 0) &&
           dim_equal(graph_canonical(t->p->graph, shape->dims[lane->axis]), grid_of(t)->dims[axis]);
}

Inst *locate_cell(TripMaker *t, Builder *b, const Shape *domain, const Placement *placement, Inst **indices) {
    Inst *zero = ir_int(b, I64, 0);
    Inst *inside = ir_bool(b, true);
    for (int axis = 0; axis < domain->rank; axis++) indices[axis] = zero;
    for (int axis = 0; axis < grid_of(t)->rank; axis++) {
        const Lane *lane = &placement->axes[axis];
        Inst *cell = ir_domain_index(b, grid_of(t), axis);
        Inst *origin = ir_import(b, t->facts->function, lane->origin, NULL, NULL);
        if (lane->axis == NO_AXIS) {
            inside = ir_binary(b, IR_AND, inside, ir_binary(b, IR_EQ, cell, origin));
            continue;
        }
        indices[lane->axis] = cell;
        if (spans_axis(t, domain, lane, axis)) continue;
        Inst *step = ir_int(b, I64, lane->step);
        Inst *distance = ir_binary(b, IR_SUB, cell, origin);
        Inst *length = ir_binary(b, IR_MUL, ir_dim(b, graph_canonical(t->p->graph, domain->dims[lane->axis])), step);
        inside = ir_binary(b, IR_AND, inside, ir_binary(b, IR_LE, origin, cell));
        inside = ir_binary(b, IR_AND, inside, ir_binary(b, IR_LT, distance, length));
        inside = ir_binary(b, IR_AND, inside, ir_binary(b, IR_EQ, ir_binary(b, IR_MOD, distance, step), zero));
        indices[lane->axis] = ir_binary(b, IR_DIV, distance, step);
    }
    return inside;
}

// --- Sources and sinks

bool rows_are_dense(const TripMaker *t, const Shape *shape, const Placement *placement) {
    int rank = grid_of(t)->rank;
    for (int axis = t->kernel->axes.end; axis < rank; axis++) {
        const Lane *lane = &placement->axes[axis];
        if (!spans_axis(t, shape, lane, axis) || shape->rank - lane->axis != rank - axis) return false;
    }
    return true;
}

static Inst *offset_in_grid(TripMaker *t, Builder *b) {
    Inst *offset = NULL;
    for (int axis = leading_tile_axis(grid_of(t)->rank); axis < TILE_AXES; axis++) {
        Shape axes = axes_along(t, axis);
        Inst *size = ir_element_count(b, &axes);
        Inst *index = cell_input(b, axis, CELL_INDEX, size);
        offset = offset ? ir_ternary(b, IR_OFFSET, offset, size, index) : index;
    }
    return offset;
}

const Function *locate_element(TripMaker *t, const Shape *shape, const Placement *placement) {
    Builder *b = ir_begin(t->scratch);
    Inst *indices[MAX_RANK];
    Inst *inside = locate_cell(t, b, shape, placement, indices);
    Shape sizes = graph_canonical_shape(t->p->graph, shape);
    for (int axis = 0; axis < shape->rank; axis++)
        indices[axis] = ir_subscript(b, indices[axis], ir_dim(b, sizes.dims[axis]));
    ir_result(b, ir_select(b, inside, ir_flatten(b, &sizes, indices), ir_int(b, I64, 0)));
    ir_result(b, inside);

    Builder *lowered = ir_begin(t->scratch);
    find_grid_indices(t, lowered, indices);
    Function *function = ir_copy(lowered, b->function, at_indices, indices);
    if (ir_is_int(inside, true) && shape_equal(&sizes, grid_of(t)))
        function->results.items[0] = offset_in_grid(t, lowered);
    return ir_optimize(t->p->arena, function, MAX_ELEMENTS);
}

int source_value(TripMaker *t, int field, const Placement *placement) {
    for (int value = 0; value < t->values.count; value++)
        if (t->values.items[value].field == field && placements_equal(t, &t->values.items[value].placement, placement))
            return value;
    return add_value(t, field_at(t, field)->type, (ValueState){field, .placement = *placement});
}
