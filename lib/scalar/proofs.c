// A goal is a sum that must not be negative. The search removes its atoms one by one, newest first, each time putting
// in a bound that can only lower the sum, until the ranges of what is left settle it. That is Fourier-Motzkin
// elimination with the bounds read off the instructions, as in ABCD (Bodik et al., 2000), and with a budget.
//
//     n - 1 - (2 i + 1) >= 0      for an index i of a domain of n / 2
//     n - 2 (n / 2) >= 0          since i <= n / 2 - 1
//     n - n >= 0                  since 2 (n / 2) <= n
#include "scalar/proofs.h"

#include "scalar/passes.h"

enum { MOST_STEPS = 200, MOST_FACTS_TRIED = 16, DEEPEST_CONDITION = 8 };

typedef struct {
    Prover *p;
    int steps; // so far
} Search;

static bool is_natural(Search *s, const Sum *goal);

// --- Bounds of one atom

// The goal with `atom` replaced by `bound` plus `shift`.
static bool holds_with_sum(Search *s, const Sum *goal, Inst *atom, Sum bound, int shift) {
    Sum next = *goal;
    bound.constant += shift;
    return sum_add(&bound, &(Sum){.count = 1, .addends = {{atom, 1}}}, -1) &&
           sum_add(&next, &bound, sum_factor(goal, atom)) && is_natural(s, &next);
}

static bool holds_with(Search *s, const Sum *goal, Inst *atom, Inst *bound, int shift) {
    return holds_with_sum(s, goal, atom, sum_of(bound), shift);
}

static Inst *ask(Prover *p, Inst *symbol) {
    while (p->answers.count <= symbol->id) PUSH(p->b->arena, p->answers, NULL);
    if (!p->answers.items[symbol->id]) {
        Inst *(*question)(const void *, Builder *, const Inst *) = symbol->op == IR_COUNTER ? p->end : p->definition;
        Inst *answer = question ? question(p->context, p->b, symbol) : NULL;
        p->answers.items[symbol->id] = answer ? answer : symbol;
    }
    return p->answers.items[symbol->id] == symbol ? NULL : p->answers.items[symbol->id];
}

// Something lies below this size, which so is not the 0 that it may have been clipped to.
static Inst *unclipped(Prover *p, Inst *size) {
    Inst *definition = size->op == IR_SIZE ? ask(p, size) : NULL;
    if (definition) return unclipped(p, definition);
    return size->op == IR_MAX && ir_is_int(size->args[1], 0) ? size->args[0] : size;
}

// The end of a range that takes in the greatest integer has wrapped round to the least.
static bool may_have_wrapped(Search *s, Inst *end) {
    Sum value = sum_of(end);
    return end->range.low == INT64_MIN && !is_natural(s, &value);
}

static bool holds_below(Search *s, const Sum *goal, Inst *atom, Inst *end) {
    if (!end || may_have_wrapped(s, end)) return false;
    return holds_with(s, goal, atom, unclipped(s->p, end), -1) || holds_with(s, goal, atom, end, -1);
}

// With q = x / d, d q lies from x - d + 1 to x. The goal is scaled by d to make room for that.
static bool holds_for_quotient(Search *s, const Sum *goal, Inst *quotient) {
    const Inst *divisor = quotient->args[1];
    int64_t factor = sum_factor(goal, quotient);
    if (!ir_is_const(divisor) || !ir_within(divisor, 1, INT32_MAX)) return false;
    int64_t d = divisor->value.i;
    Sum rest = *goal;
    Sum dividend = sum_of(quotient->args[0]);
    Sum scaled = {.constant = d - 1}; // a multiple of d that is above -d is not negative
    if (factor > 0) dividend.constant -= d - 1;
    return sum_add(&rest, &(Sum){.count = 1, .addends = {{quotient, 1}}}, -factor) && sum_add(&scaled, &rest, d) &&
           sum_add(&scaled, &dividend, factor) && is_natural(s, &scaled);
}

