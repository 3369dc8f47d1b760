// Stages for cells that a list names: the receivers that `u[ys, xs]` reads, and the sources that a scatter adds to.
#include "plan/trips/maker.h"

#include "scalar/access.h"

// --- Lists

typedef struct {
    TripMaker *t;
    const bool *is_shared; // NULL in a function that may not depend on the pass
    const Function *function;
    Inst *indices[MAX_RANK];
} EntryCopy;

static Inst *at_entry(void *copy, Builder *b, const Inst *old, UNUSED Inst **args) {
    EntryCopy *c = copy;
    if (c->is_shared && c->is_shared[old->id]) return shared_input(c->t, b, c->function, old);
    if (old->op == IR_INDEX) return c->indices[old->index];
    bool reads_loop = old->op == IR_LOAD && role_of(c->t, old->index) != ROLE_OUTSIDE;
    if (reads_loop && c->is_shared) refuse(c->t, "a scatter's values come from an array of the loop");
    if (reads_loop || (old->op == IR_COUNTER && !c->is_shared)) refuse(c->t, "a step visits other cells in each pass");
    return old->op == IR_COUNTER ? counter_input(c->t, b) : NULL;
}

static void find_entry_indices(Builder *b, const Shape *domain, Inst **indices) {
    Inst *entry = ir_subscript(b, ir_input(b, IR_ARGUMENT, I64, ENTRY_ARGUMENT), ir_element_count(b, domain));
    ir_unflatten(b, domain, entry, indices);
}

static const Function *of_entry(TripMaker *t, const Function *function, const Shape *domain, bool varies) {
    function = ir_optimize(t->scratch, function, MAX_ELEMENTS);
    Builder *b = ir_begin(t->scratch);
    EntryCopy copy = {t, varies ? find_shared(t, function) : NULL, function, {0}};
    find_entry_indices(b, domain, copy.indices);
    return ir_optimize(t->p->arena, ir_copy(b, function, at_entry, &copy), MAX_ELEMENTS);
}

// Cuts a function down to some of its values. Its checks stay only if those need them.
static Inst *drop_effects(UNUSED void *context, Builder *b, const Inst *old, Inst **args) {
    if (old->op == IR_STORE) return args[1];
    Inst model = *old;
    model.pinned = false;
    return ir_remake(b, &model, args);
}

// `offset` is of an element of `field`, where `is_real`.
static CellList make_list(TripMaker *t, Builder *b, const Shape *domain, int field, Inst *offset, Inst *is_real) {
    Inst *indices[MAX_RANK];
    Inst *cell[MAX_RANK];
    Shape shape = graph_canonical_shape(t->p->graph, &field_at(t, field)->shape);
    indices_at(b, &shape, offset, indices);
    cell_of_element(t, b, &t->fields[field].placement, indices, cell);
    InstVec located = {0};
    PUSH(t->scratch, located, is_real);
    for (int along = 0, first = 0; along < TILE_AXES; along++) {
        Shape axes = axes_along(t, along);
        PUSH(t->scratch, located, ir_flatten(b, &axes, cell + first));
        first += axes.rank;
    }
    InstVec results = b->function->results;
    b->function->results = located;
    const Function *alone = ir_copy(ir_begin(t->scratch), b->function, drop_effects, NULL);
    b->function->results = results;

    Builder *length = ir_begin(t->p->arena);
    ir_result(length, ir_element_count(length, domain));
    return (CellList){length->function, .locate = of_entry(t, alone, domain, false)};
}

// --- Gathers

typedef struct {
    TripMaker *t;
    const Inst *first; // of the loads from the grid
    Inst *indices[MAX_RANK];
} Gatherer;

static void note_load(void *gatherer, Inst *inst) {
    Gatherer *g = gatherer;
    TripMaker *t = g->t;
    if (inst->op != IR_LOAD || role_of(t, inst->index) == ROLE_OUTSIDE || role_of(t, inst->index) == ROLE_EARLY) return;
    if (role_of(t, inst->index) == ROLE_LATE) refuse(t, "a step over an array reads a fold of the loop");
    value_of_field(t, inst->index);
    if (!g->first) g->first = inst;
    bool is_same_cell = inst->args[0] == g->first->args[0] &&
                        placements_equal(t, &t->fields[inst->index].placement, &t->fields[g->first->index].placement);
    if (!is_same_cell || inst->home->owner) refuse(t, "a step reads an array of the loop at any position");
}

