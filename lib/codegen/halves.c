// Half floats are 16-bit integers to LLVM, whose own types for them would call helpers that a process may not have.
#include "codegen/halves.h"

enum { F32_INFINITY = 0x7f800000, F32_MAGNITUDE = 0x7fffffff, MANTISSA_GAP = 23 - 10, BIAS_GAP = 127 - 15 };

static Val as_single(Emitter *e, Val bits) {
    return from_bits(e, bits, value_type(e, F32));
}

static Val shifted_down(Emitter *e, Val bits, int count) {
    return shift_right(e, bits, int32(e, count));
}

// Half a unit in the last place that is kept, less one unless that place is odd.
static Val round_to_even(Emitter *e, Val bits, int dropped) {
    Val odd = bit_and(e, shifted_down(e, bits, dropped), int32(e, 1));
    return shifted_down(e, add(e, add(e, bits, int32(e, (1 << (dropped - 1)) - 1)), odd), dropped);
}

// Multiplying moves the exponent to the other bias, and makes a subnormal normal.
Val half_to_single(Emitter *e, Scalar type, Val half) {
    if (type == F16 && e->target->kind == TARGET_NVPTX)
        return LLVMBuildFPExt(e->builder, LLVMBuildBitCast(e->builder, half, LLVMHalfTypeInContext(e->context), ""),
                              value_type(e, F32), "");
    Val high = shift_left(e, resize(e, half, e->i32), int32(e, 16));
    if (type == BF16) return as_single(e, high);
    Val magnitude = shifted_down(e, bit_and(e, high, int32(e, F32_MAGNITUDE)), 16 - MANTISSA_GAP);
    Val scaled = to_bits(
        e, LLVMBuildFMul(e->builder, as_single(e, magnitude), LLVMConstReal(value_type(e, F32), 0x1p112), ""), e->i32);
    Val is_finite = less(e, magnitude, int32(e, 0x7c00 << MANTISSA_GAP));
    Val sign = bit_and(e, high, int32(e, ~F32_MAGNITUDE));
    return as_single(e, bit_or(e, choose(e, is_finite, scaled, bit_or(e, magnitude, int32(e, F32_INFINITY))), sign));
}

// Adding a half leaves a subnormal, rounded, in the lowest bits.
static Val single_to_f16(Emitter *e, Val bits, Val magnitude) {
    Val point_five = LLVMConstReal(value_type(e, F32), 0.5);
    Val subnormal = bit_and(e, to_bits(e, LLVMBuildFAdd(e->builder, as_single(e, magnitude), point_five, ""), e->i32),
                            int32(e, 0x7ff));
    Val normal =
        minimum(e, round_to_even(e, sub(e, magnitude, int32(e, BIAS_GAP << 23)), MANTISSA_GAP), int32(e, 0x7c00));
    Val half = choose(e, less(e, magnitude, int32(e, (BIAS_GAP + 1) << 23)), subnormal, normal);
    return bit_or(e, half, bit_and(e, shifted_down(e, bits, 16), int32(e, 0x8000)));
}

// Rounds to odd, so that rounding again to fewer digits gives what rounding once would.
static Val double_to_single(Emitter *e, Val value) {
    LLVMBuilderRef builder = e->builder;
    Val single = LLVMBuildFPTrunc(builder, value, value_type(e, F32), "");
    Val back = LLVMBuildFPExt(builder, single, LLVMTypeOf(value), "");
    Val grew = less(e, to_bits(e, value, e->i64), to_bits(e, back, e->i64));
    Val bits = to_bits(e, single, e->i32);
    Val odd = bit_or(e, sub(e, bits, resize(e, grew, e->i32)), int32(e, 1));
    return as_single(e, choose(e, LLVMBuildFCmp(builder, LLVMRealONE, back, value, ""), odd, bits));
}

Val float_to_half(Emitter *e, Scalar type, Val value) {
    if (LLVMTypeOf(value) != value_type(e, F32)) value = double_to_single(e, value);
    if (type == F16 && e->target->kind == TARGET_NVPTX)
        return LLVMBuildBitCast(e->builder, LLVMBuildFPTrunc(e->builder, value, LLVMHalfTypeInContext(e->context), ""),
                                value_type(e, F16), "");
    Val bits = to_bits(e, value, e->i32);
    Val magnitude = bit_and(e, bits, int32(e, F32_MAGNITUDE));
    Val rounded = type == F16 ? single_to_f16(e, bits, magnitude) : round_to_even(e, bits, 16);
    return resize(e, choose(e, less(e, int32(e, F32_INFINITY), magnitude), int32(e, 0x7fff), rounded),
                  value_type(e, type));
}
