// The last step from a node to a stage: its neighbours, its indices and what all cells share become arguments.
//
// A step that is not constant picks among all the taps that it may come to. That is also what a border rule becomes,
// since it only shortens or turns a step, by how far the cell is from the border.
#include "plan/trips/maker.h"

#include "scalar/neighbours.h"

enum { MOST_CHOICES = 256 };

typedef struct {
    TripMaker *t;
    Stage *stage;
    Zone zone;
    const Function *function;
    const bool *is_shared;
    Builder *b;
    Inst *indices[MAX_RANK];
    int margins[MAX_RANK][2];
} Lowerer;

// --- Values

static Inst *from_held(Builder *b, Scalar type, Inst *word) {
    if (held_type(type) == type) return word;
    if (scalar_is_half(type)) return ir_bitcast(b, type, from_held(b, U16, word));
    Inst *low = ir_int(b, I32, (int64_t)scalar_min(type));
    Inst *end = ir_int(b, I32, (int64_t)scalar_max(type) + 1);
    return ir_cast(b, type, ir_ternary(b, IR_BOUNDED, word, low, end));
}

static Inst *to_held(Builder *b, Inst *value) {
    return ir_cast(b, held_type(value->type), scalar_is_half(value->type) ? ir_bitcast(b, U16, value) : value);
}

Inst *cell_input(Builder *b, int axis, int which, Inst *end) {
    Inst *argument = ir_input(b, IR_ARGUMENT, I64, cell_argument(axis, which));
    return ir_ternary(b, IR_BOUNDED, argument, ir_int(b, I64, 0), end);
}

void find_grid_indices(TripMaker *t, Builder *b, Inst **indices) {
    for (int along = 0, first = 0; along < TILE_AXES; along++) {
        Shape axes = axes_along(t, along);
        if (axes.rank)
            ir_unflatten(b, &axes, cell_input(b, along, CELL_INDEX, ir_element_count(b, &axes)), indices + first);
        first += axes.rank;
    }
}

// --- Border rules

static bool folds_back(const Lowerer *l, const Inst *neighbour, int axis) {
    BorderKind border = neighbour_border(neighbour, axis);
    bool turns = border == BORDER_CLAMP || border == BORDER_REFLECT || border == BORDER_MIRROR;
    return turns && !axis_is_clear(l->t, l->zone, axis);
}

// As much of a step as stays inside.
static Inst *shortened_step(Lowerer *l, int axis, Inst *step) {
    Builder *b = l->b;
    int along = tile_axis(l->t, axis);
    Inst *end = ir_int(b, I64, MAX_REACH + 1);
    Inst *nearest = step;
    if (step->range.high > 0) nearest = ir_binary(b, IR_MIN, nearest, cell_input(b, along, CELLS_AFTER, end));
    if (step->range.low < 0) {
        Inst *furthest_back = ir_binary(b, IR_SUB, ir_int(b, I64, 0), cell_input(b, along, CELLS_BEFORE, end));
        nearest = ir_binary(b, IR_MAX, nearest, furthest_back);
    }
    return nearest;
}

// Every axis is longer than the margin, so one reflection is enough, and it takes no branch.
static Inst *folded_step(Lowerer *l, BorderKind border, int axis, Inst *step) {
    Builder *b = l->b;
    Inst *nearest = shortened_step(l, axis, step);
    if (border == BORDER_CLAMP) return nearest;
    Inst *excess = ir_binary(b, IR_SUB, step, nearest);
    Inst *mirrored = ir_binary(b, IR_SUB, nearest, excess);
    Inst *sign = ir_binary(b, IR_MAX, ir_binary(b, IR_MIN, excess, ir_int(b, I64, 1)), ir_int(b, I64, -1));
    return border == BORDER_MIRROR ? mirrored : ir_binary(b, IR_ADD, mirrored, sign);
}

// --- Taps

// The steps that a read may come to, along each axis.
typedef struct {
    int value;
    Inst *steps[MAX_RANK];
    int low[MAX_RANK], high[MAX_RANK];
} Choices;

