#include "codegen/operations.h"

#include "codegen/cpu/functions.h"
#include "codegen/gpu/quotients.h"
#include "codegen/halves.h"
#include "codegen/math/library.h"
#include "codegen/pairs.h"
#include "support/basics.h"

#include <float.h>
#include <math.h>

static bool never_negative(const Inst *inst) {
    return inst->range.low >= 0;
}

static bool could_be_narrow(const Inst *inst) {
    return scalar_is_integer(inst->type) && scalar_bytes(inst->type) == 8 && ir_fits(inst, I32);
}

// A CPU is as fast in 64 bits, and LLVM follows its addresses better there.
bool is_narrow(const Emitter *e, const Inst *inst) {
    return target_is_gpu(e->target) && could_be_narrow(inst);
}

Val widen(Emitter *e, const Inst *inst, Val narrow) {
    return LLVMBuildIntCast2(e->builder, narrow, value_type(e, inst->type), !never_negative(inst), "");
}

// An index is a sum with the counter of a CPU's loop, which LLVM makes in 32 bits only if it is itself cut to them.
static Val low_word(Emitter *e, Val value) {
    if (e->target->kind != TARGET_CPU || !LLVMIsAInstruction(value) || LLVMGetInstructionOpcode(value) != LLVMAdd)
        return resize(e, value, e->i32);
    return add(e, resize(e, LLVMGetOperand(value, 0), e->i32), resize(e, LLVMGetOperand(value, 1), e->i32));
}

// --- Integers

static Val is_negative(Emitter *e, Val a) {
    return LLVMBuildICmp(e->builder, LLVMIntSLT, a, int_like(a, 0), "");
}

static Val divide_signed(Emitter *e, Op op, const Inst *divisor, Val a, Val b) {
    LLVMBuilderRef builder = e->builder;
    if (op != IR_REM && ir_is_const(divisor) && divisor->value.i > 0 && __builtin_popcountll(divisor->value.u) == 1)
        return op == IR_DIV ? LLVMBuildAShr(builder, a, int_like(a, log2_up(divisor->value.i)), "")
                            : bit_and(e, a, add_int(e, b, -1));
    // The most negative integer over -1 would trap.
    Val by_minus_one = never_negative(divisor) ? LLVMConstNull(e->i1) : is_int(e, b, -1);
    Val safe = choose(e, by_minus_one, int_like(b, 1), b);
    Val truncated = LLVMBuildSDiv(builder, a, safe, "");
    Val remainder = sub(e, a, mul(e, truncated, safe));
    if (op == IR_REM) return remainder;
    Val rounded_up = divisor->range.low > 0 ? is_negative(e, remainder)
                                            : bit_and(e, bit_not(e, is_int(e, remainder, 0)),
                                                      is_negative(e, LLVMBuildXor(builder, remainder, b, "")));
    if (op == IR_MOD) return choose(e, rounded_up, add(e, remainder, b), remainder);
    return choose(e, by_minus_one, LLVMBuildNeg(builder, a, ""),
                  sub(e, truncated, resize(e, rounded_up, LLVMTypeOf(a))));
}

// n / d is (n m) >> k for m = ceil(2^k / d), as long as n (m d - 2^k) < 2^k. LLVM has to allow for any n, which
// costs it a correction and a longer shift. A product of 32 bits is the cheapest; of one of 64, a GPU has the high
// word at once.
static Val divide_bounded(Emitter *e, Val dividend, Wide largest, Wide divisor) {
    for (int shift = 1;; shift++) {
        Wide power = (Wide)1 << shift;
        Wide factor = (power + divisor - 1) / divisor;
        bool is_narrow_enough = shift < 32 && largest * factor <= UINT32_MAX;
        if (largest * (factor * divisor - power) >= power) continue;
        if (shift < 32 && !is_narrow_enough && target_is_gpu(e->target)) continue;
        Val wide = resize(e, dividend, is_narrow_enough ? e->i32 : e->i64);
        return resize(e, shift_right(e, mul_int(e, wide, (int64_t)factor), int_like(wide, shift)), e->i32);
    }
}

