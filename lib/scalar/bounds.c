#include "scalar/bounds.h"

#include "scalar/extremes.h"
#include "scalar/offsets.h"
#include "scalar/passes.h"

// The body of an `if` ends in a jump, so its condition is false for the rest of the region.
static void prove_region(Prover *p, const Region *region, bool *passes) {
    int facts = p->facts.count;
    EACH_INST (inst, *region) {
        if (inst->op == IR_WITHIN && inst->args[0]->type == I64)
            passes[inst->id] = proves_within(p, inst->args[0], inst->args[1]);
        int before = p->facts.count;
        if (inst->op == IR_IF) prover_assume(p, inst->args[0], true);
        prove_region(p, &inst->body, passes);
        p->facts.count = before;
        if (inst->op == IR_IF) prover_assume(p, inst->args[0], false);
    }
    p->facts.count = facts;
}

bool *ir_prove_subscripts(Prover *prover, const Function *function) {
    bool *passes = NEW_ARRAY(prover->b->arena, bool, function->inst_count);
    prove_region(prover, &function->entry, passes);
    prove_region(prover, &function->body, passes);
    return passes;
}

// --- Tests that the host can make for all positions at once

typedef struct {
    Builder *b;
    Inst *assumption;
    bool *passes;
    Inst **paths; // by the id of a test: the path that it is on
    int count;    // of the instructions that there were
} Assumer;

// A path is the uniform condition under which every position gets somewhere, or NULL if there is none.
static void assume_check(Assumer *a, const Inst *check, Inst *path) {
    Builder *b = a->b;
    const Inst *test = check->args[0];
    if (!path || a->paths[test->id] != path || a->passes[test->id] || !test->args[1]->uniform) return;
    ExtremeSearch search = {b, .holds = ir_bool(b, true)};
    Extremes extremes = extremes_of(&search, test->args[0]);
    if (!extremes.low || !extremes.is_tight) return;
    Inst *starts_inside = ir_binary(b, IR_LE, ir_int(b, I64, 0), extremes.low);
    Inst *ends_inside = ir_binary(b, IR_LT, extremes.high, test->args[1]);
    Inst *fits = ir_binary(b, IR_AND, search.holds, ir_binary(b, IR_AND, starts_inside, ends_inside));
    if (ir_is_int(fits, false)) return;
    a->assumption = ir_binary(b, IR_AND, a->assumption, ir_binary(b, IR_OR, fits, ir_unary(b, IR_NOT, path)));
    a->passes[test->id] = true;
}

static bool is_around(const Inst *outer, const Inst *inst) {
    while (inst && inst != outer) inst = inst->home->owner;
    return inst != NULL;
}

static bool leaves_after_fault(const Inst *inst) {
    return inst->op == IR_IF && (inst->args[0]->op == IR_FAULTED || inst->args[0]->op == IR_STOPPED);
}

// The jumps in a region that leave `construct`, other than after a fault.
static int count_exits(const Region *region, const Inst *construct) {
    int exits = 0;
    EACH_INST (inst, *region) {
        if (inst->op == IR_JUMP) exits += !is_around(construct, inst->target);
        if (!leaves_after_fault(inst)) exits += count_exits(&inst->body, construct);
    }
    return exits;
}

static Inst *narrowed(Builder *b, Inst *path, Inst *condition) {
    return path && condition->uniform ? ir_binary(b, IR_AND, path, condition) : NULL;
}

// A loop with one exit runs through all its counts.
static void assume_region(Assumer *a, const Region *region, Inst *path) {
    Builder *b = a->b;
    for (const Inst *inst = region->first; inst && path && inst->id < a->count; inst = inst->next) {
        if (inst->op == IR_WITHIN && inst->args[0]->type == I64) a->paths[inst->id] = path;
        if (inst->op == IR_CHECK) assume_check(a, inst, path);
        if (inst->op == IR_LOOP && count_exits(&inst->body, inst) == 1) assume_region(a, &inst->body, path);
        if (inst->op == IR_SCOPE) assume_region(a, &inst->body, path);
        if (inst->op == IR_SCOPE && count_exits(&inst->body, inst)) path = NULL;
        if (inst->op != IR_IF || leaves_after_fault(inst)) continue;
        Inst *condition = inst->args[0];
        assume_region(a, &inst->body, narrowed(b, path, condition));
        path = condition->uniform ? narrowed(b, path, ir_unary(b, IR_NOT, condition)) : NULL;
    }
}

bool *ir_assume_subscripts(Builder *b, Inst **assumption) {
    int count = b->function->inst_count;
    Inst *always = ir_bool(b, true);
    Assumer a = {b, always, NEW_ARRAY(b->arena, bool, count), NEW_ARRAY(b->arena, Inst *, count), count};
    assume_region(&a, &b->function->entry, always);
    assume_region(&a, &b->function->body, always);
    *assumption = a.assumption;
    return a.passes;
}

// --- Dropping them

typedef struct {
    const bool *passes;
    Inst **sizes; // by the id of a test that passes: the copy of what it tests against
} Dropper;

// A subscript keeps the range that its check gave it.
static Inst *drop_test(void *dropper, Builder *b, const Inst *old, Inst **args) {
    const Dropper *d = dropper;
    if (old->op == IR_WITHIN && d->passes[old->id]) {
        d->sizes[old->id] = args[1];
        return ir_bool(b, true);
    }
    if (old->op != IR_CHECK) return NULL;
    const Inst *test = old->args[0];
    bool checks_subscript = d->sizes[test->id] && test->args[0] == old->args[1];
    return checks_subscript ? ir_subscript(b, args[1], d->sizes[test->id]) : NULL;
}

Function *ir_copy_without_tests(Builder *b, const Function *function, const bool *passes) {
    return ir_copy(b, function, drop_test, &(Dropper){passes, NEW_ARRAY(b->arena, Inst *, function->inst_count)});
}
