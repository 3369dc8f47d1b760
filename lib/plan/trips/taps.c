// Turns a step's reads of a trip's arrays into taps: how far the element's cell is from the step's own.
//
//     u[2:, 1:-1]                    in a step that lies at (1, 1)     the constant (1, 0)
//     u[min(i + 1, n - 1), j]                                          a step that is 0 or 1, and picks a tap
//     i == 0 ? u[1, j] : u                                             1, by the condition around it
//     u[(i + 1) % n, j]                                                1, across a border that wraps
#include "plan/trips/maker.h"

#include "graph/facts.h"
#include "scalar/access.h"
#include "scalar/neighbours.h"

typedef struct {
    TripMaker *t;
    const Shape *domain;
    const Placement *placement;
    Prover prover;
} Tapper;

Inst *tap_of_cell(TripMaker *t, Builder *b, int value) {
    Inst *steps[MAX_RANK];
    for (int axis = 0; axis < grid_of(t)->rank; axis++) steps[axis] = ir_int(b, I64, 0);
    return ir_neighbour(b, t->trip->values.items[value], value, steps, (BorderKind[MAX_RANK]){0}, grid_of(t)->rank);
}

// --- Steps

bool is_constant_step(Inst *step, int *constant) {
    Subscript subscript = subscript_of(step);
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (subscript.steps[axis]) return false;
    Wide distance = subscript.origin.constant;
    *constant = (int)distance;
    return subscript.is_known && !subscript.origin.count && distance >= -MAX_REACH && distance <= MAX_REACH;
}

// The body of an `if` ends in a jump, so its condition is false for the rest of the region.
static void assume_conditions_around(Prover *prover, const Region *region, const Inst *end) {
    for (const Inst *inst = region->first; inst != end; inst = inst->next)
        if (inst->op == IR_IF) prover_assume(prover, inst->args[0], false);
    const Inst *owner = region->owner;
    if (owner && owner->op == IR_IF) prover_assume(prover, owner->args[0], true);
    if (owner) assume_conditions_around(prover, owner->home, owner);
}

// The greatest gap from -MAX_REACH on for which low + gap <= high can be shown; less than that if there is none.
static int proven_gap(Prover *prover, Inst *low, Inst *high) {
    int gap = -MAX_REACH - 1;
    while (gap < MAX_REACH && proves_at_most(prover, low, gap + 1, high)) gap++;
    return gap;
}

static Inst *bounded_step(Tapper *x, Builder *b, Inst *from, Inst *to) {
    x->prover.facts.count = 0;
    assume_conditions_around(&x->prover, b->region, NULL);
    int least = proven_gap(&x->prover, from, to);
    if (least < -MAX_REACH) return NULL;
    int most = -proven_gap(&x->prover, to, from);
    if (most > MAX_REACH) return NULL;
    if (least >= most) return ir_int(b, I64, most);
    return ir_ternary(b, IR_BOUNDED, ir_binary(b, IR_SUB, to, from), ir_int(b, I64, least), ir_int(b, I64, most + 1));
}

// NULL if the cells may be far apart.
static Inst *find_step(Tapper *x, Builder *b, int axis, Inst *from, Inst *to, BorderKind *border) {
    int constant;
    if (is_constant_step(ir_binary(b, IR_SUB, to, from), &constant)) return ir_int(b, I64, constant);
    Inst *bare = to;
    while (bare->op == IR_BOUNDED || bare->op == IR_CHECK) bare = bare->args[bare->op == IR_CHECK];
    bool wraps = bare->op == IR_MOD && bare->args[1] == ir_dim(b, grid_of(x->t)->dims[axis]);
    if (!wraps || !is_constant_step(ir_binary(b, IR_SUB, bare->args[0], from), &constant))
        return bounded_step(x, b, from, to);
    *border = BORDER_WRAP;
    return ir_int(b, I64, constant);
}

static void find_own_cell(Tapper *x, Builder *b, Inst **cell) {
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < x->domain->rank; axis++) indices[axis] = ir_domain_index(b, x->domain, axis);
    cell_of_element(x->t, b, x->placement, indices, cell);
}

static bool find_steps(Tapper *x, Builder *b, const Placement *placement, Inst *const *indices, Inst **steps,
                       BorderKind *borders) {
    Inst *own[MAX_RANK];
    Inst *cell[MAX_RANK];
    find_own_cell(x, b, own);
    cell_of_element(x->t, b, placement, indices, cell);
    for (int axis = 0; axis < grid_of(x->t)->rank; axis++) {
        steps[axis] = find_step(x, b, axis, own[axis], cell[axis], &borders[axis]);
        if (!steps[axis]) return false;
    }
    return true;
}