static void find_choices(Lowerer *l, const Inst *neighbour, int axis, Choices *c) {
    BorderKind border = neighbour_border(neighbour, axis);
    int constant;
    if (is_constant_step(neighbour->args[axis], &constant)) c->steps[axis] = ir_int(l->b, I64, constant);
    Range range = c->steps[axis]->range;
    bool is_of_stencil = border != BORDER_RESULT && border != BORDER_WRAP;
    bool is_wide = range.low < -MAX_REACH || range.high > MAX_REACH;
    const int *margins = is_of_stencil || is_wide ? l->margins[axis] : (const int[]){MAX_REACH, MAX_REACH};
    int low = (int)MIN(MAX(range.low, -margins[0]), margins[1]);
    int high = (int)MAX(MIN(range.high, margins[1]), low);
    if (folds_back(l, neighbour, axis)) {
        // The longest step, taken from the last cell, comes back this far on the other side.
        int longest = MAX(-low, high);
        int turned = border == BORDER_MIRROR ? longest : border == BORDER_REFLECT ? MAX(longest - 1, 0) : 0;
        low = MIN(low, -turned);
        high = MAX(high, turned);
        c->steps[axis] = folded_step(l, border, axis, c->steps[axis]);
    }
    c->low[axis] = low;
    c->high[axis] = high;
    if (!low && !high) return;
    int along = tile_axis(l->t, axis);
    if (grid_axis(l->t, along) != axis) refuse(l->t, "its rank is above 3, and its steps reach along too many axes");
    if (border != BORDER_WRAP) return;
    l->t->trip->wraps[along] = true;
    l->t->trip->margin[along] = MAX(l->t->trip->margin[along], MAX(-low, high));
}

static int tap_number(TripMaker *t, Stage *stage, Tap tap) {
    for (int i = 0; i < stage->taps.count; i++)
        if (!memcmp(&stage->taps.items[i], &tap, sizeof tap)) return i;
    PUSH(t->p->arena, stage->taps, tap);
    return stage->taps.count - 1;
}

// Picks among the taps by the steps from `axis` on.
static Inst *pick_tap(Lowerer *l, const Choices *c, Tap tap, int axis) {
    Builder *b = l->b;
    if (axis == grid_of(l->t)->rank) {
        Scalar type = l->t->trip->values.items[tap.value];
        int argument = FIRST_TAP_ARGUMENT + tap_number(l->t, l->stage, tap);
        return from_held(b, type, ir_input(b, IR_ARGUMENT, held_type(type), argument));
    }
    Inst *picked = NULL;
    for (int step = c->low[axis]; step <= c->high[axis]; step++) {
        if (c->low[axis] || c->high[axis]) tap.steps[tile_axis(l->t, axis)] = step;
        Inst *value = pick_tap(l, c, tap, axis + 1);
        picked =
            picked ? ir_select(b, ir_binary(b, IR_EQ, c->steps[axis], ir_int(b, I64, step)), value, picked) : value;
    }
    return picked;
}

static Inst *read_neighbour(Lowerer *l, const Inst *neighbour, Inst *const *steps) {
    Choices choices = {0};
    int count = 1;
    for (int axis = 0; axis < neighbour->arg_count; axis++) {
        choices.steps[axis] = steps[axis];
        find_choices(l, neighbour, axis, &choices);
        count *= choices.high[axis] - choices.low[axis] + 1;
        if (count > MOST_CHOICES || l->stage->taps.count > MOST_CHOICES) refuse(l->t, "a neighbourhood is too large");
    }
    return pick_tap(l, &choices, (Tap){.value = neighbour->index}, 0);
}

// --- Sums of integers, row by row

static const Inst *without_casts(const Inst *value) {
    while (value->op == IR_CAST || value->op == IR_BOUNDED) value = value->args[0];
    return value;
}

