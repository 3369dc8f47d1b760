#include "block/stencil.h"

#include "block/lowering.h"
#include "scalar/places.h"

static Inst *integer(Builder *b, int64_t value) {
    return ir_int(b, I64, value);
}

Inst *stencil_crosses_border(Lowering *l, int axis) {
    Builder *b = l->b;
    const Stencil *stencil = l->stencil;
    int64_t back = 0, ahead = 0;
    EACH (offset, stencil->offsets) {
        back = MAX(back, -offset->steps[axis]);
        ahead = MAX(ahead, offset->steps[axis]);
    }
    Inst *distance = stencil->kind == NEIGHBOURS_IN_BOX && stencil->directions ? stencil->distances[axis] : NULL;
    Inst *index = ir_domain_index(b, l->domain, axis);
    Inst *end = ir_binary(b, IR_SUB, ir_dim(b, l->domain->dims[axis]), distance ? distance : integer(b, ahead));
    return ir_binary(b, IR_OR, ir_binary(b, IR_LT, index, distance ? distance : integer(b, back)),
                     ir_binary(b, IR_LE, end, index));
}

// --- The neighbourhood

static Inst *is_offset(Builder *b, Inst *const *steps, const Offset *offset, int rank) {
    Inst *same = ir_bool(b, true);
    for (int axis = 0; axis < rank; axis++)
        same = ir_binary(b, IR_AND, same, ir_binary(b, IR_EQ, steps[axis], integer(b, offset->steps[axis])));
    return same;
}

static Inst *is_neighbour(Lowering *l, Inst *const *steps) {
    Builder *b = l->b;
    const Stencil *stencil = l->stencil;
    int rank = l->domain->rank;
    if (stencil->kind == NEIGHBOURS_LISTED) {
        Inst *listed = is_offset(b, steps, &(Offset){{0}}, rank);
        EACH (offset, stencil->offsets) listed = ir_binary(b, IR_OR, listed, is_offset(b, steps, offset, rank));
        return listed;
    }
    Inst *inside = ir_bool(b, true), *moving = integer(b, 0);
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

// --- Borders

static Inst *fold_back(Builder *b, BorderKind kind, Inst *index, Inst *size) {
    if (kind == BORDER_WRAP) return ir_binary(b, IR_MOD, index, size);
    Inst *twice = ir_binary(b, IR_ADD, size, size), *one = integer(b, 1);
    Inst *period =
        kind == BORDER_REFLECT ? twice : ir_binary(b, IR_MAX, ir_binary(b, IR_SUB, twice, integer(b, 2)), one);
    Inst *phase = ir_binary(b, IR_MOD, index, period),
         *turn = kind == BORDER_REFLECT ? ir_binary(b, IR_SUB, period, one) : period;
    return ir_binary(b, IR_MIN, phase, ir_binary(b, IR_SUB, turn, phase));
}

// The index that is read in place of one that may be outside. Only the few that are outside pay for a division.
static Inst *bring_inside(Builder *b, BorderKind kind, Inst *index, Inst *size, Inst *inside) {
    if (kind == BORDER_RESULT || kind == BORDER_KEEP) return index; // the block does not run near the border
    if (kind == BORDER_PAD || kind == BORDER_CLAMP)
        return ir_binary(b, IR_MAX, ir_binary(b, IR_MIN, index, ir_binary(b, IR_SUB, size, integer(b, 1))),
                         integer(b, 0));
    Inst *scope = ir_open_scope(b), *usual = ir_open_if(b, inside);
    ir_jump(b, scope, &index, 1);
    ir_close(b, usual);
    Inst *folded = fold_back(b, kind, index, size);
    ir_jump(b, scope, &folded, 1);
    ir_close(b, scope);
    return scope->phis.items[0];
}

static const Value *pad(Lowering *l, const Border *border, Inst *inside, const Value *element, const Type *type) {
    InstVec leaves = {0}, padding = {0};
    value_flatten(l, element, &leaves);
    value_spread(l, border->value, type, border->place, &padding);
    for (int i = 0; i < leaves.count; i++) leaves.items[i] = ir_select(l->b, inside, leaves.items[i], padding.items[i]);
    Inst *const *next = leaves.items;
    return value_of_leaves(l, type, &next);
}

const Value *read_neighbour(Lowering *l, const Ast *ast, const Binding *array) {
    Builder *b = l->b;
    const Stencil *stencil = l->stencil;
    int rank = l->domain->rank;
    Inst *steps[MAX_RANK] = {0}, *indices[MAX_RANK] = {0}, *inside[MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        const Ast *subscript = ast_item(ast, axis + 1);
        steps[axis] = value_integer(l, lower(l, subscript), subscript->place, "an offset");
    }
    if (stencil->kind == NEIGHBOURS_AS_READ)
        add_read_offset(l, steps, rank, ast->place);
    else if (rank)
        check_offset(l, steps, rank, array->name, ast->place);

    for (int axis = 0; axis < rank; axis++) {
        Inst *size = ir_dim(b, l->domain->dims[axis]);
        indices[axis] = ir_binary(b, IR_ADD, ir_domain_index(b, l->domain, axis), steps[axis]);
        inside[axis] = ir_binary(b, IR_WITHIN, indices[axis], size);
        if (ir_is_int(inside[axis], true)) continue;
        Inst *index = bring_inside(b, stencil->borders[axis].kind, indices[axis], size, inside[axis]);
        indices[axis] = ir_ternary(b, IR_BOUNDED, index, integer(b, 0), size);
    }
    const Value *element = load_element(l, &array->view, element_offset(l, l->domain, indices));
    for (int axis = rank - 1; axis >= 0; axis--) // so that an earlier axis has the last word
        if (stencil->borders[axis].kind == BORDER_PAD)
            element = pad(l, &stencil->borders[axis], inside[axis], element, array->view.type);
    return element;
}
