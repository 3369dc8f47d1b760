#include "scalar/neighbours.h"

const char *const BORDER_NAMES[] = {"result", "keep", "pad", "clamp", "wrap", "reflect", "mirror", NULL};

enum { BORDER_BITS = 4 };

Inst *ir_neighbour(Builder *b, Scalar type, int field, Inst **steps, const BorderKind *borders, int rank) {
    Model model = {.op = IR_NEIGHBOUR, .type = type, .index = field, .arg_count = rank, .args = steps};
    for (int axis = 0; axis < rank; axis++) model.value.u |= (uint64_t)borders[axis] << (BORDER_BITS * axis);
    return ir_make(b, model);
}

BorderKind neighbour_border(const Inst *neighbour, int axis) {
    return (BorderKind)((neighbour->value.u >> (BORDER_BITS * axis)) % (1 << BORDER_BITS));
}

Inst *ir_inside(Builder *b, int axis, Inst *step) {
    return ir_make(b, (Model){.op = IR_INSIDE, .type = BOOL, .index = axis, .arg_count = 1, .args = &step});
}

static Inst *integer(Builder *b, int64_t value) {
    return ir_int(b, I64, value);
}

// With the step on the side of the size, nothing is left for a position to do but compare.
Inst *index_stays_inside(Builder *b, Inst *index, Inst *step, Inst *size) {
    Inst *low = ir_binary(b, IR_LE, ir_unary(b, IR_NEG, step), index);
    return step->range.high <= 0
               ? low
               : ir_binary(b, IR_AND, ir_binary(b, IR_LT, index, ir_binary(b, IR_SUB, size, step)), low);
}

// After so many steps a border repeats itself.
static Inst *period_of(Builder *b, BorderKind kind, Inst *size) {
    if (kind == BORDER_WRAP) return size;
    Inst *twice = ir_binary(b, IR_ADD, size, size);
    if (kind == BORDER_REFLECT) return twice;
    return ir_binary(b, IR_MAX, ir_binary(b, IR_SUB, twice, integer(b, 2)), integer(b, 1));
}

// The second half of a period goes backwards.
static Inst *index_in_period(Builder *b, BorderKind kind, Inst *phase, Inst *period) {
    if (kind == BORDER_WRAP) return phase;
    Inst *turn = kind == BORDER_REFLECT ? ir_binary(b, IR_SUB, period, integer(b, 1)) : period;
    return ir_binary(b, IR_MIN, phase, ir_binary(b, IR_SUB, turn, phase));
}

// The host takes the step modulo the period, which leaves a position one choice, and no branch between its loads.
static Inst *fold_back_uniformly(Builder *b, BorderKind kind, Inst *index, Inst *step, Inst *size) {
    Inst *period = period_of(b, kind, size);
    Inst *forwards = ir_binary(b, IR_MOD, step, period);
    Inst *room = ir_binary(b, IR_SUB, period, forwards);
    Inst *shift = ir_select(b, ir_binary(b, IR_LT, index, room), forwards, ir_unary(b, IR_NEG, room));
    return index_in_period(b, kind, ir_binary(b, IR_ADD, index, shift), period);
}

// Only the few that are outside pay for a division.
static Inst *fold_back_if_outside(Builder *b, BorderKind kind, Inst *index, Inst *size, Inst *inside) {
    Inst *scope = ir_open_scope(b);
    Inst *usual = ir_open_if(b, inside);
    ir_jump(b, scope, &index, 1);
    ir_close(b, usual);
    Inst *period = period_of(b, kind, size);
    Inst *folded = index_in_period(b, kind, ir_binary(b, IR_MOD, index, period), period);
    ir_jump(b, scope, &folded, 1);
    ir_close(b, scope);
    return scope->phis.items[0];
}

Inst *index_of_neighbour(Builder *b, BorderKind border, Inst *index, Inst *step, Inst *size) {
    if (ir_is_int(step, 0)) return index;
    Inst *moved = ir_binary(b, IR_ADD, index, step);
    Inst *zero = integer(b, 0);
    if (border == BORDER_PAD || border == BORDER_CLAMP) {
        if (step->range.high > 0) moved = ir_binary(b, IR_MIN, moved, ir_binary(b, IR_SUB, size, integer(b, 1)));
        if (step->range.low < 0) moved = ir_binary(b, IR_MAX, moved, zero);
    } else if (border != BORDER_RESULT && border != BORDER_KEEP) { // near those two, the block does not run
        moved = step->uniform && size->uniform
                    ? fold_back_uniformly(b, border, index, step, size)
                    : fold_back_if_outside(b, border, moved, size, index_stays_inside(b, index, step, size));
    }
    return ir_ternary(b, IR_BOUNDED, moved, zero, size);
}
