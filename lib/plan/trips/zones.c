// Copies a stage for the cells that are far from all that is special, where most of its tests have one outcome.
//
//     a border rule                 never applies
//     i > 0, min(i + 1, n - 1)      are settled some cells away from the borders; the zone keeps that clearance
//     i == 9                        is false; the zone avoids that plane
//
// So an update of a face, or a source in one cell, is gone from the copy that nearly all tiles run.
#include "plan/trips/maker.h"

#include "graph/facts.h"
#include "scalar/access.h"
#include "scalar/neighbours.h"

enum { WIDEST_CLEARANCE = 32, MOST_AVOIDED_PLANES = 16 };

typedef struct {
    TripMaker *t;
    Zone zone;
    Prover prover;
} Settler;

bool axis_is_clear(const TripMaker *t, Zone zone, int axis) {
    bool leads = tile_axis(t, axis) == leading_tile_axis(grid_of(t)->rank);
    return zone == ZONE_INTERIOR || (zone == ZONE_MIDWAY && leads);
}

// The one axis whose index two values differ by, if the zone can know of it; otherwise NO_AXIS.
static int axis_of_difference(const Settler *s, const Subscript *difference) {
    int found = NO_AXIS;
    for (int axis = 0; axis < grid_of(s->t)->rank; axis++) {
        if (!difference->steps[axis]) continue;
        if (found != NO_AXIS) return NO_AXIS;
        found = axis;
    }
    bool is_known = difference->is_known && found != NO_AXIS && grid_axis(s->t, tile_axis(s->t, found)) == found;
    return is_known && axis_is_clear(s->t, s->zone, found) ? found : NO_AXIS;
}

// Whether low + gap <= high in every cell that keeps some clearance, which the zone then does.
static bool holds_when_clear(Settler *s, int axis, Inst *low, int gap, Inst *high) {
    Builder *b = s->prover.b;
    Inst *size = ir_dim(b, grid_of(s->t)->dims[axis]);
    Inst *index = ir_index(b, axis, size);
    for (int clearance = 1; clearance <= WIDEST_CLEARANCE; clearance *= 2) {
        Inst *cells = ir_int(b, I64, clearance);
        s->prover.facts.count = 0;
        prover_assume(&s->prover, ir_binary(b, IR_LE, cells, index), true);
        prover_assume(&s->prover, ir_binary(b, IR_LT, ir_binary(b, IR_ADD, index, cells), size), true);
        if (!proves_at_most(&s->prover, low, gap, high)) continue;
        int *kept = &s->t->avoided[tile_axis(s->t, axis)].clearance;
        *kept = MAX(*kept, clearance);
        return true;
    }
    return false;
}

static bool avoids_equality(Settler *s, int axis, const Subscript *difference) {
    TripMaker *t = s->t;
    Builder *b = s->prover.b;
    InstVec *planes = &t->avoided[tile_axis(t, axis)].planes;
    int64_t step = difference->steps[axis];
    Inst *origin = sum_build(b, &difference->origin);
    if (!origin->uniform || (step != 1 && step != -1)) return false;
    Inst *plane = ir_import(t->facts, b->function, step > 0 ? ir_unary(b, IR_NEG, origin) : origin, NULL, NULL);
    EACH (known, *planes)
        if (*known == plane) return true;
    if (planes->count == MOST_AVOIDED_PLANES) return false;
    PUSH(t->scratch, *planes, plane);
    return true;
}

static Inst *settle_comparison(Settler *s, Builder *b, Op op, Inst *left, Inst *right) {
    Subscript difference = subscript_of(ir_binary(b, IR_SUB, left, right));
    int axis = axis_of_difference(s, &difference);
    if (axis == NO_AXIS) return NULL;
    if (op == IR_EQ || op == IR_NE) return avoids_equality(s, axis, &difference) ? ir_bool(b, op == IR_NE) : NULL;
    bool picks = op == IR_MIN || op == IR_MAX;
    if (holds_when_clear(s, axis, left, op == IR_LT, right))
        return op == IR_MIN ? left : picks ? right : ir_bool(b, true);
    if (holds_when_clear(s, axis, right, op == IR_LE, left))
        return op == IR_MIN ? right : picks ? left : ir_bool(b, false);
    return NULL;
}

static Inst *settle(void *settler, Builder *b, const Inst *old, Inst **args) {
    Settler *s = settler;
    if (old->op == IR_INSIDE) return axis_is_clear(s->t, s->zone, old->index) ? ir_bool(b, true) : NULL;
    bool orders = op_compares(old->op) || old->op == IR_MIN || old->op == IR_MAX;
    if (!orders || args[0]->type != I64 || (args[0]->uniform && args[1]->uniform)) return NULL;
    if (old->op != IR_WITHIN) return settle_comparison(s, b, old->op, args[0], args[1]);
    Inst *starts = settle_comparison(s, b, IR_LE, ir_int(b, I64, 0), args[0]);
    Inst *ends = settle_comparison(s, b, IR_LT, args[0], args[1]);
    return starts && ends ? ir_binary(b, IR_AND, starts, ends) : NULL;
}

const Function *copy_for_zone(TripMaker *t, Arena *arena, const Function *function, Zone zone) {
    if (zone == ZONE_ANY) return function;
    Builder *b = ir_begin(arena);
    Settler settler = {t, zone, graph_prover(t->p->graph, b)};
    return ir_optimize(arena, ir_copy(b, function, settle, &settler), MAX_ELEMENTS);
}

// --- The test

static Inst *zone_input(Builder *b, int argument, Inst *size) {
    Inst *end = ir_binary(b, IR_ADD, size, ir_int(b, I64, 1));
    return ir_ternary(b, IR_BOUNDED, ir_input(b, IR_ARGUMENT, I64, argument), ir_int(b, I64, -1), end);
}

static Inst *is_clear_along(TripMaker *t, Builder *b, int along) {
    const Avoided *avoided = &t->avoided[along];
    int clearance = MAX(avoided->clearance, t->trip->margin[along]);
    bool leads = along == leading_tile_axis(grid_of(t)->rank);
    if (!leads && !clearance && !avoided->planes.count) return ir_bool(b, true);
    Shape axes = axes_along(t, along);
    Inst *size = ir_element_count(b, &axes);
    Inst *first = zone_input(b, zone_argument(along, false), size);
    Inst *last = zone_input(b, zone_argument(along, true), size);
    Inst *cells = ir_int(b, I64, clearance);
    Inst *ends_clear = ir_binary(b, IR_LT, last, ir_binary(b, IR_SUB, size, cells));
    Inst *clear = ir_binary(b, IR_AND, ir_binary(b, IR_LE, cells, first), ends_clear);
    EACH (known, avoided->planes) {
        Inst *plane = ir_import(b, t->facts->function, *known, NULL, NULL);
        Inst *misses = ir_binary(b, IR_OR, ir_binary(b, IR_LT, plane, first), ir_binary(b, IR_LT, last, plane));
        clear = ir_binary(b, IR_AND, clear, misses);
    }
    return clear;
}

const Function *make_zone_test(TripMaker *t) {
    Builder *b = ir_begin(t->scratch);
    int leading = leading_tile_axis(grid_of(t)->rank);
    Inst *clear = is_clear_along(t, b, leading);
    ir_result(b, clear);
    for (int along = leading + 1; along < TILE_AXES; along++)
        clear = ir_binary(b, IR_AND, clear, is_clear_along(t, b, along));
    ir_result(b, clear);
    return ir_optimize(t->p->arena, b->function, MAX_ELEMENTS);
}
