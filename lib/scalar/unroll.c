// Which counted loops are written out. The copier does the writing, and the builder then folds all that the counters
// decide: a computed subscript of a tuple, which is a tree of selects, becomes one field, and a computed step to a
// neighbour becomes a tap that trips can exchange. Types were settled on the loop as a loop, so none changes.
//
// The choice rests on an estimate of what would be left. Each value gets the set of loops that have to be written out
// for it to be a constant, or else VARIES:
//
//     for i in 0...3             i          {outer}
//       for j in 0...3           j          {inner}
//         s += t[3 * i + j]      3 * i + j  {outer, inner}, so the eight selects of t[...] would vanish
//                                s          VARIES, so one addition is left of each pass
//
// At first every loop is taken to be written out. One that is too large for what it gains stays rolled, which makes its
// counter vary, and may leave others with nothing to gain. So the estimate is made again until nothing changes.
#include "scalar/loops.h"

#include "scalar/passes.h"
#include "support/basics.h"

// What a loop may cost once written out, in machine instructions. LLVM's time grows with the square of the loads in a
// row, and past a few hundred neighbours a loop over their rows runs as fast. That is not so if it has to pick its
// steps or its weights from tuples.
enum {
    MOST_PLAIN_PASSES = 32,
    PLAIN_COST = 512,          // of a loop that only sheds its counter
    STENCIL_COST = 2560,       // of one that walks a neighbourhood
    TUPLE_COST = 4096,         // of one that walks a tuple
    MOST_COST = 16384,         // of one that does both or is nearly all selects, and of all in a function together
    SELECTS_THAT_DOMINATE = 4, // times the cost of the rest
    MOST_COPIED = MAX_INSTRUCTIONS / 2,
    MOST_SELECTS = MAX_INSTRUCTIONS,
};

// A bit for each of the loops around a value, from the outermost.
typedef uint64_t LoopSet;

enum { DEEPEST_LOOP = 63 };
static const LoopSet VARIES = (LoopSet)1 << DEEPEST_LOOP;

typedef struct {
    int64_t cost;    // of what is left once the builder has folded
    int64_t copied;  // instructions that go through the builder, which may keep each as a constant
    int64_t selects; // that it drops, and so takes only time for
} Size;

// What a pass gains by its counter's being a constant.
typedef struct {
    int64_t selects; // a subscript of a scratch array counts as many
    bool steps;
} Gain;

typedef struct {
    LoopSet *needs; // by id
    bool *rolled;   // by the id of a loop
    int *uses;      // by id
    int *own_costs; // by id: of a value and of all that is computed only for it
    bool changed;

    // Of the round in hand:
    int depth;
    Gain gains[DEEPEST_LOOP];
    Size total; // the function's instructions, and the cost that writing out has added
    int written_out;
} Estimator;

static bool is_decided(LoopSet needs) {
    return !(needs & VARIES);
}

static void add_needs(Estimator *e, const Inst *value, LoopSet needs) {
    e->changed |= (needs & ~e->needs[value->id]) != 0;
    e->needs[value->id] |= needs;
}

static LoopSet needs_of_operands(const Estimator *e, const Inst *inst) {
    LoopSet needs = 0;
    for (int i = 0; i < inst->arg_count; i++) needs |= e->needs[inst->args[i]->id];
    return needs;
}

static LoopSet needs_of_value(const Estimator *e, const Inst *inst) {
    if (ir_is_const(inst)) return 0;
    if (inst->op == IR_CHECK) return e->needs[inst->args[0]->id] | e->needs[inst->args[1]->id];
    bool folds = inst->arg_count && op_is(inst->op, OP_PURE) && !inst->on_device;
    return folds ? needs_of_operands(e, inst) : VARIES;
}

static void credit(Estimator *e, LoopSet needs, Gain gain) {
    for (int depth = 0; is_decided(needs) && depth < MIN(e->depth, DEEPEST_LOOP); depth++) {
        if (!(needs >> depth & 1)) continue;
        e->gains[depth].selects += gain.selects;
        e->gains[depth].steps |= gain.steps;
    }
}

