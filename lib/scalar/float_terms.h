// Short names for writing formulas of floats in the scalar IR.
#pragma once

#include "scalar/ir.h"

#include <math.h>

// A constant of the same type as `model`.
static inline Inst *like(Builder *b, const Inst *model, double value) {
    return ir_float(b, model->type, value);
}

static inline Inst *plus(Builder *b, Inst *x, Inst *y) {
    return ir_binary(b, IR_ADD, x, y);
}

static inline Inst *minus(Builder *b, Inst *x, Inst *y) {
    return ir_binary(b, IR_SUB, x, y);
}

static inline Inst *times(Builder *b, Inst *x, Inst *y) {
    return ir_binary(b, IR_MUL, x, y);
}

static inline Inst *over(Builder *b, Inst *x, Inst *y) {
    return ir_binary(b, IR_DIV, x, y);
}

static inline Inst *magnitude(Builder *b, Inst *x) {
    return ir_unary(b, IR_ABS, x);
}

static inline Inst *equals(Builder *b, Inst *x, double value) {
    return ir_binary(b, IR_EQ, x, like(b, x, value));
}

static inline Inst *is_above(Builder *b, Inst *x, double bound) {
    return ir_binary(b, IR_LT, like(b, x, bound), x);
}

static inline Inst *is_under(Builder *b, Inst *x, double bound) {
    return ir_binary(b, IR_LT, x, like(b, x, bound));
}

static inline Inst *is_finite(Builder *b, Inst *x) {
    return is_under(b, magnitude(b, x), INFINITY);
}

static inline Inst *both(Builder *b, Inst *first, Inst *second) {
    return ir_binary(b, IR_AND, first, second);
}

static inline Inst *either(Builder *b, Inst *first, Inst *second) {
    return ir_binary(b, IR_OR, first, second);
}

// One of two constants, of the same type as `model`.
static inline Inst *one_of(Builder *b, const Inst *model, Inst *condition, double yes, double no) {
    Inst *if_so = like(b, model, yes);
    return ir_select(b, condition, if_so, like(b, model, no));
}

// Cheaper than IR_MAX, since it makes no promise about NaN.
static inline Inst *larger(Builder *b, Inst *x, Inst *y) {
    return ir_select(b, ir_binary(b, IR_LT, x, y), y, x);
}