static Val divide(Emitter *e, const Inst *inst, Val a, Val b) {
    const Inst *divisor = inst->args[1];
    bool by_constant =
        ir_is_const(divisor) && ir_within(divisor, 3, INT32_MAX) && __builtin_popcountll(divisor->value.u) > 1;
    if (by_constant && LLVMTypeOf(a) == e->i32 && ir_within(inst->args[0], 0, INT32_MAX)) {
        Val whole = divide_bounded(e, a, inst->args[0]->range.high, divisor->range.low);
        return inst->op == IR_DIV ? whole : sub(e, a, mul(e, whole, b));
    }
    Val by_zero = divisor->range.low > 0 || divisor->range.high < 0 ? LLVMConstNull(e->i1) : is_int(e, b, 0);
    Val result;
    b = choose(e, by_zero, int_like(b, 1), b);
    if (never_negative(inst->args[0]) && never_negative(divisor))
        result = inst->op == IR_DIV ? quotient(e, a, b) : modulo(e, a, b);
    else
        result = divide_signed(e, inst->op, divisor, a, b);
    return choose(e, by_zero, int_like(a, 0), result);
}

static Val multiply_high(Emitter *e, Val a, Val b) {
    unsigned width = LLVMGetIntTypeWidth(LLVMTypeOf(a));
    LLVMTypeRef twice = LLVMIntTypeInContext(e->context, 2 * width);
    Val product = mul(e, resize(e, a, twice), resize(e, b, twice));
    return resize(e, shift_right(e, product, int_like(product, width)), LLVMTypeOf(a));
}

static LLVMIntPredicate integer_predicate(Op op, bool is_signed) {
    switch (op) {
    case IR_EQ: return LLVMIntEQ;
    case IR_NE: return LLVMIntNE;
    case IR_WITHIN: return LLVMIntULT;
    case IR_LT: return is_signed ? LLVMIntSLT : LLVMIntULT;
    default: return is_signed ? LLVMIntSLE : LLVMIntULE;
    }
}

static Val compare_integers(Emitter *e, Op op, bool is_signed, Val a, Val b) {
    return LLVMBuildICmp(e->builder, integer_predicate(op, is_signed), a, b, "");
}

static Val integer_operation(Emitter *e, const Inst *inst, Val *x) {
    LLVMBuilderRef builder = e->builder;
    LLVMTypeRef type = LLVMTypeOf(x[0]);
    bool is_signed = scalar_is_signed(inst->args[0]->type);
    switch (inst->op) {
    case IR_OFFSET: return LLVMBuildNUWAdd(builder, LLVMBuildNUWMul(builder, x[0], x[1], ""), x[2], "offset");
    case IR_ADD: return add(e, x[0], x[1]);
    case IR_SUB: return sub(e, x[0], x[1]);
    case IR_MUL: return mul(e, x[0], x[1]);
    case IR_MUL_HIGH: return multiply_high(e, x[0], x[1]);
    case IR_DIV:
    case IR_MOD:
    case IR_REM: return divide(e, inst, x[0], x[1]);
    case IR_NEG: return LLVMBuildNeg(builder, x[0], "");
    case IR_ABS: return call_intrinsic(e, "llvm.abs", type, 1, (Val[]){x[0], LLVMConstNull(e->i1)}, 2);
    case IR_MIN: return call_intrinsic(e, is_signed ? "llvm.smin" : "llvm.umin", type, 1, x, 2);
    case IR_MAX: return call_intrinsic(e, is_signed ? "llvm.smax" : "llvm.umax", type, 1, x, 2);
    case IR_AND: return bit_and(e, x[0], x[1]);
    case IR_OR: return bit_or(e, x[0], x[1]);
    case IR_XOR: return LLVMBuildXor(builder, x[0], x[1], "");
    case IR_NOT: return bit_not(e, x[0]);
    case IR_USUAL: return x[0];
    case IR_SHL:
    case IR_SHR: {
        Val count = bit_and(e, x[1], int_like(x[1], scalar_bits(inst->type) - 1));
        return LLVMBuildBinOp(builder, inst->op == IR_SHL ? LLVMShl : is_signed ? LLVMAShr : LLVMLShr, x[0], count, "");
    }
    case IR_POPCOUNT: return popcount(e, x[0]);
    case IR_LEADING_ZEROS: return leading_zeros(e, x[0]);
    default: return compare_integers(e, inst->op, is_signed, x[0], x[1]);
    }
}

