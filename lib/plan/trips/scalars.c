// What a trip computes once a pass, and not in each cell.
//
// Before the stages come the early scalars, which follow from the counter: a time, a source's sin(0.1 * t). Every
// thread computes those for itself. After all tiles, one thread finishes the folds, and with them goes through every
// step of rank 0 again: it stores what is collected, and tests whether the loop ends.
#include "plan/trips/maker.h"

Inst *counter_input(const TripMaker *t, Builder *b) {
    Inst *counter = ir_input(b, IR_ARGUMENT, I64, COUNTER_ARGUMENT);
    return ir_ternary(b, IR_BOUNDED, counter, ir_int(b, I64, 0), ir_dim(b, dim_symbol(t->loop->control)));
}

// --- Steps of rank 0

// One of the two functions that go through those steps.
typedef struct {
    TripMaker *t;
    Builder *b;
    Inst **values; // by field
} Evaluator;

static Inst *scalar_value(Evaluator *v, int field) {
    if (!v->values[field]) refuse(v->t, "a condition or a carried scalar depends on single cells");
    return v->values[field];
}

static Inst *substitute(void *evaluator, Builder *b, const Inst *old, UNUSED Inst **args) {
    Evaluator *v = evaluator;
    if (old->op == IR_COUNTER) return counter_input(v->t, b);
    if (old->op == IR_POSITION) return ir_int(b, I64, 0);
    if (old->op != IR_LOAD || role_of(v->t, old->index) == ROLE_OUTSIDE) return NULL;
    return scalar_value(v, old->index);
}

static Inst **finish_fold(Evaluator *v, int n) {
    TripMaker *t = v->t;
    const Node *node = node_at(t, n);
    const FoldPlace *place = t->folds.items;
    while (place->node != n) place++;
    const Fold *fold = node->reduce.fold;
    Inst **scalars = NEW_ARRAY(t->scratch, Inst *, fold->count);
    int first = FIRST_TAP_ARGUMENT + t->scalars.count + place->first;
    for (int i = 0; i < fold->count; i++) scalars[i] = ir_input(v->b, IR_ARGUMENT, fold->types[i], first + i);
    return ir_inline(v->b, without_hosts_checks(t, node->reduce.finish, &(Shape){0}), scalars, substitute, v);
}

static void evaluate_node(Evaluator *v, int n) {
    TripMaker *t = v->t;
    const Node *node = node_at(t, n);
    Inst **values;
    if (node->kind == NODE_REDUCE) {
        values = finish_fold(v, n);
    } else {
        Builder *whole = ir_begin(t->scratch);
        const Function *body = body_of(t, n);
        Inst **results = write_out(t, whole, body, &node->domain, ir_int(whole, I64, 0));
        for (int i = 0; i < body->results.count; i++) ir_result(whole, results[i]);
        values = ir_inline(v->b, whole->function, NULL, substitute, v);
    }
    for (int i = 0; !t->p->info[n].stores_itself && i < node->field_count; i++)
        v->values[node->first_field + i] = values[i];
}

static bool is_scalar_step(const TripMaker *t, int n, bool with_late) {
    bool is_in_time = t->roles[n] == ROLE_EARLY || (with_late && t->roles[n] == ROLE_LATE);
    return is_in_time && node_at(t, n)->kind != NODE_JOIN && (with_late || !t->p->info[n].stores_itself);
}

// Yields what the scalars become. Without the late ones, those stay as they are.
static Evaluator evaluate_steps(TripMaker *t, bool with_late) {
    Evaluator v = {t, ir_begin(t->scratch), NEW_ARRAY(t->scratch, Inst *, t->p->graph->fields.count)};
    for (int i = 0; i < t->scalars.count; i++) {
        int field = t->scalars.items[i];
        v.values[field] = ir_input(v.b, IR_ARGUMENT, field_at(t, field)->type, FIRST_TAP_ARGUMENT + i);
    }
    for (int n = t->first; n < t->end; n++)
        if (is_scalar_step(t, n, with_late)) evaluate_node(&v, n);
    EACH (field, t->scalars) {
        int source = next_in_loop(t, *field);
        if (role_of(t, source) == ROLE_OUTSIDE)
            v.values[source] = ir_load(v.b, field_at(t, source)->type, source, ir_int(v.b, I64, 0));
        bool waits = !with_late && role_of(t, *field) == ROLE_LATE;
        ir_result(v.b, scalar_value(&v, waits ? *field : source));
    }
    return v;
}

