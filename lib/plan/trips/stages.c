// Makes stages of nodes. A stage runs in every cell, so one of a smaller domain first tests whether it is in that:
//
//     a map        inside ? its value : anything
//     an update    inside ? its value : the cell's old value
//     a fold       inside ? its operands : the identity
//     a history    stores if it is inside, and the tile keeps the cell
#include "plan/trips/maker.h"

#include "graph/facts.h"
#include "scalar/access.h"

#include <stdlib.h>

enum { MAX_TAPS = 256 };

// --- Guards

typedef struct {
    bool *tainted; // by id: it depends on a tap
    bool stores, is_hazardous, is_total;
} Effects;

// A uniform check that every cell makes fails in the true cells too. In a branch, stale values may be what leads to it.
static void note_effects(void *effects, Inst *inst) {
    Effects *found = effects;
    bool tainted = inst->op == IR_NEIGHBOUR;
    for (int i = 0; i < inst->arg_count; i++)
        tainted |= found->tainted[inst->args[i]->id] || inst->args[i]->op == IR_PHI;
    found->tainted[inst->id] = tainted;
    bool may_fail_alone = inst->op == IR_CHECK && (inst->home->owner || !inst->args[0]->uniform);
    bool divides = (inst->op == IR_DIV || inst->op == IR_MOD || inst->op == IR_REM) && !scalar_is_float(inst->type);
    bool may_trap = inst->op == IR_LOAD || (divides && !ir_is_const(inst->args[1]));
    found->stores |= inst->op == IR_STORE;
    found->is_hazardous |= inst->op == IR_LOOP || may_fail_alone || (may_trap && tainted);
    found->is_total &= !may_trap && inst->op != IR_CHECK && inst->op != IR_LOOP && inst->op != IR_STORE;
}

static Effects find_effects(TripMaker *t, const Function *function) {
    Effects effects = {NEW_ARRAY(t->scratch, bool, function->inst_count), .is_total = true};
    ir_walk(function, note_effects, &effects);
    return effects;
}

Inst *at_indices(void *indices, UNUSED Builder *b, const Inst *old, UNUSED Inst **args) {
    return old->op == IR_INDEX ? ((Inst **)indices)[old->index] : NULL;
}

// Yields the function's results where a condition holds, and elsewhere `others`, or else zeros.
static const Function *yield_where(Builder *b, Inst *condition, const Function *function, Inst **indices,
                                   Inst *const *others) {
    int count = function->results.count;
    Inst *scope = ir_open_scope(b);
    Inst *test = ir_open_if(b, condition);
    Inst **values = ir_inline(b, function, NULL, indices ? at_indices : NULL, indices);
    ir_jump(b, scope, values, count);
    ir_close(b, test);
    for (int i = 0; i < count; i++) values[i] = others ? others[i] : ir_int(b, values[i]->type, 0);
    ir_jump(b, scope, values, count);
    ir_close(b, scope);
    EACH (phi, scope->phis) ir_result(b, *phi);
    return b->function;
}

static const Function *guarded(TripMaker *t, Stage *stage, const Function *function) {
    Effects effects = find_effects(t, function);
    if (stage->kind == STAGE_GATHER || (!effects.stores && !effects.is_hazardous)) return function;
    stage->guard = effects.stores ? GUARD_KEPT : GUARD_FRESH;
    Builder *b = ir_begin(t->scratch);
    return yield_where(b, ir_input(b, IR_ARGUMENT, BOOL, GUARD_ARGUMENT), function, NULL, NULL);
}

// --- Reach

// How far a lane that is only a few cells long ends from the border that it lies at; 0 if it is not such a one.
static int depth_at_border(TripMaker *t, const Shape *domain, const Lane *lane, int axis, bool at_start) {
    Builder *b = t->facts;
    Prover prover = graph_prover(t->p->graph, b);
    Inst *length = lane->axis == NO_AXIS ? ir_int(b, I64, 1) : ir_dim(b, domain->dims[lane->axis]);
    Inst *end = ir_binary(b, IR_ADD, lane->origin, ir_binary(b, IR_MUL, length, ir_int(b, I64, MAX(lane->step, 1))));
    Inst *depth = at_start ? end : ir_binary(b, IR_SUB, ir_dim(b, grid_of(t)->dims[axis]), lane->origin);
    for (int most = 1; most <= MAX_REACH; most *= 2)
        if (proves_at_most(&prover, depth, 0, ir_int(b, I64, most))) return most;
    return 0;
}