// Whether the operation gives the same in 32 bits as in 64, and is faster there.
static bool works_narrow(const Emitter *e, const Inst *inst) {
    Op op = inst->op;
    bool divides = op == IR_DIV || op == IR_MOD || op == IR_REM;
    if (!divides && !target_is_gpu(e->target)) return false;
    if (op == IR_ADD || op == IR_SUB || op == IR_MUL || op == IR_AND || op == IR_OR || op == IR_XOR)
        return could_be_narrow(inst);
    for (int i = 0; i < inst->arg_count; i++)
        if (!could_be_narrow(inst->args[i])) return false;
    return op_compares(op) || ((divides || op == IR_OFFSET || op == IR_MIN || op == IR_MAX) && could_be_narrow(inst));
}

// An operand in 16 bits, if it is a small constant or has just been widened from so few; otherwise NULL.
static Val as_short(Emitter *e, const Inst *operand, Val value) {
    if (LLVMIsAZExtInst(value)) value = LLVMGetOperand(value, 0);
    bool is_short = ir_is_const(operand) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 16;
    return is_short && ir_within(operand, 0, INT16_MAX) ? resize(e, value, value_type(e, I16)) : NULL;
}

// Sums of bytes are made and compared in 16 bits while they fit, which puts twice as many in a CPU's vector.
static Val short_operation(Emitter *e, const Inst *inst, const Val *x) {
    bool adds = inst->op == IR_ADD && ir_within(inst, 0, INT16_MAX);
    if (e->target->kind != TARGET_CPU || (!adds && !op_compares(inst->op)) || scalar_bytes(inst->args[0]->type) <= 2)
        return NULL;
    Val shorts[] = {as_short(e, inst->args[0], x[0]), as_short(e, inst->args[1], x[1])};
    if (!shorts[0] || !shorts[1]) return NULL;
    Val result = integer_operation(e, inst, shorts);
    return adds ? widen(e, inst, result) : result;
}

// --- Floats

static Val call_libdevice(Emitter *e, const char *name, bool is_fast, Val *x, int count) {
    e->needs_libdevice = true;
    return call(e, arena_format(e->arena, "__nv_%s%s", is_fast ? "fast_" : "", name), LLVMTypeOf(x[0]), x, count);
}

// A transform has many copies of its body, and no register to spare for the branches of a long function in each.
static Val gpu_library_call(Emitter *e, Op op, Scalar type, const char *name, Val *x, int count) {
    enum { LONG_FUNCTION = 50 };
    bool is_fast = e->fast_math && type == F32 && op_has_fast_version(op);
    Val result =
        e->has_own_math ? call_own_math(e, op, type, is_fast, x, count) : call_libdevice(e, name, is_fast, x, count);
    if (e->variant.fft.length && !is_fast && OPS[op].cost >= LONG_FUNCTION) add_call_attribute(e, result, "noinline");
    return result;
}

// LLVM's own versions of these abort or approximate on NVPTX. The simulated GPU has the C library for libdevice.
static Val library_call(Emitter *e, Op op, Scalar type, Val *x, int count) {
    const char *name = arena_format(e->arena, "%s%s", op == IR_REM ? "fmod" : OPS[op].name, type == F32 ? "f" : "");
    if (e->has_own_math || e->target->kind == TARGET_NVPTX) return gpu_library_call(e, op, type, name, x, count);
    if (op == IR_RSQRT)
        return LLVMBuildFDiv(e->builder, LLVMConstReal(LLVMTypeOf(x[0]), 1),
                             call_intrinsic(e, "llvm.sqrt", LLVMTypeOf(x[0]), 1, x, 1), "");
    if (op == IR_LGAMMA)
        return call(e, type == F32 ? "lgammaf_r" : "lgamma_r", LLVMTypeOf(x[0]),
                    (Val[]){x[0], stack_array(e, e->i32, 1, "sign")}, 2);
    Val result = inline_function(e, op, type, x[0]);
    if (result) return result;
    result = call(e, name, LLVMTypeOf(x[0]), x, count);
    add_attribute(e, LLVMGetCalledValue(result), LLVMAttributeFunctionIndex, "memory", 0); // nothing reads errno
    add_attribute(e, LLVMGetCalledValue(result), LLVMAttributeFunctionIndex, "willreturn", 0);
    return result;
}

