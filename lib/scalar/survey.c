// Finds the steps to neighbours that constants and the counters of constant loops make. This is conditional constant
// propagation (Wegman and Zadeck, 1991), except that it goes through a constant loop pass by pass.
//
// Every pass counts, whatever guards it, so code that control cannot reach is surveyed too. Yet a choice among
// constants has to come out as it would if control were there:
//
//     next if k == 0                in pass 0, control ends here
//     u[k.even? ? k + 1 : k]        but the read counts, and its step is 1
//
// So a jump is ruled out only by what stands between it and the start of its target. Ids rise in the order of the code,
// and it is enough to know the id of the last thing that control could not pass.
#include "scalar/loops.h"

#include "support/basics.h"

// In rising order: a value takes the highest of its operands'.
typedef enum {
    FACT_CONSTANT,
    FACT_VARYING,
    FACT_ABSENT, // no path gives it a value
} FactKind;

typedef struct {
    FactKind kind;
    Number value;
} Fact;

typedef struct {
    VisitSteps visit;
    void *context;
    // By id:
    Fact *facts;
    Fact *arriving; // what the jumps so far have brought to a phi
    bool *reached;  // whether any jump has come to a scope or a loop
    int *passes;    // that a loop has been given
    int blocked_at;
    bool too_long;
} Survey;

static const Fact VARYING = {.kind = FACT_VARYING};
static const Fact ABSENT = {.kind = FACT_ABSENT};

static void survey_region(Survey *s, const Region *region);

static Fact fact_of(const Survey *s, const Inst *value) {
    return s->facts[value->id];
}

// Fills in the operands' values, and says whether they all are constants.
static FactKind read_operands(const Survey *s, const Inst *inst, Number *values) {
    FactKind kind = FACT_CONSTANT;
    for (int i = 0; i < inst->arg_count; i++) {
        Fact operand = fact_of(s, inst->args[i]);
        kind = MAX(kind, operand.kind);
        values[i] = operand.value;
    }
    return kind;
}

static Fact evaluate(const Survey *s, const Inst *inst) {
    if (ir_is_const(inst)) return (Fact){FACT_CONSTANT, inst->value};
    if (inst->op == IR_SELECT || inst->op == IR_CHECK) {
        Fact condition = fact_of(s, inst->args[0]);
        if (condition.kind != FACT_CONSTANT) return condition;
        if (condition.value.u) return fact_of(s, inst->args[1]);
        return inst->op == IR_SELECT ? fact_of(s, inst->args[2]) : (Fact){FACT_CONSTANT, {0}};
    }
    if (!inst->arg_count || !op_is(inst->op, OP_PURE)) return VARYING;
    Number operands[MAX_RANK];
    FactKind kind = read_operands(s, inst, operands);
    if (kind != FACT_CONSTANT) return (Fact){.kind = kind};
    return (Fact){FACT_CONSTANT, op_evaluate(inst->op, inst->type, inst->args[0]->type, operands)};
}

static void survey_neighbour(Survey *s, const Inst *neighbour) {
    Number operands[MAX_RANK];
    int64_t steps[MAX_RANK];
    FactKind kind = read_operands(s, neighbour, operands);
    for (int axis = 0; axis < neighbour->arg_count; axis++) steps[axis] = operands[axis].i;
    if (kind != FACT_ABSENT) s->visit(s->context, neighbour, kind == FACT_CONSTANT ? steps : NULL);
    s->facts[neighbour->id] = VARYING;
}

// --- Control

static Fact meet(Fact a, Fact b) {
    if (a.kind == FACT_ABSENT) return b;
    if (b.kind == FACT_ABSENT) return a;
    return a.kind == b.kind && a.value.u == b.value.u ? a : VARYING;
}

static void arrive(Survey *s, const Inst *carrier, const Inst *target) {
    s->reached[target->id] = true;
    EACH (phi, target->phis) {
        Fact *arriving = &s->arriving[(*phi)->id];
        *arriving = meet(*arriving, fact_of(s, carrier->args[(*phi)->index]));
    }
}

