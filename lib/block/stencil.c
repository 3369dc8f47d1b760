#include "block/stencil.h"

#include "block/lowering.h"

#include <math.h>

static Inst *integer(Builder *b, int64_t value) {
    return ir_int(b, I64, value);
}

void stencil_margins(Lowering *l, int axis, Inst *margins[2]) {
    const Stencil *stencil = l->stencil;
    int64_t back = 0;
    int64_t ahead = 0;
    EACH (offset, stencil->offsets) {
        back = MAX(back, -offset->steps[axis]);
        ahead = MAX(ahead, offset->steps[axis]);
    }
    Inst *distance = stencil->kind == NEIGHBOURS_IN_BOX && stencil->directions ? stencil->distances[axis] : NULL;
    margins[0] = distance ? distance : integer(l->b, back);
    margins[1] = distance ? distance : integer(l->b, ahead);
}

Inst *stencil_crosses_border(Lowering *l, int axis) {
    Builder *b = l->b;
    Inst *margins[2];
    stencil_margins(l, axis, margins);
    Inst *back = ir_inside(b, axis, ir_unary(b, IR_NEG, margins[0]));
    return ir_unary(b, IR_NOT, ir_binary(b, IR_AND, back, ir_inside(b, axis, margins[1])));
}

// --- The neighbourhood

static Inst *is_offset(Builder *b, Inst *const *steps, const Offset *offset, int rank) {
    Inst *same = ir_bool(b, true);
    for (int axis = 0; axis < rank; axis++)
        same = ir_binary(b, IR_AND, same, ir_binary(b, IR_EQ, steps[axis], integer(b, offset->steps[axis])));
    return same;
}

static bool is_surely_listed(const Stencil *stencil, Inst *const *steps, int rank) {
    EACH (offset, stencil->offsets) {
        int axis = 0;
        while (axis < rank && ir_is_int(steps[axis], offset->steps[axis])) axis++;
        if (axis == rank) return true;
    }
    return false;
}

static Inst *is_neighbour(Lowering *l, Inst *const *steps) {
    Builder *b = l->b;
    const Stencil *stencil = l->stencil;
    int rank = l->domain->rank;
    if (stencil->kind == NEIGHBOURS_LISTED) {
        if (is_surely_listed(stencil, steps, rank)) return ir_bool(b, true);
        Inst *listed = is_offset(b, steps, &(Offset){{0}}, rank);
        EACH (offset, stencil->offsets) listed = ir_binary(b, IR_OR, listed, is_offset(b, steps, offset, rank));
        return listed;
    }
    Inst *inside = ir_bool(b, true);
    Inst *moving = integer(b, 0);
    for (int axis = 0; axis < rank; axis++) {
        Inst *distance = stencil->distances[axis];
        inside = ir_binary(b, IR_AND, inside, ir_binary(b, IR_LE, ir_unary(b, IR_NEG, distance), steps[axis]));
        inside = ir_binary(b, IR_AND, inside, ir_binary(b, IR_LE, steps[axis], distance));
        moving = ir_binary(b, IR_ADD, moving, ir_cast(b, I64, ir_binary(b, IR_NE, steps[axis], integer(b, 0))));
    }
    return ir_binary(b, IR_AND, inside, ir_binary(b, IR_LE, moving, integer(b, stencil->directions)));
}

static void add_read_offset(Lowering *l, Inst *const *steps, int rank, Place place) {
    Offset offset = {{0}};
    for (int axis = 0; axis < rank; axis++) {
        if (!ir_is_const(steps[axis]))
            fail_at(l->arena, place,
                    "this offset is computed, so the step needs 'offsets' to say what its neighbourhood is");
        if (!ir_within(steps[axis], -MAX_OFFSET, MAX_OFFSET))
            fail_at(l->arena, place, "an offset is at most 2^30 either way");
        offset.steps[axis] = steps[axis]->value.i;
    }
    PUSH(l->arena, l->stencil->offsets, offset);
}

// After a fault the read is of the centre.
static void check_offset(Lowering *l, Inst **steps, int rank, const char *array, Place place) {
    Inst *holds = is_neighbour(l, steps);
    Extent constant = {.rank = rank};
    bool all_constant = true;
    for (int axis = 0; axis < rank; axis++) {
        all_constant &= ir_is_const(steps[axis]);
        constant.sizes[axis] = steps[axis]->value.i;
    }
    if (all_constant && ir_is_int(holds, false))
        fail_at(l->arena, place, "the offset %s is outside the neighbourhood that 'offsets' gives",
                extent_text(&constant).text);
    // The longest step is the likeliest to be the wrong one.
    Inst *longest = steps[0];
    for (int axis = 1; axis < rank; axis++) {
        Inst *longer = ir_binary(l->b, IR_LT, ir_unary(l->b, IR_ABS, longest), ir_unary(l->b, IR_ABS, steps[axis]));
        longest = ir_select(l->b, longer, steps[axis], longest);
    }
    const char *message =
        arena_format(l->arena, "an offset of '%s' with a step of {value} is outside the neighbourhood", array);
    for (int axis = 0; axis < rank; axis++) steps[axis] = lower_check(l, holds, steps[axis], longest, place, message);
}