static Inst *gather_in_cell(void *gatherer, Builder *b, const Inst *old, UNUSED Inst **args) {
    Gatherer *g = gatherer;
    if (old->op == IR_INDEX) return g->indices[old->index];
    bool reads_grid = old->op == IR_LOAD && role_of(g->t, old->index) == ROLE_STAGE;
    return reads_grid ? tap_of_cell(g->t, b, g->t->fields[old->index].value) : NULL;
}

void add_gather(TripMaker *t, int n, Builder *function) {
    const Shape *domain = &node_at(t, n)->domain;
    Gatherer g = {.t = t};
    ir_walk(function->function, note_load, &g);
    if (!g.first) refuse(t, "it collects an array that does not come from its stencils");
    Builder *b = ir_begin(t->scratch);
    find_entry_indices(b, domain, g.indices);
    ir_copy(b, function->function, gather_in_cell, &g);
    CellList list = make_list(t, function, domain, g.first->index, g.first->args[0], ir_bool(function, true));
    add_stage(t, (Stage){.kind = STAGE_GATHER, .list = list}, n, b->function, NULL);
}

// --- Scatters

typedef struct {
    TripMaker *t;
    const ScatterOnto *scatter;
} Finisher;

static Inst *finish_in_cell(void *finisher, Builder *b, const Inst *old, UNUSED Inst **args) {
    const Finisher *f = finisher;
    const Node *bins = &f->scatter->scatter;
    if (old->op != IR_LOAD) return NULL;
    int scalar = old->index - bins->first_field;
    if (scalar >= 0 && scalar < bins->field_count)
        return ir_input(b, IR_ARGUMENT, old->type, FIRST_TAP_ARGUMENT + f->scatter->finish.field_count + scalar);
    for (int i = 0; i < f->scatter->finish.field_count; i++)
        if (old->index == bins->scatter.onto->fields[i]) return tap_of_cell(f->t, b, f->t->fields[old->index].value);
    refuse(f->t, "a scatter's operator reads an array");
}

static CellList list_of_scatter(TripMaker *t, const Node *node) {
    Shape domain = graph_canonical_shape(t->p->graph, &node->domain);
    const Fold *fold = node->scatter.fold;
    if (node->body->results.count != 1 + fold->count) refuse(t, "a scatter has several values for each position");
    Builder *b = ir_begin(t->scratch);
    const Function *body = without_hosts_checks(t, node->body, &domain);
    Inst **results = write_out(t, b, body, &domain, own_position(b, &domain));
    for (int i = 0; i < fold->count; i++) ir_result(b, results[1 + i]);
    const Function *deposit = of_entry(t, b->function, &domain, true);

    Inst *bin = results[0];
    Inst *is_real = ir_binary(b, IR_NE, bin, ir_int(b, I64, -1));
    if (bin->op == IR_SELECT && ir_is_int(bin->args[2], -1)) bin = bin->args[1];
    CellList list = make_list(t, b, &domain, node->scatter.onto->fields[0], bin, is_real);
    list.deposit = deposit;
    return list;
}

void add_scatter(TripMaker *t, int n, const ScatterOnto *scatter) {
    const Node *finish = &scatter->finish;
    const Onto *onto = scatter->scatter.scatter.onto;
    Placement whole = whole_grid(t);
    Shape shape = graph_canonical_shape(t->p->graph, &finish->domain);
    if (!shape_equal(&shape, grid_of(t))) refuse(t, "its steps have different domains");
    Stage stage = {.kind = STAGE_SCATTER, .fold = add_fold(t, scatter->scatter.scatter.fold)};
    for (int i = 0; i < finish->field_count; i++) {
        if (role_of(t, onto->fields[i]) != ROLE_STAGE) refuse(t, "a step scans, sorts or scatters");
        Tap tap = {.value = value_of_field(t, onto->fields[i])};
        PUSH(t->p->arena, stage.taps, tap);
    }
    stage.list = list_of_scatter(t, &scatter->scatter);
    Builder *indexed = ir_begin(t->scratch);
    Inst **cells =
        write_out(t, indexed, without_hosts_checks(t, finish->body, &shape), &shape, own_position(indexed, &shape));
    for (int i = 0; i < finish->field_count; i++) ir_result(indexed, cells[i]);
    const Function *function =
        ir_copy(ir_begin(t->scratch), indexed->function, finish_in_cell, &(Finisher){t, scatter});
    ints_add(t->scratch, &t->nodes, n);
    const int *values = add_stage(t, stage, n, function, NULL);
    for (int i = 0; i < finish->field_count; i++) {
        t->fields[finish->first_field + i].value = values[i];
        t->fields[finish->first_field + i].placement = whole;
    }
}