static Val floored_modulo(Emitter *e, Scalar type, Val *x) {
    LLVMBuilderRef builder = e->builder;
    Val remainder = library_call(e, IR_REM, type, x, 2);
    Val zero = LLVMConstNull(LLVMTypeOf(remainder));
    Val signs_differ = LLVMBuildXor(builder, LLVMBuildFCmp(builder, LLVMRealOLT, remainder, zero, ""),
                                    LLVMBuildFCmp(builder, LLVMRealOLT, x[1], zero, ""), "");
    Val moved = choose(e, signs_differ, LLVMBuildFAdd(builder, remainder, x[1], ""), remainder);
    Val signed_zero = call_intrinsic(e, "llvm.copysign", LLVMTypeOf(zero), 1, (Val[]){zero, x[1]}, 2);
    return choose(e, LLVMBuildFCmp(builder, LLVMRealOEQ, remainder, zero, ""), signed_zero, moved);
}

static Val approximate(const Emitter *e, Val result) {
    if (e->fast_math && LLVMIsAInstruction(result))
        LLVMSetFastMathFlags(result, LLVMFastMathAllowReciprocal | LLVMFastMathApproxFunc);
    return result;
}

static Val divide_floats(Emitter *e, const Inst *inst, const Val *x) {
    if (target_is_gpu(e->target) && !e->fast_math) return gpu_quotient(e, inst, x);
    return approximate(e, LLVMBuildFDiv(e->builder, x[0], x[1], ""));
}

// LLVM takes a root for cheap, and would compute it ahead of the test that guards it. But a GPU calls a slow routine
// for the negative numbers that such a test is there to keep out.
static Val square_root(Emitter *e, const Inst *inst, Val x) {
    const Inst *owner = inst->home->owner;
    if (e->target->kind == TARGET_NVPTX && !e->fast_math && owner && owner->op != IR_LOOP)
        call_intrinsic(e, "llvm.sideeffect", NULL, 0, NULL, 0);
    return approximate(e, call_intrinsic(e, "llvm.sqrt", LLVMTypeOf(x), 1, &x, 1));
}

// A tie goes to whichever is right for zeros, and a NaN to itself.
static Val extreme_with_constant(Emitter *e, bool is_min, Val x, Val bound, double value) {
    bool bound_wins_ties = value == 0 && (signbit(value) != 0) == is_min;
    LLVMRealPredicate beats = is_min ? LLVMRealULT : LLVMRealUGT;
    LLVMRealPredicate beats_or_ties = is_min ? LLVMRealULE : LLVMRealUGE;
    return choose(e, LLVMBuildFCmp(e->builder, bound_wins_ties ? beats : beats_or_ties, x, bound, ""), x, bound);
}

// A GPU has no min of doubles that keeps a NaN, and LLVM's stand-in takes some 20 instructions. This takes six. Where
// neither is less, their bits are merged: that keeps a NaN, leaves equal numbers as they are, and gives a min its -0.
static Val extreme_of_doubles(Emitter *e, bool is_min, const Val *x) {
    for (int i = 0; i < 2; i++) {
        LLVMBool is_inexact;
        double value = LLVMIsAConstantFP(x[i]) ? LLVMConstRealGetDouble(x[i], &is_inexact) : NAN;
        if (!isnan(value)) return extreme_with_constant(e, is_min, x[1 - i], x[i], value);
    }
    Val a = to_bits(e, x[0], e->i64);
    Val b = to_bits(e, x[1], e->i64);
    Val merged = bit_or(e, a, b);
    Val unlike_signs = bit_and(e, LLVMBuildXor(e->builder, a, b, ""), int64(e, INT64_MIN));
    if (!is_min) merged = LLVMBuildXor(e->builder, merged, unlike_signs, "");
    Val first_wins = LLVMBuildFCmp(e->builder, is_min ? LLVMRealOLT : LLVMRealOGT, x[0], x[1], "");
    Val neither_wins = LLVMBuildFCmp(e->builder, LLVMRealUEQ, x[0], x[1], "");
    return from_bits(e, choose(e, neither_wins, merged, choose(e, first_wins, a, b)), LLVMTypeOf(x[0]));
}

