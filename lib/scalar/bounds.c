#include "scalar/bounds.h"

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