// Gives the value's cost.
static int estimate_value(Estimator *e, const Inst *inst) {
    e->needs[inst->id] = needs_of_value(e, inst);
    if (inst->op == IR_SELECT) credit(e, e->needs[inst->args[0]->id], (Gain){.selects = 1});
    if (inst->op == IR_NEIGHBOUR) credit(e, needs_of_operands(e, inst), (Gain){.steps = true});
    if ((inst->op == IR_READ || inst->op == IR_WRITE) && is_decided(e->needs[inst->args[1]->id])) {
        credit(e, e->needs[inst->args[1]->id], (Gain){.selects = MAX_CONSTANT_PASSES});
        return 0;
    }
    bool has_condition = inst->op == IR_SELECT || inst->op == IR_CHECK;
    const Inst *decider = has_condition ? inst->args[0] : inst;
    return is_decided(e->needs[decider->id]) ? 0 : OPS[inst->op].cost;
}

static int cost_only_for(const Estimator *e, const Inst *user, int operand) {
    const Inst *value = user->args[operand];
    return e->uses[value->id] == 1 && value->home == user->home ? e->own_costs[value->id] : 0;
}

// A select that folds takes one of its arms with it, such as the loads of a tuple's other fields.
static int net_cost_of_value(Estimator *e, const Inst *inst) {
    int cost = estimate_value(e, inst);
    if (inst->op == IR_SELECT && is_decided(e->needs[inst->args[0]->id]))
        cost -= MIN(cost_only_for(e, inst, 1), cost_only_for(e, inst, 2));
    bool can_die = op_is(inst->op, OP_PURE) || inst->op == IR_LOAD;
    e->own_costs[inst->id] = can_die ? cost : 0;
    for (int i = 0; can_die && i < inst->arg_count; i++) e->own_costs[inst->id] += cost_only_for(e, inst, i);
    return cost;
}

// What the conditions need that choose among the ways out of a region.
static LoopSet needs_of_exits(const Estimator *e, const Region *region) {
    LoopSet needs = 0;
    EACH_INST (inst, *region) {
        if (inst->op == IR_IF) needs |= e->needs[inst->args[0]->id];
        if (inst->op == IR_LOOP && e->rolled[inst->id]) needs |= VARIES;
        if (inst->op == IR_IF || inst->op == IR_LOOP) needs |= needs_of_exits(e, &inst->body);
    }
    return needs;
}

// A phi needs what each jump to it carries, and `more`. Loops that have ended by then are of no account.
static void join_needs(Estimator *e, const Inst *construct, LoopSet more) {
    LoopSet open = e->depth < DEEPEST_LOOP ? ((LoopSet)1 << e->depth) - 1 : ~(LoopSet)0;
    EACH (phi, construct->phis) {
        LoopSet needs = scalar_is_float((*phi)->type) ? VARIES : more;
        if (construct->op == IR_LOOP) needs |= e->needs[construct->args[(*phi)->index]->id];
        EACH (jump, construct->jumps) needs |= e->needs[(*jump)->args[(*phi)->index]->id];
        add_needs(e, *phi, needs & (open | VARIES));
    }
}

// At most how many passes a loop makes once its bounds are constants, or 0 if they never are or it is too long.
static int64_t constant_passes(const Estimator *e, const Inst *loop) {
    if (!loop->jumps.count) return 1;
    Count count = ir_count_of(loop);
    if (!count.counter || !is_decided(e->needs[count.first->id] | e->needs[count.last->id])) return 0;
    Wide passes = count.last->range.high - count.first->range.low + 1;
    return passes >= 1 && passes <= MAX_CONSTANT_PASSES ? (int64_t)passes : 0;
}

// A bound that follows an outer counter, as in a triangle, is on average in the middle of its range.
static int64_t mean_passes(const Inst *loop) {
    if (!loop->jumps.count) return 1;
    Count count = ir_count_of(loop);
    Range first = count.first->range;
    Range last = count.last->range;
    return (int64_t)MAX((last.low + last.high - first.low - first.high + 1) / 2 + 1, 1);
}

static int64_t cost_worth_paying(Gain gain, int64_t passes, Size pass) {
    bool walks_tuple = 2 * gain.selects >= passes;
    bool is_mostly_selects = pass.selects >= SELECTS_THAT_DOMINATE * pass.cost;
    if (passes == 1 || (walks_tuple && (gain.steps || is_mostly_selects))) return MOST_COST;
    if (walks_tuple) return TUPLE_COST;
    if (gain.steps) return STENCIL_COST;
    return passes <= MOST_PLAIN_PASSES ? PLAIN_COST : -1;
}