static void await_jumps(Survey *s, const Inst *target) {
    s->reached[target->id] = false;
    EACH (phi, target->phis) s->arriving[(*phi)->id] = ABSENT;
}

// Goes on where the jumps to a construct lead. `before` is what had blocked control at its start.
static void land(Survey *s, const Inst *target, int before) {
    s->blocked_at = s->reached[target->id] ? before : target->id;
    EACH (phi, target->phis) s->facts[(*phi)->id] = s->arriving[(*phi)->id];
}

static void survey_scope(Survey *s, const Inst *scope) {
    int before = s->blocked_at;
    await_jumps(s, scope);
    survey_region(s, &scope->body);
    land(s, scope, before);
}

static void survey_if(Survey *s, const Inst *test) {
    Fact condition = fact_of(s, test->args[0]);
    bool is_constant = condition.kind == FACT_CONSTANT;
    bool may_enter = condition.kind == FACT_VARYING || (is_constant && condition.value.u);
    bool may_pass = condition.kind == FACT_VARYING || (is_constant && !condition.value.u);
    int before = s->blocked_at;
    s->blocked_at = may_enter ? before : test->id;
    survey_region(s, &test->body);
    s->blocked_at = may_pass ? before : test->id;
}

static void survey_passes(Survey *s, const Inst *loop, const Inst *counter, int64_t first, int passes) {
    int before = s->blocked_at;
    s->passes[loop->id] += passes;
    await_jumps(s, loop);
    arrive(s, loop, loop);
    for (int pass = 0; pass < passes; pass++) {
        land(s, loop, before);
        await_jumps(s, loop);
        s->facts[counter->id] = (Fact){FACT_CONSTANT, {.i = first + pass}};
        survey_region(s, &loop->body);
    }
}

static void survey_loop(Survey *s, const Inst *loop) {
    Count count = ir_count_of(loop);
    Fact first = count.counter ? fact_of(s, count.first) : VARYING;
    Fact last = count.counter ? fact_of(s, count.last) : VARYING;
    FactKind bounds = MAX(first.kind, last.kind);
    if (bounds == FACT_ABSENT) return;
    if (count.counter && bounds == FACT_CONSTANT) {
        Wide passes = MAX((Wide)last.value.i - first.value.i + 1, 0);
        if (s->passes[loop->id] + passes <= MAX_CONSTANT_PASSES) {
            survey_passes(s, loop, count.counter, first.value.i, (int)passes);
            return;
        }
        s->too_long = true;
    }
    EACH (phi, loop->phis) s->facts[(*phi)->id] = VARYING;
    survey_region(s, &loop->body);
}

static void survey_region(Survey *s, const Region *region) {
    EACH_INST (inst, *region) {
        switch (inst->op) {
        case IR_SCOPE: survey_scope(s, inst); break;
        case IR_IF: survey_if(s, inst); break;
        case IR_LOOP: survey_loop(s, inst); break;
        case IR_NEIGHBOUR: survey_neighbour(s, inst); break;
        case IR_JUMP:
            if (s->blocked_at < inst->target->id) arrive(s, inst, inst->target);
            break;
        default: s->facts[inst->id] = evaluate(s, inst);
        }
    }
}

bool ir_survey_steps(Arena *arena, const Function *function, VisitSteps visit, void *context) {
    int count = function->inst_count;
    Survey survey = {.visit = visit,
                     .context = context,
                     .facts = NEW_ARRAY(arena, Fact, count),
                     .arriving = NEW_ARRAY(arena, Fact, count),
                     .reached = NEW_ARRAY(arena, bool, count),
                     .passes = NEW_ARRAY(arena, int, count),
                     .blocked_at = -1};
    survey_region(&survey, &function->entry);
    survey_region(&survey, &function->body);
    return !survey.too_long;
}
