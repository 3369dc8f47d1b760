// Counter-based random numbers: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and Box-Muller on top of it.
#include "block/lowering.h"

#include <math.h>

static void split(Builder *b, Inst *value, Inst **low, Inst **high) {
    *low = ir_cast(b, U32, value);
    *high = ir_cast(b, U32, ir_binary(b, IR_SHR, value, ir_int(b, I64, 32)));
}

void philox(Builder *b, Inst *seed, Inst *counter, Inst *stream, int purpose, Inst *words[4]) {
    Inst *multipliers[2] = {ir_int(b, U32, 0xd2511f53), ir_int(b, U32, 0xcd9e8d57)};
    Inst *key_steps[2] = {ir_int(b, U32, 0x9e3779b9), ir_int(b, U32, 0xbb67ae85)};
    Inst *key[2];
    split(b, seed, &key[0], &key[1]);
    split(b, counter, &words[0], &words[1]);
    words[2] = ir_cast(b, U32, stream);
    words[3] = ir_int(b, U32, purpose);
    for (int round = 0; round < 10; round++) {
        Inst *old[4] = {words[0], words[1], words[2], words[3]};
        for (size_t half = 0; half < 2; half++) {
            Inst *other = old[2 - 2 * half];
            Inst *multiplier = multipliers[1 - half];
            Inst *high = ir_binary(b, IR_MUL_HIGH, other, multiplier);
            words[2 * half] = ir_binary(b, IR_XOR, ir_binary(b, IR_XOR, high, old[2 * half + 1]), key[half]);
            words[2 * half + 1] = ir_binary(b, IR_MUL, other, multiplier);
            key[half] = ir_binary(b, IR_ADD, key[half], key_steps[half]);
        }
    }
}

// As many bits as the type holds.
static int random_digits(Scalar type) {
    return type == F64 ? 53 : 24;
}

Inst *random_uniform(Builder *b, Scalar type, Inst *high, Inst *low) {
    int digits = random_digits(type);
    Inst *bits = high;
    if (digits > 32) {
        Inst *upper = ir_binary(b, IR_SHL, ir_cast(b, U64, high), ir_int(b, U64, 32));
        bits = ir_binary(b, IR_OR, upper, ir_cast(b, U64, low));
    }
    Inst *top = ir_binary(b, IR_SHR, bits, ir_int(b, bits->type, scalar_bits(bits->type) - digits));
    Inst *fraction = ir_cast(b, type, top);
    return ir_binary(b, IR_MUL, fraction, ir_float(b, type, ldexp(1, -digits)));
}

Inst *random_normal(Builder *b, Scalar type, Inst *const words[4]) {
    Inst *least = ir_float(b, type, ldexp(1, -random_digits(type)));
    Inst *above_zero = ir_binary(b, IR_ADD, random_uniform(b, type, words[0], words[2]), least);
    Inst *radius = ir_unary(b, IR_SQRT, ir_binary(b, IR_MUL, ir_unary(b, IR_LOG, above_zero), ir_int(b, type, -2)));
    Inst *turn = random_uniform(b, type, words[1], words[3]);
    Inst *angle = ir_binary(b, IR_MUL, turn, ir_float(b, type, 2 * M_PI));
    return ir_binary(b, IR_MUL, radius, ir_unary(b, IR_COS, angle));
}
