#include "codegen/gpu/escapes.h"

#include "scalar/loops.h"
#include "support/basics.h"

enum { SHORT_PASS = 32 }; // machine instructions

typedef struct {
    const Inst *loop;
    Escape escape;
    int cost;
    bool has_other_exit;
} Survey;

static bool is_invariant(const Inst *loop, const Inst *value) {
    return value->uniform || value->id < loop->id;
}

// Its `test` is NULL unless the instruction compares a counter with a limit.
static Escape as_escape(const Inst *loop, const Inst *test) {
    for (int side = 0; side < 2 && op_compares(test->op) && test->op != IR_WITHIN; side++) {
        const Inst *counter = ir_without_bounds(test->args[side]);
        const Inst *limit = test->args[1 - side];
        if (!scalar_is_signed(counter->type) || !ir_counts_by_ones(loop, counter) || !is_invariant(loop, limit))
            continue;
        bool says_below = side == 0 && (test->op == IR_LT || test->op == IR_LE);
        return (Escape){test, counter, limit, .outcome = says_below || test->op == IR_NE};
    }
    return (Escape){0};
}

static void note_jump(Survey *s, const Inst *jump) {
    const Inst *branch = jump->home->owner;
    bool leaves = jump->target->id < s->loop->id;
    if (!leaves || branch->op != IR_IF) return;
    const Inst *condition = branch->args[0]->op == IR_NOT ? branch->args[0]->args[0] : branch->args[0];
    Escape at_limit = as_escape(s->loop, condition);
    if (at_limit.test)
        s->escape = at_limit;
    else
        s->has_other_exit |= condition->op != IR_FAULTED && condition->op != IR_STOPPED;
}

static void survey(Survey *s, const Region *region) {
    EACH_INST (inst, *region) {
        s->cost += OPS[inst->op].cost;
        if (!s->escape.test) s->escape = as_escape(s->loop, inst);
        if (inst->op == IR_JUMP) note_jump(s, inst);
        if (s->cost <= SHORT_PASS) survey(s, &inst->body);
    }
}

// A loop with no other exit is one that LLVM unrolls by itself.
Escape find_escape(const Inst *loop) {
    bool repeats_only_at_end = loop->jumps.count == 1 && loop->jumps.items[0] == loop->body.last;
    Survey s = {.loop = loop};
    if (repeats_only_at_end) survey(&s, &loop->body);
    return s.has_other_exit && s.cost <= SHORT_PASS ? s.escape : (Escape){0};
}

// An inner loop is likely to be short, and what is left over runs a pass at a time. But one with constant bounds would
// have been written out if it were.
static bool may_be_short(const Inst *loop, Count count) {
    if (ir_is_const(count.first) && ir_is_const(count.last)) return false;
    for (const Inst *owner = loop->home->owner; owner; owner = owner->home->owner)
        if (owner->op == IR_LOOP) return true;
    return false;
}

int passes_in_flight(const Inst *loop) {
    enum { MOST_PASSES = 8, MOST_IF_SHORT = 4, WRITTEN_COST = 400 };
    bool loads = false;
    int cost = 0;
    EACH_INST (inst, loop->body) {
        if (inst->op == IR_SCOPE || inst->op == IR_LOOP || inst->op == IR_CHECK || inst->op == IR_SCRATCH) return 1;
        loads |= inst->op == IR_LOAD;
        cost += OPS[inst->op].cost;
    }
    Count count = ir_count_of(loop);
    if (!loads || !count.counter) return 1;
    int most = may_be_short(loop, count) ? MOST_IF_SHORT : MOST_PASSES;
    return (int)power_of_two_down(clamp(WRITTEN_COST / cost, 1, most));
}