// Which row of the neighbourhood all the terms of a sum come from; 0 if not from one.
static int row_of(const Lowerer *l, const Inst *value, int depth) {
    value = without_casts(value);
    if (value->op == IR_ADD && depth <= 2 * MAX_REACH) {
        int row = row_of(l, value->args[0], depth + 1);
        return row && row == row_of(l, value->args[1], depth + 1) ? row : 0;
    }
    int number = value->index - FIRST_TAP_ARGUMENT;
    if (value->op != IR_ARGUMENT || number < 0 || number >= l->stage->taps.count) return 0;
    const Tap *tap = &l->stage->taps.items[number];
    int centre = 1 + MAX_REACH * (2 * MAX_REACH + 2);
    return centre + tap->steps[0] * (2 * MAX_REACH + 1) + tap->steps[1];
}

// Makes (rest + a) + term into rest + (a + term), if `a` is of the term's row and `rest` is not. Otherwise NULL.
static Inst *add_to_its_row(Lowerer *l, Inst *sum, Inst *term) {
    if (sum->op != IR_ADD) return NULL;
    int row = row_of(l, term, 0);
    if (!row || row == row_of(l, sum, 0)) return NULL;
    for (int side = 0; side < 2; side++) {
        Inst *of_row = sum->args[side];
        Inst *rest = sum->args[1 - side];
        if (row == row_of(l, of_row, 0)) return ir_binary(l->b, IR_ADD, rest, ir_binary(l->b, IR_ADD, of_row, term));
    }
    return NULL;
}

// The sum of a row is the same for the cells above and below, so a thread computes it once for them all.
static Inst *add_by_rows(Lowerer *l, Inst *left, Inst *right) {
    Inst *regrouped = add_to_its_row(l, left, right);
    return regrouped ? regrouped : add_to_its_row(l, right, left);
}

// --- The copy

static Inst *substitute(void *lowerer, Builder *b, const Inst *old, Inst **args) {
    Lowerer *l = lowerer;
    if (l->is_shared[old->id]) return shared_input(l->t, b, l->function, old);
    switch (old->op) {
    case IR_INDEX: return l->indices[old->index];
    case IR_COUNTER: return counter_input(l->t, b);
    case IR_INSIDE: return ir_binary(b, IR_EQ, args[0], shortened_step(l, old->index, args[0]));
    case IR_NEIGHBOUR: return read_neighbour(l, old, args);
    case IR_ADD: return scalar_is_integer(old->type) ? add_by_rows(l, args[0], args[1]) : NULL;
    default: return NULL;
    }
}

static void read_margins(Lowerer *l, const Node *stencil) {
    Trip *trip = l->t->trip;
    for (int i = 0; i < stencil->map.margins->results.count; i++) {
        const Inst *margin = stencil->map.margins->results.items[i];
        if (!ir_is_const(margin) || margin->value.i > MAX_REACH)
            refuse_with_advice(l->t,
                               (Advice){stencil->place, "a neighbourhood is not constant, or reaches further than 8",
                                        ir_is_const(margin) ? NULL : "give the params in its offsets 'const: true'"});
        int along = tile_axis(l->t, i / 2);
        l->margins[i / 2][i % 2] = (int)margin->value.i;
        trip->margin[along] = MAX(trip->margin[along], (int)margin->value.i);
    }
}

// A branch would keep a thread's cells from running side by side.
const Function *lower_stage(TripMaker *t, Arena *arena, Stage *stage, const Function *function, Zone zone) {
    Lowerer l = {t, stage, zone, function, find_shared(t, function), .b = ir_begin(arena)};
    if (t->stencil) read_margins(&l, t->stencil);
    find_grid_indices(t, l.b, l.indices);
    Function *lowered = ir_copy(l.b, function, substitute, &l);
    if (stage->kind != STAGE_FOLD)
        EACH (result, lowered->results) *result = to_held(l.b, *result);
    lowered = ir_optimize(arena, lowered, MAX_ELEMENTS);
    return ir_optimize(arena, ir_without_short_branches(arena, lowered), MAX_ELEMENTS);
}