static Val float_operation(Emitter *e, const Inst *inst, Val *x) {
    static const char *const intrinsics[OP_COUNT] = {
        [IR_ABS] = "llvm.fabs",    [IR_MIN] = "llvm.minimum",      [IR_MAX] = "llvm.maximum", [IR_FMA] = "llvm.fma",
        [IR_FLOOR] = "llvm.floor", [IR_CEIL] = "llvm.ceil",        [IR_TRUNC] = "llvm.trunc", [IR_ROUND] = "llvm.round",
        [IR_RINT] = "llvm.rint",   [IR_COPYSIGN] = "llvm.copysign"};
    LLVMBuilderRef builder = e->builder;
    bool is_extreme = inst->op == IR_MIN || inst->op == IR_MAX;
    if (is_extreme && inst->type == F64 && target_is_gpu(e->target))
        return extreme_of_doubles(e, inst->op == IR_MIN, x);
    if (intrinsics[inst->op]) return call_intrinsic(e, intrinsics[inst->op], LLVMTypeOf(x[0]), 1, x, inst->arg_count);
    switch (inst->op) {
    case IR_ADD: return LLVMBuildFAdd(builder, x[0], x[1], "");
    case IR_SUB: return LLVMBuildFSub(builder, x[0], x[1], "");
    case IR_MUL: return LLVMBuildFMul(builder, x[0], x[1], "");
    case IR_DIV: return divide_floats(e, inst, x);
    case IR_SQRT: return square_root(e, inst, x[0]);
    case IR_MOD: return floored_modulo(e, inst->type, x);
    case IR_NEG: return LLVMBuildFNeg(builder, x[0], "");
    case IR_EQ: return LLVMBuildFCmp(builder, LLVMRealOEQ, x[0], x[1], "");
    case IR_NE: return LLVMBuildFCmp(builder, LLVMRealUNE, x[0], x[1], "");
    case IR_LT: return LLVMBuildFCmp(builder, LLVMRealOLT, x[0], x[1], "");
    case IR_LE: return LLVMBuildFCmp(builder, LLVMRealOLE, x[0], x[1], "");
    default: return library_call(e, inst->op, inst->type, x, inst->arg_count);
    }
}

// --- Casts

static Val cast(Emitter *e, Scalar to, const Inst *source, Val value);

// On a GPU it saturates first, and converts to 32 bits. NVIDIA's assembler may repeat a conversion to 16 bits into half
// of a register, and go on to compare the whole.
static Val truncate_float(Emitter *e, Scalar to, Val value) {
    const char *conversion = scalar_is_signed(to) ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
    if (e->target->kind != TARGET_NVPTX || scalar_bytes(to) >= 4)
        return call_intrinsic(e, conversion, value_type(e, to), 2, &value, 1);
    LLVMTypeRef type = LLVMTypeOf(value);
    Val lowest = LLVMConstReal(type, (double)scalar_min(to));
    Val highest = LLVMConstReal(type, (double)scalar_max(to));
    Val clamped = call_intrinsic(e, "llvm.maxnum", type, 1, (Val[]){value, lowest}, 2); // NaN becomes the lowest
    clamped = call_intrinsic(e, "llvm.minnum", type, 1, (Val[]){clamped, highest}, 2);
    Val word = LLVMBuildFPToSI(e->builder, clamped, e->i32, "");
    if (scalar_is_signed(to))
        word = choose(e, LLVMBuildFCmp(e->builder, LLVMRealORD, value, value, ""), word, int32(e, 0));
    return resize(e, word, value_type(e, to));
}