static bool is_at_most(Search *s, Inst *low, int64_t gap, Inst *high) {
    Sum goal = sum_of(high);
    Sum subtracted = sum_of(low);
    goal.constant -= gap;
    return sum_add(&goal, &subtracted, -1) && is_natural(s, &goal);
}

static bool holds_for_choice(Search *s, const Sum *goal, Inst *choice) {
    const Inst *test = choice->args[0];
    bool compares = test->op == IR_LT && !scalar_is_float(test->args[0]->type);
    bool never = compares && is_at_most(s, test->args[1], 0, test->args[0]);
    bool always = compares && !never && is_at_most(s, test->args[0], 1, test->args[1]);
    return (never || holds_with(s, goal, choice, choice->args[1], 0)) &&
           (always || holds_with(s, goal, choice, choice->args[2], 0));
}

static bool holds_for_extreme(Search *s, const Sum *goal, Inst *extreme) {
    bool either_will_do = (extreme->op == IR_MAX) == (sum_factor(goal, extreme) > 0);
    bool with_first = holds_with(s, goal, extreme, extreme->args[0], 0);
    return with_first == either_will_do ? with_first : holds_with(s, goal, extreme, extreme->args[1], 0);
}

static bool holds_by_definition(Search *s, const Sum *goal, Inst *atom) {
    Inst *const *x = atom->args;
    bool needs_upper = sum_factor(goal, atom) < 0;
    switch (atom->op) {
    case IR_SIZE: return ask(s->p, atom) && holds_with(s, goal, atom, ask(s->p, atom), 0);
    case IR_COUNTER: return needs_upper && holds_below(s, goal, atom, ask(s->p, atom));
    case IR_INDEX: return needs_upper && holds_below(s, goal, atom, x[0]);
    case IR_MOD: return needs_upper && x[1]->range.low > 0 && holds_below(s, goal, atom, x[1]);
    case IR_DIV: return holds_for_quotient(s, goal, atom);
    case IR_SELECT: return holds_for_choice(s, goal, atom);
    case IR_MIN:
    case IR_MAX: return holds_for_extreme(s, goal, atom);
    case IR_BOUNDED:
        if (needs_upper ? holds_below(s, goal, atom, x[2]) : holds_with(s, goal, atom, x[1], 0)) return true;
        return holds_with_sum(s, goal, atom, sum_within(x[0], atom->range), 0);
    default: return false;
    }
}

// --- The search

static bool holds_by_fact(Search *s, const Sum *goal, const Inst *atom) {
    int64_t factor = sum_factor(goal, atom);
    int count = s->p->facts.count;
    for (int i = count - 1; i >= MAX(count - MOST_FACTS_TRIED, 0); i--) {
        const Sum *fact = &s->p->facts.items[i];
        int64_t in_fact = sum_factor(fact, atom);
        if (!in_fact || (in_fact > 0) != (factor > 0) || factor % in_fact) continue;
        Sum next = *goal;
        if (sum_add(&next, fact, -factor / in_fact) && is_natural(s, &next)) return true;
    }
    return false;
}

// A param that serves as a size may get its number after the sizes that are computed from it.
static bool is_later(Prover *p, Inst *symbol, Inst *other) {
    bool are_sizes = symbol->op == IR_SIZE && other->op == IR_SIZE;
    if (are_sizes && !ask(p, symbol) != !ask(p, other)) return ask(p, symbol) != NULL;
    return symbol->index > other->index;
}

// An atom's bounds are made of older atoms, but for a symbol's, which are made when they are asked for. So symbols go
// last, and of those the latest first.
static Inst *next_atom(Prover *p, const Sum *goal) {
    Inst *best = goal->addends[0].atom;
    for (int i = 1; i < goal->count; i++) {
        Inst *atom = goal->addends[i].atom;
        bool are_symbols = ir_names_symbol(atom) && ir_names_symbol(best);
        if (are_symbols ? is_later(p, atom, best) : !ir_names_symbol(atom)) best = atom;
    }
    return best;
}