static Size estimate_region(Estimator *e, const Region *region);

static void keep_rolled(Estimator *e, const Inst *loop) {
    e->changed |= !e->rolled[loop->id];
    e->rolled[loop->id] = true;
}

static Size estimate_loop(Estimator *e, const Inst *loop) {
    int level = e->depth++;
    int64_t passes = level < DEEPEST_LOOP ? constant_passes(e, loop) : 0;
    if (!passes) keep_rolled(e, loop);
    bool is_rolled = e->rolled[loop->id];
    if (!is_rolled) e->gains[level] = (Gain){0};
    join_needs(e, loop, is_rolled ? VARIES : (LoopSet)1 << level);
    Size pass = estimate_region(e, &loop->body);
    join_needs(e, loop, 0);
    e->depth--;
    if (is_rolled) return (Size){pass.cost + OPS[IR_LOOP].cost, pass.copied, pass.selects};

    Size whole = {mean_passes(loop) * pass.cost, passes * pass.copied, passes * pass.selects};
    Size total = {e->total.cost + whole.cost - pass.cost, e->total.copied + whole.copied - pass.copied,
                  e->total.selects + whole.selects - pass.selects};
    bool fits = total.cost <= MOST_COST && total.copied <= MOST_COPIED && total.selects <= MOST_SELECTS;
    if (!fits || whole.cost > cost_worth_paying(e->gains[level], passes, pass)) {
        keep_rolled(e, loop);
        return pass;
    }
    e->total = total;
    e->written_out++;
    return whole;
}

static Size estimate_inst(Estimator *e, const Inst *inst) {
    if (inst->op == IR_LOOP) return estimate_loop(e, inst);
    if (inst->op == IR_JUMP) return (Size){0};
    if (inst->op != IR_SCOPE && inst->op != IR_IF) {
        EACH (phi, inst->phis) add_needs(e, *phi, VARIES); // of a collective
        return (Size){.cost = net_cost_of_value(e, inst)};
    }
    Size size = estimate_region(e, &inst->body);
    if (inst->op == IR_SCOPE) join_needs(e, inst, needs_of_exits(e, &inst->body));
    if (inst->op == IR_IF && !is_decided(e->needs[inst->args[0]->id])) size.cost += OPS[IR_IF].cost;
    return size;
}

static Size estimate_region(Estimator *e, const Region *region) {
    Size sum = {0};
    EACH_INST (inst, *region) {
        Size size = estimate_inst(e, inst);
        sum.cost += size.cost;
        bool is_dropped = inst->op == IR_SELECT && is_decided(e->needs[inst->args[0]->id]);
        sum.copied += size.copied + !is_dropped + inst->phis.count;
        sum.selects += size.selects + is_dropped;
    }
    return sum;
}

static void count_uses(void *uses, Inst *inst) {
    for (int i = 0; i < inst->arg_count; i++) ((int *)uses)[inst->args[i]->id]++;
}

const Function *ir_unroll(Arena *arena, const Function *function) {
    if (!ir_count(function, IR_LOOP)) return function;
    Estimator e = {.needs = NEW_ARRAY(arena, LoopSet, function->inst_count),
                   .rolled = NEW_ARRAY(arena, bool, function->inst_count),
                   .uses = NEW_ARRAY(arena, int, function->inst_count),
                   .own_costs = NEW_ARRAY(arena, int, function->inst_count)};
    ir_walk(function, count_uses, e.uses);
    do {
        e.changed = false;
        e.total = (Size){.copied = function->inst_count};
        e.written_out = 0;
        estimate_region(&e, &function->entry);
        estimate_region(&e, &function->body);
    } while (e.changed);
    if (!e.written_out) return function;

    // A check in a pass whose result is now seen to be unused is still made, as it was in the loop.
    Function *unrolled = ir_copy_unrolled(arena, function, e.rolled);
    ir_pin_unused_checks(arena, unrolled);
    return ir_optimize(arena, unrolled, MAX_ELEMENTS);
}