// A stage at a border that reads further in reads a cell that is at least as fresh as its own.
static bool leads_inwards(TripMaker *t, const Shape *domain, const Placement *placement, int along, int step) {
    int axis = grid_axis(t, along);
    if (!placement || !step || t->trip->wraps[along]) return false;
    int depth = depth_at_border(t, domain, &placement->axes[axis], axis, step > 0);
    int *least_kept = &t->trip->least_kept[along];
    if (depth) *least_kept = MAX(*least_kept, depth + abs(step));
    return depth > 0;
}

static Reach find_staleness(TripMaker *t, const Stage *stage, const Shape *domain, const Placement *placement) {
    Reach stale = {0};
    EACH (tap, stage->taps) {
        const Reach *of_tap = &t->values.items[tap->value].stale;
        for (int axis = 0; axis < TILE_AXES; axis++) {
            int step = leads_inwards(t, domain, placement, axis, tap->steps[axis]) ? 0 : tap->steps[axis];
            stale.back[axis] = MAX(stale.back[axis], of_tap->back[axis] - step);
            stale.ahead[axis] = MAX(stale.ahead[axis], of_tap->ahead[axis] + step);
        }
    }
    return stale;
}

// --- Stages

static bool are_alike(Arena *arena, const Function *a, const Function *b) {
    Text first = {.arena = arena};
    Text second = {.arena = arena};
    ir_print(&first, a);
    ir_print(&second, b);
    return first.length == second.length && (!first.length || !memcmp(first.bytes, second.bytes, first.length));
}

static void make_bodies(TripMaker *t, Stage *stage, const Function *function) {
    for (Zone zone = 0; zone < ZONES; zone++) {
        Arena *scratch = arena_scratch(t->scratch);
        const Function *body = lower_stage(t, scratch, stage, copy_for_zone(t, scratch, function, zone), zone);
        bool is_new = !zone || !are_alike(scratch, body, stage->bodies[zone - 1]);
        stage->bodies[zone] = is_new ? ir_optimize(t->p->arena, body, MAX_ELEMENTS) : stage->bodies[zone - 1];
        arena_free(scratch);
        if (stage->taps.count > MAX_TAPS) refuse(t, "a neighbourhood is too large");
    }
}

// The value that a result only hands on, or NO_VALUE.
static int value_handed_on(const Inst *result) {
    if (result->op != IR_NEIGHBOUR) return NO_VALUE;
    for (int axis = 0; axis < result->arg_count; axis++)
        if (!ir_is_int(result->args[axis], 0)) return NO_VALUE;
    return result->index;
}

const int *add_stage(TripMaker *t, Stage stage, int n, const Function *function, const Placement *placement) {
    Function *own = ir_optimize(t->scratch, function, MAX_ELEMENTS);
    int *values = NEW_ARRAY(t->scratch, int, own->results.count);
    InstVec made = {0};
    stage.first_value = t->values.count;
    for (int i = 0; stage.kind != STAGE_FOLD && i < own->results.count; i++) {
        values[i] = stage.kind == STAGE_MAP ? value_handed_on(own->results.items[i]) : NO_VALUE;
        if (values[i] != NO_VALUE) continue;
        values[i] = stage.first_value + stage.value_count++;
        PUSH(t->scratch, made, own->results.items[i]);
    }
    if (stage.kind != STAGE_FOLD) own->results = made;
    stage.step = MAX(n - t->first, 0);
    t->stencil = node_margins(node_at(t, n)) ? node_at(t, n) : NULL;
    make_bodies(t, &stage, guarded(t, &stage, own));
    stage.stale = find_staleness(t, &stage, &node_at(t, n)->domain, placement);
    EACH (result, made) add_value(t, (*result)->type, (ValueState){NO_FIELD, .stale = stage.stale});
    PUSH(t->p->arena, t->trip->stages, stage);
    return values;
}

// --- Nodes

// A function over a node's domain, as one over the grid. `others` is called once the new builder is at hand.
typedef Inst **(*Others)(TripMaker *t, Builder *b, const void *context);

static const Function *over_grid(TripMaker *t, const Function *function, const Shape *domain,
                                 const Placement *placement, Others others, const void *context) {
    const Function *tapped = with_taps(t, function, domain, placement);
    Builder *b = ir_begin(t->scratch);
    Inst *indices[MAX_RANK];
    Inst *inside = locate_cell(t, b, domain, placement, indices);
    for (int axis = 0; axis < domain->rank; axis++)
        indices[axis] = ir_subscript(b, indices[axis], ir_dim(b, domain->dims[axis]));
    if (!others && find_effects(t, tapped).is_total) inside = ir_bool(b, true);
    return yield_where(b, inside, tapped, indices, others ? others(t, b, context) : NULL);
}

