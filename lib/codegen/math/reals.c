#include "codegen/math/reals.h"

#include <math.h>

Val real_constant(const Math *m, double value) {
    return LLVMConstReal(value_type(m->e, m->type), value);
}

Val real_itself(const Math *m, Val value) {
    (void)m;
    return value;
}

Precise precise_constant(const Math *m, Digits value, int spare_digits) {
    double last_place = ldexp(1, ilogb(value.high) + 1 - m->digits + spare_digits);
    double high = floor(value.high / last_place) * last_place;
    return (Precise){real(m, high), real(m, value.high - high + value.low)};
}

// --- Arithmetic

Val real_binary(const Math *m, LLVMOpcode opcode, Val a, Val b) {
    return LLVMBuildBinOp(m->e->builder, opcode, a, b, "");
}

Val real_intrinsic(const Math *m, const char *name, Val *operands, int count) {
    return call_intrinsic(m->e, name, LLVMTypeOf(operands[0]), 1, operands, count);
}

Val negated(const Math *m, Val x) {
    return LLVMBuildFNeg(m->e->builder, x, "");
}

Val magnitude(const Math *m, Val x) {
    return real_intrinsic(m, "llvm.fabs", &x, 1);
}

Val truncated(const Math *m, Val x) {
    return real_intrinsic(m, "llvm.trunc", &x, 1);
}

Val at_most(const Math *m, Val x, double bound) {
    return pick(m, is_above(m, x, bound), bound, x);
}

Val at_least(const Math *m, Val x, double bound) {
    return pick(m, is_below(m, x, bound), bound, x);
}

Precise exact_product(const Math *m, Val a, Val b) {
    Val high = times(m, a, b);
    return (Precise){high, fused(m, a, b, negated(m, high))};
}

Precise exact_sum(const Math *m, Val larger, Val smaller) {
    Val high = plus(m, larger, smaller);
    Val added = minus(m, high, larger);
    return (Precise){high, minus(m, smaller, added)};
}

Val polynomial(const Math *m, const Polynomial *p, Val x) {
    const Factors *factors = m->is_double ? &p->in_double : &p->in_single;
    Val sum = real(m, factors->values[0]);
    for (int i = 1; i < factors->count; i++) sum = fused(m, sum, x, factors->values[i]);
    return sum;
}

Val odd_series(const Math *m, const Polynomial *p, Val x) {
    Val square = times(m, x, x);
    Val excess = times(m, polynomial(m, p, square), square);
    return fused(m, excess, x, x);
}

// --- Conditions

Val real_comparison(const Math *m, LLVMRealPredicate relation, Val a, Val b) {
    return LLVMBuildFCmp(m->e->builder, relation, a, b, "");
}

Val is_nan(const Math *m, Val x) {
    return real_comparison(m, LLVMRealUNO, x, x);
}

Val is_finite(const Math *m, Val x) {
    return is_below(m, magnitude(m, x), INFINITY);
}

Val is_whole(const Math *m, Val x) {
    return is_same(m, truncated(m, x), x);
}

Val has_sign_bit(const Math *m, Val x) {
    return LLVMBuildICmp(m->e->builder, LLVMIntSLT, high_word(m, x), int32(m->e, 0), "");
}

LLVMBasicBlockRef begin_case(const Math *m, Val condition) {
    return begin_if(m->e, condition, "case").otherwise;
}

void end_case(const Math *m, LLVMBasicBlockRef others, Val result) {
    LLVMBuildRet(m->e->builder, result);
    go_on_at(m->e, others);
}

// --- Bits

static Val as_words(const Math *m, Val x) {
    return LLVMBuildBitCast(m->e->builder, x, LLVMVectorType(m->e->i32, 2), "");
}

Val high_word(const Math *m, Val x) {
    Emitter *e = m->e;
    return m->is_double ? LLVMBuildExtractElement(e->builder, as_words(m, x), int32(e, 1), "") : to_bits(e, x, e->i32);
}

Val with_high_word(const Math *m, Val x, Val word) {
    Emitter *e = m->e;
    Val bits = m->is_double ? LLVMBuildInsertElement(e->builder, as_words(m, x), word, int32(e, 1), "") : word;
    return LLVMBuildBitCast(e->builder, bits, LLVMTypeOf(x), "");
}

Val power_of_two(const Math *m, Val exponent) {
    return add_to_exponent(m, real(m, 1), exponent);
}

Val add_to_exponent(const Math *m, Val x, Val exponent) {
    Emitter *e = m->e;
    Val step = shift_left(e, exponent, int32(e, m->exponent_shift));
    return with_high_word(m, x, add(e, high_word(m, x), step));
}

Val integer_as_real(const Math *m, Val integer) {
    return LLVMBuildSIToFP(m->e->builder, integer, value_type(m->e, m->type), "");
}

// Adding a number whose last place is 1 rounds the product, and leaves it in the low bits.
Rounded round_product(const Math *m, Val x, double factor) {
    Emitter *e = m->e;
    double rounder = ldexp(1.5, m->digits - 1);
    Val sum = fused(m, x, factor, rounder);
    Val low_word = resize(e, to_bits(e, sum, e->i64), e->i32);
    Val integer = m->is_double ? low_word : sub(e, low_word, high_word(m, real(m, rounder)));
    return (Rounded){minus(m, sum, rounder), integer};
}

Split split_normal(const Math *m, Val x) {
    Emitter *e = m->e;
    Val least = high_word(m, real(m, M_SQRT1_2));
    Val distance = sub(e, high_word(m, x), least);
    Val exponent = LLVMBuildAShr(e->builder, distance, int32(e, m->exponent_shift), "");
    return (Split){exponent, add_to_exponent(m, x, LLVMBuildNeg(e->builder, exponent, ""))};
}

Split split(const Math *m, Val x) {
    Emitter *e = m->e;
    Val is_subnormal = is_below(m, x, ldexp(1, 1 - m->bias));
    Val raised = times(m, x, ldexp(1, m->digits));
    Split parts = split_normal(m, pick(m, is_subnormal, raised, x));
    parts.exponent = sub(e, parts.exponent, choose(e, is_subnormal, int32(e, m->digits), int32(e, 0)));
    return parts;
}

Val constant_table(const Math *m, const char *name, Val *entries, int count) {
    Emitter *e = m->e;
    name = arena_format(e->arena, "__ikra_%s_%d", name, scalar_bits(m->type));
    Val table = LLVMGetNamedGlobal(e->module, name);
    if (table) return table;
    return add_constant_array(e, name, entries, count);
}