// An integer as a float that rounds to the same half float. If it has more digits than a double, the last ones are
// first rounded to odd, which keeps it on its side of every tie.
static Val before_half(Emitter *e, const Inst *source, Val value) {
    enum { LAST_DIGITS = (1 << (64 - DBL_MANT_DIG)) - 1 };
    const Wide exact_in_single = (Wide)1 << FLT_MANT_DIG;
    const Wide exact_in_double = (Wide)1 << DBL_MANT_DIG;
    if (ir_within(source, -exact_in_single, exact_in_single)) return cast(e, F32, source, value);
    if (ir_within(source, -exact_in_double, exact_in_double)) return cast(e, F64, source, value);
    Val carry = add(e, bit_and(e, value, int64(e, LAST_DIGITS)), int64(e, LAST_DIGITS));
    Val odd = bit_and(e, bit_or(e, value, carry), int64(e, ~(int64_t)LAST_DIGITS));
    Val negative = source->type == U64 ? LLVMConstNull(e->i1) : is_negative(e, value);
    Val magnitude = choose(e, negative, LLVMBuildNeg(e->builder, value, ""), value);
    Val is_exact = less(e, magnitude, int64(e, (int64_t)exact_in_double));
    return cast(e, F64, source, choose(e, is_exact, value, odd));
}

static Val cast(Emitter *e, Scalar to, const Inst *source, Val value) {
    LLVMBuilderRef builder = e->builder;
    LLVMTypeRef type = value_type(e, to);
    if (scalar_is_half(source->type)) value = half_to_single(e, source->type, value);
    if (scalar_is_half(to))
        return float_to_half(e, to, scalar_is_float(source->type) ? value : before_half(e, source, value));
    if (scalar_is_float(source->type)) {
        if (to == BOOL) return LLVMBuildFCmp(builder, LLVMRealUNE, value, LLVMConstNull(LLVMTypeOf(value)), "");
        if (scalar_is_float(to)) return LLVMBuildFPCast(builder, value, type, "");
        return truncate_float(e, to, value);
    }
    if (to == BOOL) return bit_not(e, is_int(e, value, 0));
    if (!scalar_is_float(to)) return LLVMBuildIntCast2(builder, value, type, !never_negative(source), "");
    if (could_be_narrow(source)) return LLVMBuildSIToFP(builder, resize(e, value, e->i32), type, "");
    return scalar_is_signed(source->type) ? LLVMBuildSIToFP(builder, value, type, "")
                                          : LLVMBuildUIToFP(builder, value, type, "");
}

Val emit_operation(Emitter *e, const Inst *inst, Val *x) {
    switch (inst->op) {
    case IR_BOUNDED: return is_narrow(e, inst) ? widen(e, inst, resize(e, x[0], e->i32)) : x[0];
    case IR_REAL:
    case IR_IMAGINARY: return part_of_pair(e, inst->args[0]->type, x[0], inst->op == IR_IMAGINARY);
    case IR_PAIR: return pair_of_parts(e, inst->type, x);
    case IR_CAST:
        if (inst->value.u == CAST_IS_CHECKED) return LLVMBuildFPToSI(e->builder, x[0], value_type(e, inst->type), "");
        return cast(e, inst->type, inst->args[0], x[0]);
    case IR_BITCAST: return LLVMBuildBitCast(e->builder, x[0], value_type(e, inst->type), "");
    case IR_SELECT:
        if (!could_be_narrow(inst)) return choose(e, x[0], x[1], x[2]);
        return widen(e, inst, choose(e, x[0], low_word(e, x[1]), low_word(e, x[2])));
    default: break;
    }
    if (scalar_is_float(inst->args[0]->type)) return float_operation(e, inst, x);
    Val in_shorts = short_operation(e, inst, x);
    if (in_shorts) return in_shorts;
    if (!works_narrow(e, inst)) return integer_operation(e, inst, x);
    for (int i = 0; i < inst->arg_count; i++) x[i] = low_word(e, x[i]);
    Val result = integer_operation(e, inst, x);
    return op_compares(inst->op) ? result : widen(e, inst, result);
}