// --- What the stages share

void begin_pass(TripMaker *t) {
    Evaluator v = evaluate_steps(t, false);
    t->pass = v.b;
    t->early = v.values;
}

typedef struct {
    const TripMaker *t;
    bool *of_pass; // by id: it is the same in all cells, but not in all passes
    bool *shared;
} Sharing;

static bool is_early_scalar(const TripMaker *t, const Inst *inst) {
    return inst->op == IR_LOAD && role_of(t, inst->index) == ROLE_EARLY;
}

// A bound holds only where it stands, so nothing is moved from under one.
static bool is_of_pass(const Sharing *s, const Inst *inst) {
    if (inst->op == IR_COUNTER || is_early_scalar(s->t, inst)) return true;
    if (inst->uniform || !op_is(inst->op, OP_PURE) || inst->op == IR_BOUNDED) return false;
    for (int i = 0; i < inst->arg_count; i++)
        if (!inst->args[i]->uniform && !s->of_pass[inst->args[i]->id]) return false;
    return true;
}

// An integer is cheap, and would lose its range.
static void note_use(Sharing *s, const Inst *used) {
    s->shared[used->id] |= s->of_pass[used->id] && scalar_is_float(used->type);
}

static void note_sharing(void *sharing, Inst *inst) {
    Sharing *s = sharing;
    s->of_pass[inst->id] = is_of_pass(s, inst);
    s->shared[inst->id] = is_early_scalar(s->t, inst);
    for (int i = 0; !s->of_pass[inst->id] && i < inst->arg_count; i++) note_use(s, inst->args[i]);
}

const bool *find_shared(const TripMaker *t, const Function *function) {
    Sharing s = {t, NEW_ARRAY(t->scratch, bool, function->inst_count),
                 NEW_ARRAY(t->scratch, bool, function->inst_count)};
    ir_walk(function, note_sharing, &s);
    EACH (result, function->results) note_use(&s, *result);
    return s.shared;
}

static Inst *in_pass(void *maker, Builder *b, const Inst *old, UNUSED Inst **args) {
    TripMaker *t = maker;
    return old->op == IR_COUNTER ? counter_input(t, b) : old->op == IR_LOAD ? t->early[old->index] : NULL;
}

Inst *shared_input(TripMaker *t, Builder *b, const Function *function, const Inst *old) {
    Inst *value = ir_import(t->pass, function, old, in_pass, t);
    int number = 0;
    while (number < t->shared.count && t->shared.items[number] != value) number++;
    if (number == MAX_SHARED) refuse(t, "a cell would need too many registers");
    if (number == t->shared.count) PUSH(t->scratch, t->shared, value);
    return ir_input(b, IR_ARGUMENT, old->type, FIRST_SHARED_ARGUMENT + number);
}

const Function *make_pass(TripMaker *t) {
    EACH (value, t->shared) ir_result(t->pass, *value);
    return ir_optimize(t->p->arena, t->pass->function, MAX_ELEMENTS);
}

// --- The finish

// What the loop binds and no pass reads is left to its last pass, but may still fault in any.
const Function *make_finish(TripMaker *t, IntVec stored) {
    Evaluator v = evaluate_steps(t, true);
    Builder *b = v.b;
    Inst *zero = ir_int(b, I64, 0);
    EACH (field, stored) ir_store(b, *field, zero, scalar_value(&v, *field));
    Inst *stops = ir_bool(b, false);
    if (t->trip->can_stop)
        stops = ir_binary(b, IR_NE, scalar_value(&v, t->p->graph->symbols.items[t->loop->stop].field), zero);
    ir_result(b, stops);
    ir_pin_unused_checks(t->scratch, b->function);
    const Function *finish = ir_optimize(t->p->arena, b->function, MAX_ELEMENTS);
    bool has_effects = ir_count(finish, IR_STORE) || ir_count(finish, IR_CHECK);
    return has_effects || t->scalars.count || t->trip->can_stop || t->folds.count ? finish : NULL;
}
