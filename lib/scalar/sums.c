#include "scalar/sums.h"

// These keep every product and total far inside a Wide.
static const Wide LARGEST_FACTOR = (Wide)1 << 31;
static const Wide LARGEST_CONSTANT = (Wide)1 << 90;
static const Wide MODULUS = (Wide)1 << 64;

enum { MOST_PARTS = 64 }; // of one value; a longer expression has its innermost parts for atoms

static bool is_between(Wide value, Wide bound) {
    return -bound <= value && value <= bound;
}

static bool add_addend(Sum *sum, Inst *atom, Wide factor) {
    int place = 0;
    while (place < sum->count && sum->addends[place].atom->id < atom->id) place++;
    Addend *addend = &sum->addends[place];
    if (place == sum->count || addend->atom != atom) {
        if (sum->count == MAX_ADDENDS) return false;
        memmove(addend + 1, addend, (size_t)(sum->count++ - place) * sizeof *addend);
        *addend = (Addend){atom, 0};
    }
    factor += addend->factor;
    addend->factor = (int64_t)factor;
    if (!factor) memmove(addend, addend + 1, (size_t)(--sum->count - place) * sizeof *addend);
    return is_between(factor, LARGEST_FACTOR);
}

bool sum_add(Sum *sum, const Sum *other, int64_t factor) {
    if (!is_between(factor, LARGEST_FACTOR)) return false;
    sum->constant += other->constant * factor;
    for (int i = 0; i < other->count; i++)
        if (!add_addend(sum, other->addends[i].atom, (Wide)other->addends[i].factor * factor)) return false;
    return is_between(sum->constant, LARGEST_CONSTANT);
}

int64_t sum_factor(const Sum *sum, const Inst *atom) {
    for (int i = 0; i < sum->count; i++)
        if (sum->addends[i].atom == atom) return sum->addends[i].factor;
    return 0;
}

Range sum_range(const Sum *sum) {
    Range range = {sum->constant, sum->constant};
    for (int i = 0; i < sum->count; i++) {
        Range atom = sum->addends[i].atom->range;
        int64_t factor = sum->addends[i].factor;
        range.low += factor * (factor > 0 ? atom.low : atom.high);
        range.high += factor * (factor > 0 ? atom.high : atom.low);
    }
    return range;
}

Inst *sum_build(Builder *b, const Sum *sum) {
    Inst *total = ir_int(b, I64, 0);
    for (int i = 0; i < sum->count; i++) {
        int64_t factor = sum->addends[i].factor;
        Inst *atom = ir_cast(b, I64, sum->addends[i].atom);
        Inst *multiple = ir_binary(b, IR_MUL, atom, ir_int(b, I64, MAX(factor, -factor)));
        total = ir_binary(b, factor > 0 ? IR_ADD : IR_SUB, total, multiple);
    }
    return ir_binary(b, IR_ADD, total, ir_int(b, I64, (int64_t)sum->constant));
}

// --- Taking values apart

static Sum single(Inst *atom) {
    if (ir_is_const(atom)) return (Sum){.constant = atom->range.low};
    return (Sum){.count = 1, .addends = {{atom, 1}}};
}

// A narrower type wraps sooner than an i64 does, so its arithmetic counts only where that cannot happen.
static bool is_plain_arithmetic(const Inst *value) {
    Range whole = range_of_type(value->type);
    return value->type == I64 || value->range.low > whole.low || value->range.high < whole.high;
}

static bool add_parts(Sum *sum, Inst *value, Wide factor, int *parts) {
    Inst *const *x = value->args;
    if (!is_between(factor, LARGEST_FACTOR)) return false;
    switch (++*parts <= MOST_PARTS && is_plain_arithmetic(value) ? value->op : IR_CONST) {
    case IR_ADD: return add_parts(sum, x[0], factor, parts) && add_parts(sum, x[1], factor, parts);
    case IR_SUB: return add_parts(sum, x[0], factor, parts) && add_parts(sum, x[1], -factor, parts);
    case IR_NEG: return add_parts(sum, x[0], -factor, parts);
    case IR_MUL:
        if (ir_is_const(x[1])) return add_parts(sum, x[0], factor * x[1]->range.low, parts);
        break;
    case IR_CAST:
        if (ir_fits(x[0], value->type)) return add_parts(sum, x[0], factor, parts);
        break;
    default: break;
    }
    Sum atom = single(value);
    return sum_add(sum, &atom, (int64_t)factor);
}

Sum wrapping_sum_of(Inst *value) {
    Sum sum = {0};
    return add_parts(&sum, value, 1, &(int){0}) ? sum : single(value);
}

// The two are equal modulo 2^64, so they are equal if they cannot be that far apart.
Sum sum_within(Inst *value, Range range) {
    Sum sum = wrapping_sum_of(value);
    Range unwrapped = sum_range(&sum);
    bool is_exact = unwrapped.high - range.low < MODULUS && range.high - unwrapped.low < MODULUS;
    return is_exact ? sum : single(value);
}

Sum sum_of(Inst *value) {
    return sum_within(value, value->range);
}
