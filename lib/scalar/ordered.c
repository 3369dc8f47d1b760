#include "scalar/ordered.h"

#include <math.h>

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

// Floats are ordered as integers, whose minima and maxima are one instruction each. NaN loses its sign.
static Inst *to_key(Builder *b, Inst *number) {
    if (!scalar_is_float(number->type)) return number;
    Inst *is_nan = ir_binary(b, IR_NE, number, number);
    return ir_to_ordered(b, ir_select(b, is_nan, ir_float(b, number->type, NAN), number));
}

// Batcher's odd-even merge network (1968).
void ir_sort_by_network(Builder *b, Inst **numbers, int count) {
    Scalar type = numbers[0]->type;
    for (int i = 0; i < count; i++) numbers[i] = to_key(b, numbers[i]);
    for (int run = 1; run < count; run *= 2) {
        for (int gap = run; gap > 0; gap /= 2) {
            for (int low = gap % run; low + gap < count; low++) {
                bool is_pair = (low - gap % run) / gap % 2 == 0 && low / (2 * run) == (low + gap) / (2 * run);
                if (!is_pair) continue;
                Inst *least = ir_binary(b, IR_MIN, numbers[low], numbers[low + gap]);
                numbers[low + gap] = ir_binary(b, IR_MAX, numbers[low], numbers[low + gap]);
                numbers[low] = least;
            }
        }
    }
    for (int i = 0; scalar_is_float(type) && i < count; i++) numbers[i] = ir_from_ordered(b, type, numbers[i]);
}