// --- Reading

static const Value *element_at_steps(Lowering *l, const View *view, Inst **steps) {
    BorderKind borders[MAX_RANK];
    bool moves = false;
    for (int axis = 0; axis < l->domain->rank; axis++) {
        borders[axis] = l->stencil->borders[axis].kind;
        moves |= !ir_is_int(steps[axis], 0);
    }
    if (!moves) return current_element(l, view);
    Inst **leaves = NEW_ARRAY(l->arena, Inst *, view->type->leaves);
    for (int i = 0; i < view->type->leaves; i++)
        leaves[i] = ir_neighbour(l->b, type_leaf(view->type, i), view->fields[i], steps, borders, l->domain->rank);
    Inst *const *next = leaves;
    return value_of_leaves(l, view->type, &next);
}

// Cells outside read the pad itself, so it is not truncated or saturated as a result would be. Only an infinity
// stands for the extreme of an integer type.
static void require_pad_fits(Lowering *l, const Value *value, const Type *type, Place place) {
    bool spreads = type->kind == TYPE_TUPLE && (value->kind == VALUE_SCALAR || value->count == type->count);
    for (int i = 0; spreads && i < type->count; i++)
        require_pad_fits(l, value->kind == VALUE_SCALAR ? value : value->items[i], type->fields[i], place);
    if (value->kind != VALUE_SCALAR || type->kind != TYPE_SCALAR || scalar_is_float(type->scalar)) return;
    Inst *given = value->inst;
    if (ir_is_const(given) && scalar_is_float(given->type) && isinf(given->value.f)) return;
    Number held;
    if (ir_is_const(given) && !number_convert(type->scalar, given->type, given->value, &held))
        fail_at(l->arena, place, "the pad %s does not fit %s, the type of the array's elements",
                number_format(given->type, given->value).text, scalar_name(type->scalar));
    if (scalar_is_integer(given->type) && scalar_is_integer(type->scalar)) return; // converting checks these
    Inst *fits = ir_binary(l->b, IR_EQ, ir_cast(l->b, given->type, ir_cast(l->b, type->scalar, given)), given);
    lower_check(l, fits, given, given, place,
                arena_format(l->arena, "{value} does not fit %s", scalar_name(type->scalar)));
}

// A pad that does not fit is a fault only where it is read. Without checks, this becomes selects.
static const Value *pad(Lowering *l, const Border *border, Inst *inside, const Value *element, const Type *type) {
    InstVec leaves = {0};
    InstVec padding = {0};
    value_flatten(l, element, &leaves);
    Inst *scope = ir_open_scope(l->b);
    Inst *test = ir_open_if(l->b, inside);
    ir_jump(l->b, scope, leaves.items, leaves.count);
    ir_close(l->b, test);
    require_pad_fits(l, border->value, type, border->place);
    value_spread(l, border->value, type, border->place, &padding);
    ir_jump(l->b, scope, padding.items, padding.count);
    ir_close(l->b, scope);
    Inst *const *next = scope->phis.items;
    return value_of_leaves(l, type, &next);
}

const Value *read_neighbour(Lowering *l, const Ast *ast, const Binding *array) {
    Builder *b = l->b;
    const Stencil *stencil = l->stencil;
    int rank = l->domain->rank;
    Inst **steps = NEW_ARRAY(l->arena, Inst *, rank);
    for (int axis = 0; axis < rank; axis++) {
        const Ast *subscript = ast_item(ast, axis + 1);
        steps[axis] = value_integer(l, lower(l, subscript), subscript->place, "an offset");
    }
    if (stencil->kind == NEIGHBOURS_AS_READ)
        add_read_offset(l, steps, rank, ast->place);
    else if (rank)
        check_offset(l, steps, rank, array->name, ast->place);

    const Value *element = element_at_steps(l, &array->view, steps);
    for (int axis = rank - 1; axis >= 0; axis--) // so that an earlier axis has the last word
        if (stencil->borders[axis].kind == BORDER_PAD)
            element = pad(l, &stencil->borders[axis], ir_inside(b, axis, steps[axis]), element, array->view.type);
    return element;
}
