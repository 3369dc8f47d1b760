#include "scalar/ordered.h"

static Inst *sign_bit(Builder *b, Scalar key) {
    return ir_const(b, key, (Number){.u = UINT64_C(1) << (scalar_bits(key) - 1)});
}

// Flips the sign bit, and the other bits too where the top bit of `negative` is set.
static Inst *flip(Builder *b, Inst *bits, Inst *negative) {
    Scalar as_signed = (Scalar)(I8 + bits->type - U8);
    Inst *ones =
        ir_binary(b, IR_SHR, ir_cast(b, as_signed, negative), ir_int(b, as_signed, scalar_bits(as_signed) - 1));
    return ir_binary(b, IR_XOR, bits, ir_binary(b, IR_OR, ir_cast(b, bits->type, ones), sign_bit(b, bits->type)));
}

Inst *ir_to_ordered(Builder *b, Inst *value) {
    Scalar key = scalar_unsigned(value->type);
    Inst *bits = ir_bitcast(b, key, value);
    if (scalar_is_float(value->type)) return flip(b, bits, bits);
    return scalar_is_signed(value->type) ? ir_binary(b, IR_XOR, bits, sign_bit(b, key)) : bits;
}

Inst *ir_from_ordered(Builder *b, Scalar type, Inst *ordered) {
    if (scalar_is_float(type)) ordered = flip(b, ordered, ir_unary(b, IR_NOT, ordered));
    if (scalar_is_signed(type)) ordered = ir_binary(b, IR_XOR, ordered, sign_bit(b, ordered->type));
    return ir_bitcast(b, type, ordered);
}