// --- Arrays from outside

// One of another shape is laid so that this read finds its element in the step's own cell.
static bool lay_under_step(Tapper *x, Builder *b, Inst *const *indices, Placement *placement) {
    TripMaker *t = x->t;
    Inst *own[MAX_RANK];
    find_own_cell(x, b, own);
    *placement = whole_grid(t);
    for (int axis = 0; axis < grid_of(t)->rank; axis++) {
        int origin;
        if (!is_constant_step(ir_binary(b, IR_SUB, own[axis], indices[axis]), &origin)) return false;
        placement->axes[axis].origin = ir_int(t->facts, I64, origin);
    }
    return true;
}

// A step over a point or a plane loads what it needs itself, since a source is loaded for every cell.
static Inst *tap_outside(Tapper *x, Builder *b, const Inst *load, Inst *const *indices, bool is_guarded) {
    TripMaker *t = x->t;
    Shape shape = graph_canonical_shape(t->p->graph, &field_at(t, load->index)->shape);
    int rank = grid_of(t)->rank;
    bool has_few_cells = t->loop && placement_is_thin(t, x->placement);
    if (shape.rank != rank || has_few_cells || is_guarded || scalar_is_complex(load->type)) return NULL;
    Placement placement = whole_grid(t);
    if (!shape_equal(&shape, grid_of(t)) && !lay_under_step(x, b, indices, &placement)) return NULL;
    Inst *steps[MAX_RANK];
    BorderKind borders[MAX_RANK] = {0};
    if (!find_steps(x, b, &placement, indices, steps, borders)) return NULL;
    return ir_neighbour(b, load->type, source_value(t, load->index, &placement), steps, borders, rank);
}

// --- The copy

static Inst *tap_for_load(Tapper *x, Builder *b, const Inst *load, Inst *offset) {
    TripMaker *t = x->t;
    int field = load->index;
    Inst *indices[MAX_RANK];
    Shape shape = graph_canonical_shape(t->p->graph, &field_at(t, field)->shape);
    Role role = role_of(t, field);
    if (role == ROLE_LATE) refuse(t, "a step over an array reads a fold of the loop");
    if (role == ROLE_EARLY || (role == ROLE_OUTSIDE && !shape.rank)) return NULL;
    indices_at(b, &shape, offset, indices);
    if (role == ROLE_OUTSIDE) return tap_outside(x, b, load, indices, offset_is_guarded(offset));
    int value = value_of_field(t, field);
    Inst *steps[MAX_RANK];
    BorderKind borders[MAX_RANK] = {0};
    if (!find_steps(x, b, &t->fields[field].placement, indices, steps, borders))
        refuse_with_advice(
            t,
            (Advice){
                load->place, "a step reads an array of the loop at any position",
                "read it only at constant offsets; in place of copies between opposite faces, write 'border: wrap'"});
    return ir_neighbour(b, load->type, value, steps, borders, grid_of(t)->rank);
}

static Inst *tap_for_neighbour(Tapper *x, Builder *b, const Inst *old, Inst **steps) {
    TripMaker *t = x->t;
    Placement whole = whole_grid(t);
    Inst model = *old;
    model.index = value_of_field(t, old->index);
    if (!placements_equal(t, &t->fields[old->index].placement, &whole))
        refuse(t, "its stencils have different domains");
    return ir_remake(b, &model, steps);
}

// A tap needs no offset, so the checks of its subscripts are pinned.
static Inst *substitute(void *tapper, Builder *b, const Inst *old, Inst **args) {
    if (old->op == IR_LOAD) return tap_for_load(tapper, b, old, args[0]);
    if (old->op == IR_NEIGHBOUR) return tap_for_neighbour(tapper, b, old, args);
    if (old->op != IR_CHECK) return NULL;
    Inst model = *old;
    model.pinned = true;
    return ir_remake(b, &model, args);
}

const Function *with_taps(TripMaker *t, const Function *function, const Shape *domain, const Placement *placement) {
    Builder *b = ir_begin(t->scratch);
    Tapper tapper = {t, domain, placement, graph_prover(t->p->graph, b)};
    return ir_copy(b, function, substitute, &tapper);
}
