#include "scalar/extremes.h"

enum { MOST_VISITS = 64 };

// Two values within this can be added safely.
#define MODERATE (INT64_C(1) << 60)

static const Extremes UNKNOWN = {0};

static Extremes search(ExtremeSearch *s, Inst *value);

static Inst *minus_one(Builder *b, Inst *value) {
    return ir_binary(b, IR_SUB, value, ir_int(b, I64, 1));
}

static void require(ExtremeSearch *s, Inst *holds) {
    s->holds = ir_binary(s->b, IR_AND, s->holds, holds);
}

static Inst *moderate(ExtremeSearch *s, Inst *value) {
    require(s, ir_binary(s->b, IR_LE, ir_int(s->b, I64, -MODERATE), value));
    require(s, ir_binary(s->b, IR_LE, value, ir_int(s->b, I64, MODERATE)));
    return value;
}

static Extremes exactly(ExtremeSearch *s, Inst *value) {
    value = moderate(s, ir_cast(s->b, I64, value));
    return (Extremes){value, value, .is_tight = true};
}

// For something that takes every value in between.
static Extremes source(const Inst *value, Inst *low, Inst *high) {
    return (Extremes){low, high, true, UINT64_C(1) << value->id % 64};
}

// Operands that depend on one index are not at their extremes together.
static Extremes combined(ExtremeSearch *s, Extremes x, Extremes y, Inst *low, Inst *high) {
    bool is_tight = x.is_tight && y.is_tight && !(x.sources & y.sources);
    return (Extremes){moderate(s, low), moderate(s, high), is_tight, x.sources | y.sources};
}

static Inst *product(ExtremeSearch *s, Inst *x, Inst *y) {
    Builder *b = s->b;
    Inst *exact = ir_binary(b, IR_MUL, x, y);
    if (ir_within(exact, -MODERATE, MODERATE)) return exact;
    Inst *rough = ir_binary(b, IR_MUL, ir_cast(b, F64, x), ir_cast(b, F64, y));
    require(s, ir_binary(b, IR_LE, ir_unary(b, IR_ABS, rough), ir_float(b, F64, (double)MODERATE)));
    return exact;
}

// For an operation that is monotonic in `x`, with a `y` that is the same everywhere.
static Extremes scaled(ExtremeSearch *s, Op op, Extremes x, Extremes y) {
    Builder *b = s->b;
    if (y.low != y.high) return UNKNOWN;
    Inst *of_low = op == IR_MUL ? product(s, x.low, y.low) : ir_binary(b, op, x.low, y.low);
    Inst *of_high = op == IR_MUL ? product(s, x.high, y.low) : ir_binary(b, op, x.high, y.low);
    if (y.low->range.low >= 0) return combined(s, x, y, of_low, of_high);
    return combined(s, x, y, ir_binary(b, IR_MIN, of_low, of_high), ir_binary(b, IR_MAX, of_low, of_high));
}

static Extremes remainder_of(ExtremeSearch *s, const Inst *value, Extremes x, Extremes y) {
    Builder *b = s->b;
    if (!y.low || y.low != y.high) return UNKNOWN;
    Inst *zero = ir_int(b, I64, 0);
    require(s, ir_binary(b, IR_LT, zero, y.low));
    Inst *last = minus_one(b, y.low);
    if (!x.low) return (Extremes){zero, last, .is_tight = false};
    Inst *is_itself = ir_binary(b, IR_AND, ir_binary(b, IR_LE, zero, x.low), ir_binary(b, IR_LE, x.high, last));
    return source(value, ir_select(b, is_itself, x.low, zero), ir_select(b, is_itself, x.high, last));
}

static Extremes either(ExtremeSearch *s, Inst *condition, Extremes yes, Extremes no) {
    Builder *b = s->b;
    if (!yes.low || !no.low) return UNKNOWN;
    if (!condition->uniform)
        return (Extremes){ir_binary(b, IR_MIN, yes.low, no.low), ir_binary(b, IR_MAX, yes.high, no.high),
                          .is_tight = false};
    return (Extremes){ir_select(b, condition, yes.low, no.low), ir_select(b, condition, yes.high, no.high),
                      yes.is_tight && no.is_tight, yes.sources | no.sources};
}

// The counter of a `for` has nothing else to go by.
static Extremes bounded(ExtremeSearch *s, const Inst *value) {
    Inst *const *x = value->args;
    Extremes inner = search(s, x[0]);
    if (inner.low) return inner;
    Extremes first = search(s, x[1]);
    Extremes end = search(s, x[2]);
    if (!first.low || !end.low) return UNKNOWN;
    Extremes outer = source(value, first.low, minus_one(s->b, end.high));
    outer.is_tight = x[0]->op == IR_PHI && x[1]->uniform && x[2]->uniform;
    return outer;
}

static Extremes of_arithmetic(ExtremeSearch *s, const Inst *value) {
    Builder *b = s->b;
    Op op = value->op;
    Extremes x = search(s, value->args[0]);
    Extremes y = search(s, value->args[1]);
    if (op == IR_MOD) return remainder_of(s, value, x, y);
    if (!x.low || !y.low) return UNKNOWN;
    if (op == IR_MUL && x.low == x.high) return scaled(s, op, y, x);
    if (op == IR_MUL || op == IR_DIV) return scaled(s, op, x, y);
    bool turns = op == IR_SUB;
    return combined(s, x, y, ir_binary(b, op, x.low, turns ? y.high : y.low),
                    ir_binary(b, op, x.high, turns ? y.low : y.high));
}

static Extremes search(ExtremeSearch *s, Inst *value) {
    Builder *b = s->b;
    Inst *const *x = value->args;
    if (!ir_fits(value, I64) || ++s->visits > MOST_VISITS) return UNKNOWN;
    if (value->uniform) return exactly(s, value);
    s->has_met_index |= value == s->index;
    if (value == s->index) return source(value, s->first, s->last);
    if (value->op == IR_CAST) return ir_fits(x[0], value->type) ? search(s, x[0]) : UNKNOWN;
    if (value->type != I64) return UNKNOWN;
    switch (value->op) {
    case IR_INDEX: return x[0]->uniform ? source(value, ir_int(b, I64, 0), minus_one(b, x[0])) : UNKNOWN;
    case IR_BOUNDED: return bounded(s, value);
    case IR_NEG: {
        Extremes operand = search(s, x[0]);
        return operand.low ? scaled(s, IR_MUL, operand, exactly(s, ir_int(b, I64, -1))) : UNKNOWN;
    }
    case IR_CHECK:
    case IR_SELECT: {
        Extremes yes = search(s, x[1]);
        return either(s, x[0], yes, search(s, value->op == IR_CHECK ? ir_int(b, I64, 0) : x[2]));
    }
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_DIV:
    case IR_MOD:
    case IR_MIN:
    case IR_MAX: return of_arithmetic(s, value);
    default: return UNKNOWN;
    }
}

Extremes extremes_of(ExtremeSearch *s, Inst *value) {
    s->visits = 0;
    return search(s, value);
}