static bool is_natural(Search *s, const Sum *goal) {
    Range range = sum_range(goal);
    if (range.low >= 0) return true;
    if (range.high < 0 || ++s->steps > MOST_STEPS) return false;
    Inst *atom = next_atom(s->p, goal);
    if (holds_by_fact(s, goal, atom) || holds_by_definition(s, goal, atom)) return true;
    Wide worst = sum_factor(goal, atom) > 0 ? atom->range.low : atom->range.high;
    return holds_with_sum(s, goal, atom, (Sum){.constant = worst}, 0);
}

bool proves_at_most(Prover *p, Inst *low, int64_t gap, Inst *high) {
    return is_at_most(&(Search){p, 0}, low, gap, high);
}

bool proves_equal(Prover *p, Inst *a, Inst *b) {
    return a == b || (proves_at_most(p, a, 0, b) && proves_at_most(p, b, 0, a));
}

// A sum that lies within a size has not wrapped.
bool proves_within(Prover *p, Inst *value, Inst *size) {
    Sum sum = wrapping_sum_of(value);
    Sum room = sum_of(size);
    room.constant--;
    return is_natural(&(Search){p, 0}, &sum) && sum_add(&room, &sum, -1) && is_natural(&(Search){p, 0}, &room);
}

// --- Facts

static void assume_at_most(Prover *p, Inst *low, int64_t gap, Inst *high) {
    Sum fact = sum_of(high);
    Sum subtracted = sum_of(low);
    fact.constant -= gap;
    if (sum_add(&fact, &subtracted, -1)) PUSH(p->b->arena, p->facts, fact);
}

static void assume(Prover *p, Inst *condition, bool truth, int depth);

// `a && b` is a scope that yields false on every path but one.
static void assume_joined(Prover *p, const Inst *phi, bool truth, int depth) {
    const Inst *taken = NULL;
    EACH (jump, phi->target->jumps) {
        if (ir_is_int((*jump)->args[phi->index], !truth)) continue;
        if (taken) return;
        taken = *jump;
    }
    if (!taken) return;
    assume(p, taken->args[phi->index], truth, depth);
    for (const Inst *inst = taken; inst != phi->target; inst = inst->home->owner) {
        if (inst->op == IR_IF) assume(p, inst->args[0], true, depth);
        for (const Inst *before = inst->home->first; before != inst; before = before->next)
            if (before->op == IR_IF) assume(p, before->args[0], false, depth);
    }
}

// Values that differ are one further apart than they were known to be.
static void assume_unequal(Prover *p, Inst *a, Inst *b) {
    if (proves_at_most(p, a, 0, b))
        assume_at_most(p, a, 1, b);
    else if (proves_at_most(p, b, 0, a))
        assume_at_most(p, b, 1, a);
}

static void assume_comparison(Prover *p, Op op, Inst *a, Inst *b, bool truth) {
    if (op == IR_LT || op == IR_LE) {
        assume_at_most(p, truth ? a : b, (op == IR_LT) == truth, truth ? b : a);
    } else if (op != IR_WITHIN && (op == IR_EQ) == truth) {
        assume_at_most(p, a, 0, b);
        assume_at_most(p, b, 0, a);
    } else if (op != IR_WITHIN) {
        assume_unequal(p, a, b);
    }
}

static void assume(Prover *p, Inst *condition, bool truth, int depth) {
    Inst *const *x = condition->args;
    Op op = condition->op;
    if (++depth > DEEPEST_CONDITION) return;
    if (op_compares(op) && scalar_is_integer(x[0]->type)) assume_comparison(p, op, x[0], x[1], truth);
    if (op == IR_NOT) assume(p, x[0], !truth, depth);
    if (op == IR_PHI && condition->target->op == IR_SCOPE) assume_joined(p, condition, truth, depth);
    if (op == (truth ? IR_AND : IR_OR)) {
        assume(p, x[0], truth, depth);
        assume(p, x[1], truth, depth);
    }
    for (int arm = 1; op == IR_SELECT && arm <= 2; arm++) {
        if (!ir_is_int(x[3 - arm], !truth)) continue;
        assume(p, x[0], arm == 1, depth);
        assume(p, x[arm], truth, depth);
    }
}

void prover_assume(Prover *p, Inst *condition, bool truth) {
    assume(p, condition, truth, 0);
}