static Builder *written_out(TripMaker *t, int n) {
    const Shape *domain = &node_at(t, n)->domain;
    const Function *body = body_of(t, n);
    Builder *b = ir_begin(t->scratch);
    Inst **results = write_out(t, b, body, domain, own_position(b, domain));
    for (int i = 0; i < body->results.count; i++) ir_result(b, results[i]);
    return b;
}

static Builder *without_dead_code(TripMaker *t, const Function *function) {
    Builder *b = ir_begin(t->scratch);
    ir_copy(b, function, NULL, NULL);
    return b;
}

// What a loop joins has to lie where the joined array does.
static bool place_by_join(TripMaker *t, const Node *node, Placement *placement) {
    if (!t->loop) return false;
    EACH (join, t->loop->joins) {
        if (producer(t->p, join->sources[1]) != node || !t->fields[join->field].readers) continue;
        value_of_field(t, join->field);
        *placement = t->fields[join->field].placement;
        return true;
    }
    return false;
}

static Placement place_node(TripMaker *t, const Node *node, Builder *b) {
    Placement placement = whole_grid(t);
    if (shape_equal(&node->domain, grid_of(t))) return placement;
    if (node_margins(node)) refuse(t, "its stencils have different domains");
    if (!place_by_join(t, node, &placement) && !place_by_reads(t, &node->domain, b, &placement))
        refuse(t, "its steps have different domains");
    return placement;
}

// Its fields are placed as its domain is. Those of a map that feeds a sort may be one line instead.
static void stage_map(TripMaker *t, int n) {
    const Node *node = node_at(t, n);
    for (int field = node->first_field; field < node->first_field + node->field_count; field++) {
        Shape shape = graph_canonical_shape(t->p->graph, &field_at(t, field)->shape);
        if (!shape_equal(&shape, &node->domain)) refuse(t, "a step scans, sorts, scatters or transforms");
    }
    Builder *b = written_out(t, n);
    Placement placement = place_node(t, node, b);
    const Function *function = over_grid(t, b->function, &node->domain, &placement, NULL, NULL);
    const int *values = add_stage(t, (Stage){.kind = STAGE_MAP}, n, retime(t, n, function), &placement);
    for (int i = 0; i < node->field_count; i++) {
        t->fields[node->first_field + i].value = values[i];
        t->fields[node->first_field + i].placement = placement;
    }
}

static Inst **identity_of(UNUSED TripMaker *t, Builder *b, const void *fold) {
    return fold_identity(b, fold);
}

static void stage_fold(TripMaker *t, int n) {
    const Node *node = node_at(t, n);
    const Fold *fold = node->reduce.fold;
    Code *code = &t->kernel->code;
    if (node->reduce.piece || node->reduce.axes.end - node->reduce.axes.first < node->domain.rank)
        refuse(t, "a step folds along some axes only");
    if (!fold->commutative)
        refuse_with_advice(
            t, (Advice){node->place, "a step folds in order", "if its operator commutes, add 'commutative: true'"});
    Builder *b = written_out(t, n);
    Placement placement = place_node(t, node, b);
    const Function *function = over_grid(t, b->function, &node->domain, &placement, identity_of, fold);
    PUSH(t->scratch, t->folds, (FoldPlace){n, code->fold ? code->fold->count : 0});
    code->fold = code->fold ? fold_beside(t->p->arena, code->fold, fold) : fold;
    add_stage(t, (Stage){.kind = STAGE_FOLD, .fold = add_fold(t, fold)}, n, function, &placement);
}

// --- Nodes that store

// Keeps one store, or takes those at one offset for results.
typedef struct {
    const Inst *chosen;
    bool yields;
    IntVec fields;
    InstVec values;
    Inst *offset;
} Slice;

static Inst *slice_stores(void *slice, Builder *b, const Inst *old, Inst **args) {
    Slice *s = slice;
    if (old->op != IR_STORE || (old == s->chosen && !s->yields)) return NULL;
    if (s->yields && old->args[0] == s->chosen->args[0]) {
        PUSH(b->arena, s->fields, old->index);
        PUSH(b->arena, s->values, args[1]);
        s->offset = args[0];
    }
    return args[1];
}

static InstVec stores_of(TripMaker *t, const Function *function) {
    InstVec stores = {0};
    EACH_INST (inst, function->body)
        if (inst->op == IR_STORE) PUSH(t->scratch, stores, inst);
    if (stores.count != ir_count(function, IR_STORE)) refuse(t, "a step scans, sorts or scatters");
    return stores;
}

