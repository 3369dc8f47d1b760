// Interval arithmetic. A result that could wrap gets the whole range of its type.
#include "scalar/rules.h"

#include "support/basics.h"

static const Range UNKNOWN = {-((Wide)1 << 100), (Wide)1 << 100};

Range range_of_type(Scalar type) {
    return scalar_is_float(type) ? UNKNOWN : (Range){scalar_min(type), scalar_max(type)};
}

Range range_union(Range a, Range b) {
    return (Range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

static Range exactly(Wide value) {
    return (Range){value, value};
}

static Wide magnitude(Range r) {
    return MAX(-r.low, r.high);
}

static Range multiply(Range a, Range b) {
    Wide corners[4];
    for (int i = 0; i < 4; i++)
        if (__builtin_mul_overflow(i & 1 ? a.high : a.low, i & 2 ? b.high : b.low, &corners[i])) return UNKNOWN;
    return range_union(range_union(exactly(corners[0]), exactly(corners[1])),
                       range_union(exactly(corners[2]), exactly(corners[3])));
}

static Range divide(Range a, Range b) {
    if (b.low < 0) return (Range){-magnitude(a), magnitude(a)};
    Wide least = MAX(b.low, 1);
    Wide most = MAX(b.high, 1);
    Range quotient = {a.low < 0 ? (a.low - least + 1) / least : a.low / most, MAX(a.high, 0) / least};
    return b.low == 0 ? range_union(quotient, exactly(0)) : quotient;
}

static Range modulo(Range a, Range b) {
    Range result = {MIN(b.low + 1, 0), MAX(b.high - 1, 0)};
    if (a.low >= 0 && b.low >= 0) result.high = MIN(result.high, a.high);
    return result;
}

static Range truncated_remainder(Range a, Range b) {
    Wide bound = MAX(magnitude(b) - 1, 0);
    return (Range){MAX(MIN(a.low, 0), -bound), MIN(MAX(a.high, 0), bound)};
}

static Range bitwise(Op op, Range a, Range b) {
    if (op == IR_AND && (a.low >= 0 || b.low >= 0))
        return (Range){0, a.low < 0 ? b.high : b.low < 0 ? a.high : MIN(a.high, b.high)};
    if (a.low < 0 || b.low < 0) return UNKNOWN;
    Wide ones = 0;
    while (ones < MAX(a.high, b.high)) ones = 2 * ones + 1;
    return (Range){0, ones};
}

static Range shift(const Inst *inst, Range a, Range count) {
    if (count.low < 0 || count.high >= scalar_bits(inst->type)) count = (Range){0, scalar_bits(inst->type) - 1};
    if (inst->op == IR_SHL) return multiply(a, (Range){(Wide)1 << count.low, (Wide)1 << count.high});
    return (Range){MIN(a.low >> count.low, a.low >> count.high), MAX(a.high >> count.low, a.high >> count.high)};
}

static Range outcome(bool always, bool never) {
    return (Range){always, always || !never};
}

static Range compare(const Inst *inst, Range a, Range b) {
    if (scalar_is_float(inst->args[0]->type)) return UNKNOWN;
    bool same = inst->args[0] == inst->args[1];
    bool less = a.high < b.low || inst->args[0]->below == inst->args[1];
    bool greater = a.low > b.high;
    switch (inst->op) {
    case IR_EQ: return outcome(same, less || greater);
    case IR_NE: return outcome(less || greater, same);
    case IR_LT: return outcome(less, same || a.low >= b.high);
    case IR_LE: return outcome(less || same || a.high <= b.low, greater);
    default: return outcome(less && a.low >= 0, false);
    }
}

// A value that passed a check of its own bounds lies inside them.
static Range checked(const Inst *holds, const Inst *value) {
    Range range = value->range;
    if (holds->op == IR_WITHIN && holds->args[0] == value)
        range = (Range){0, MAX(0, MIN(range.high, holds->args[1]->range.high - 1))};
    return range_union(range, exactly(0));
}

static Range up_to(Wide low, Wide end, Wide limit) {
    return (Range){low, MAX(low, end >= limit ? limit : end - 1)};
}

static Range of_operation(const Builder *builder, const Inst *inst, Range a, Range b, Range c) {
    switch (inst->op) {
    case IR_CONST: return exactly(number_wide(inst->type, inst->value));
    case IR_COUNTER: return (Range){0, MAX_ELEMENTS};
    case IR_INSIDE: return outcome(a.low == 0 && a.high == 0, false);
    case IR_SIZE: return (Range){0, builder->size_limit};
    case IR_POSITION: return (Range){0, builder->size_limit - 1};
    case IR_INDEX: return up_to(0, a.high, INT64_MAX);
    case IR_BOUNDED: return up_to(b.low, c.high == INT64_MIN ? INT64_MAX : c.high, INT64_MAX);
    case IR_OFFSET: return (Range){0, MAX(0, MIN(builder->size_limit, multiply(a, b).high + c.high))};
    case IR_CHECK: return checked(inst->args[0], inst->args[1]);
    case IR_ADD: return (Range){a.low + b.low, a.high + b.high};
    case IR_SUB: return (Range){a.low - b.high, a.high - b.low};
    case IR_MUL: return multiply(a, b);
    case IR_MUL_HIGH: return inst->type == U32 ? (Range){0, a.high * b.high >> 32} : UNKNOWN;
    case IR_DIV: return divide(a, b);
    case IR_MOD: return modulo(a, b);
    case IR_REM: return truncated_remainder(a, b);
    case IR_NEG: return (Range){-a.high, -a.low};
    case IR_ABS: return (Range){MAX(a.low, 0), magnitude(a)};
    case IR_MIN: return (Range){MIN(a.low, b.low), MIN(a.high, b.high)};
    case IR_MAX: return (Range){MAX(a.low, b.low), MAX(a.high, b.high)};
    case IR_AND:
    case IR_OR:
    case IR_XOR: return bitwise(inst->op, a, b);
    case IR_SHL:
    case IR_SHR: return shift(inst, a, b);
    case IR_POPCOUNT:
    case IR_LEADING_ZEROS: return (Range){0, scalar_bits(inst->type)};
    case IR_SELECT: return range_union(b, c);
    case IR_CAST: return a;
    default: return op_compares(inst->op) ? compare(inst, a, b) : UNKNOWN;
    }
}

static const Inst *upper_bound(const Inst *inst) {
    if (inst->range.low < 0) return NULL;
    switch (inst->op) {
    case IR_INDEX: return inst->args[0];
    case IR_BOUNDED: return inst->args[2]->range.low > INT64_MIN ? inst->args[2] : NULL;
    case IR_MOD: return inst->args[1]->range.low > 0 ? inst->args[1] : NULL;
    default: return NULL;
    }
}

static Range of_operand(const Inst *inst, int number) {
    return number < inst->arg_count ? inst->args[number]->range : exactly(0);
}

void range_infer(const Builder *b, Inst *inst) {
    inst->range = range_of_type(inst->type);
    if (scalar_is_float(inst->type)) return;
    Range range = of_operation(b, inst, of_operand(inst, 0), of_operand(inst, 1), of_operand(inst, 2));
    if (range.low >= inst->range.low && range.high <= inst->range.high) inst->range = range;
    inst->below = upper_bound(inst);
}