static Inst **old_values(TripMaker *t, Builder *b, const void *fields) {
    const IntVec *updated = fields;
    Inst **values = NEW_ARRAY(b->arena, Inst *, updated->count);
    for (int i = 0; i < updated->count; i++) values[i] = tap_of_cell(t, b, t->fields[updated->items[i]].value);
    return values;
}

static void update_part(TripMaker *t, int n, const Function *function, const Inst *store) {
    const Shape *domain = &node_at(t, n)->domain;
    Builder *b = ir_begin(t->scratch);
    Slice slice = {store, .yields = true};
    ir_inline(b, function, NULL, slice_stores, &slice);
    EACH (value, slice.values) ir_result(b, *value);
    Placement placement = {0};
    if (!place_by_access(t, domain, b, store->index, slice.offset, &placement))
        refuse(t, "a step updates cells that only the device can tell");
    EACH (field, slice.fields)
        if (!placements_equal(t, &t->fields[*field].placement, &t->fields[store->index].placement))
            refuse(t, "its steps have different domains");
    const Function *stage = over_grid(t, b->function, domain, &placement, old_values, &slice.fields);
    const int *values = add_stage(t, (Stage){.kind = STAGE_MAP}, n, stage, &placement);
    for (int i = 0; i < slice.fields.count; i++) t->fields[slice.fields.items[i]].value = values[i];
}

// Its fields start as those that they update, and then each part is a stage.
static void stage_update(TripMaker *t, int n) {
    const Node *node = node_at(t, n);
    const Function *function = written_out(t, n)->function;
    for (int field = node->first_field; field < node->first_field + node->field_count; field++) {
        int old = field_at(t, field)->updates;
        if (old == NO_FIELD || !t->p->live[field]) continue;
        t->fields[field].value = value_of_field(t, old);
        t->fields[field].placement = t->fields[old].placement;
    }
    InstVec stores = stores_of(t, function);
    EACH (store, stores) {
        bool is_first_at_offset = true;
        for (Inst **earlier = stores.items; earlier != store; earlier++)
            is_first_at_offset &= (*earlier)->args[0] != (*store)->args[0];
        if (is_first_at_offset) update_part(t, n, function, *store);
    }
}

// The fields of one history may come from different cells.
static void stage_history(TripMaker *t, int n) {
    const Node *node = node_at(t, n);
    const Function *function = written_out(t, n)->function;
    InstVec stores = stores_of(t, function);
    EACH (store, stores) {
        Slice slice = {.chosen = *store};
        Builder *b = without_dead_code(t, ir_copy(ir_begin(t->scratch), function, slice_stores, &slice));
        Placement placement = whole_grid(t);
        if (shape_equal(&node->domain, grid_of(t)) || place_by_reads(t, &node->domain, b, &placement))
            add_stage(t, (Stage){.kind = STAGE_MAP}, n,
                      over_grid(t, b->function, &node->domain, &placement, NULL, NULL), &placement);
        else
            add_gather(t, n, b);
    }
}

// --- Demands

// A smaller array, as on a staggered grid, starts where the grid does.
static void place_in_memory(TripMaker *t, int field) {
    Shape shape = graph_canonical_shape(t->p->graph, &field_at(t, field)->shape);
    if (!shape_fits_in(t->p->graph, t->facts, &shape, grid_of(t))) refuse(t, "its steps have different domains");
    t->fields[field].placement = whole_grid(t);
    t->fields[field].value = source_value(t, field, &t->fields[field].placement);
}

void stage_node(TripMaker *t, int n) {
    const Node *node = node_at(t, n);
    const Field *first = node->field_count ? field_at(t, node->first_field) : NULL;
    const ScatterOnto *scatter = first ? scatter_making(t, node->first_field) : NULL;
    if (t->is_staged[n]) return;
    t->is_staged[n] = true;
    if (node_is_stacked(node)) refuse(t, "a step has 'stack'");
    if (scatter)
        add_scatter(t, n, scatter);
    else if (node->kind == NODE_REDUCE)
        stage_fold(t, n);
    else if (first && first->is_history)
        stage_history(t, n);
    else if (t->p->info[n].stores_itself)
        stage_update(t, n);
    else
        stage_map(t, n);
}

int value_of_field(TripMaker *t, int field) {
    if (t->fields[field].value != NO_VALUE) return t->fields[field].value;
    int n = field_at(t, field)->node;
    if (role_of(t, field) == ROLE_OUTSIDE || node_at(t, n)->kind == NODE_JOIN)
        place_in_memory(t, field);
    else
        stage_node(t, n);
    if (t->fields[field].value == NO_VALUE) refuse(t, "a step scans, sorts or scatters");
    return t->fields[field].value;
}
