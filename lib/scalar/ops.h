// The operations of the scalar IR. Every one is total: no operands make it undefined.
#pragma once

#include "types/scalar.h"

enum {
    OP_UNIFORM = 1, // the same at every position when its operands are, and then computed on the host
    OP_SHARED = 2,  // two with equal operands are one
    OP_PURE = OP_UNIFORM | OP_SHARED,
    OP_COMMUTES = 4,
    OP_INEXACT = 8, // a function of the C library, whose last bits differ between devices
    OP_MATH = OP_PURE | OP_INEXACT,
};

enum { MAX_OPERANDS = 4 }; // of a pure operation

// name, text, properties, rough cost in machine instructions
// clang-format off
#define OPERATIONS(X) \
    /* Values from outside; `index` says which. */ \
    X(CONST,     "const",     OP_PURE, 0) \
    X(OPAQUE,    "opaque",    OP_PURE, 0)   /* a constant passed as an argument, so that kernels can share code */ \
    X(PARAM,     "param",     OP_PURE, 0) \
    X(SIZE,      "size",      OP_PURE, 0)   /* a symbol that is never negative */ \
    X(COUNTER,   "counter",   OP_SHARED, 0) /* a size that a loop changes, perhaps while a kernel runs */ \
    X(ARGUMENT,  "argument",  OP_SHARED, 0) \
    X(INDEX,     "index",     OP_SHARED, 0) /* (size of the axis) */ \
    X(POSITION,  "position",  OP_SHARED, 0) /* row-major, in the domain */ \
    /* Memory; `index` is the field. */ \
    X(LOAD,      "load",      OP_SHARED, 4) /* (offset) */ \
    X(STORE,     "store",     0, 4)         /* (offset, value) */ \
    X(OFFSET,    "offset",    OP_PURE, 1)   /* (row, size, column): row * size + column, inside some array */ \
    X(REAL,      "real",      OP_PURE, 0)   /* of a c64 or a c128 that has just been loaded */ \
    X(IMAGINARY, "imaginary", OP_PURE, 0) \
    X(PAIR,      "pair",      OP_SHARED, 0) /* (real, imaginary): one that is to be stored */ \
    /* Scratch arrays; see scratch.h. */ \
    X(SCRATCH,   "scratch",   0, 64)        /* (cells, fill) */ \
    X(READ,      "read",      OP_SHARED, 2) /* (array, subscript) */ \
    X(WRITE,     "write",     0, 2)         /* (array, subscript, value): another array */ \
    /* Stencils; see neighbours.h. */ \
    X(NEIGHBOUR, "neighbour", OP_SHARED, 5) /* (a step for each axis) */ \
    X(INSIDE,    "inside",    OP_SHARED, 1) /* (step) along axis `index` */ \
    X(INTERIOR,  "interior",  OP_SHARED, 0) /* true in the copy of a kernel that runs far from every border */ \
    /* Faults and facts. */ \
    X(CHECK,     "check",     OP_SHARED, 3) /* (holds, value, culprit, position): value, or a fault and 0 */ \
    X(FAULTED,   "faulted",   0, 1) \
    X(STOPPED,   "stopped",   0, 1)         /* whether the run has been cancelled, or has faulted elsewhere */ \
    X(BOUNDED,   "bounded",   OP_PURE, 0)   /* (value, first, end): value, which is known to lie in first...end; */ \
                                            /* an end of -2^63 is one of 2^63 that has wrapped */ \
    X(USUAL,     "usual",     OP_PURE, 0)   /* (a uniform condition): itself, which a typical kernel assumes */ \
    /* Control. */ \
    X(SCOPE,     "scope",     0, 0)         /* a jump to it leaves it */ \
    X(LOOP,      "loop",      0, 64)        /* (first values); a jump to it starts it again */ \
    X(IF,        "if",        0, 2)         /* (condition); its body ends in a jump */ \
    X(JUMP,      "jump",      0, 0)         /* (a value for each phi of the target) */ \
    X(PHI,       "phi",       0, 0) \
    X(COLLECTIVE, "collective", 0, 16)        /* (operands): all positions meet in collective `index` */ \
    /* Arithmetic. */ \
    X(ADD,       "add",       OP_PURE | OP_COMMUTES, 1) \
    X(SUB,       "sub",       OP_PURE, 1) \
    X(MUL,       "mul",       OP_PURE | OP_COMMUTES, 1) \
    X(MUL_HIGH,  "mul_high",  OP_PURE | OP_COMMUTES, 1) /* of two u32, or of two u64 */ \
    X(DIV_HIGH,  "div_high",  OP_PURE, 10)  /* (a, b): a * 2^width / b, likewise; only the host computes it */ \
    X(DIV,       "div",       OP_PURE, 10)  /* integers round down, and give 0 for a divisor of 0; */ \
                                            /* floats may have more operands, from schedule/division.h */ \
    X(MOD,       "mod",       OP_PURE, 10)  /* with the sign of the divisor */ \
    X(REM,       "rem",       OP_PURE, 10)  /* with the sign of the dividend */ \
    X(NEG,       "neg",       OP_PURE, 1) \
    X(ABS,       "abs",       OP_PURE, 1) \
    X(MIN,       "min",       OP_PURE | OP_COMMUTES, 1) /* NaN is passed on, and -0.0 is below 0.0 */ \
    X(MAX,       "max",       OP_PURE | OP_COMMUTES, 1) \
    X(AND,       "and",       OP_PURE | OP_COMMUTES, 1) \
    X(OR,        "or",        OP_PURE | OP_COMMUTES, 1) \
    X(XOR,       "xor",       OP_PURE | OP_COMMUTES, 1) \
    X(NOT,       "not",       OP_PURE, 1) \
    X(SHL,       "shl",       OP_PURE, 1)   /* by the count modulo the width */ \
    X(SHR,       "shr",       OP_PURE, 1) \
    X(POPCOUNT,  "popcount",  OP_PURE, 1) \
    X(LEADING_ZEROS, "leading_zeros", OP_PURE, 1) \
    X(EQ,        "eq",        OP_PURE | OP_COMMUTES, 1) \
    X(NE,        "ne",        OP_PURE | OP_COMMUTES, 1) \
    X(LT,        "lt",        OP_PURE, 1) \
    X(LE,        "le",        OP_PURE, 1) \
    X(WITHIN,    "within",    OP_PURE, 1)   /* (value, size): 0 <= value < size, for a size that is not negative */ \
    X(SELECT,    "select",    OP_PURE, 1) \
    X(CAST,      "cast",      OP_PURE, 1) \
    X(BITCAST,   "bitcast",   OP_PURE, 0) \
    /* Floats, named as in the C library. */ \
    X(FMA,       "fma",       OP_PURE, 1) \
    X(SQRT,      "sqrt",      OP_PURE, 8) \
    X(FLOOR,     "floor",     OP_PURE, 1) \
    X(CEIL,      "ceil",      OP_PURE, 1) \
    X(TRUNC,     "trunc",     OP_PURE, 1) \
    X(ROUND,     "round",     OP_PURE, 4) \
    X(RINT,      "rint",      OP_PURE, 1) \
    X(COPYSIGN,  "copysign",  OP_PURE, 1) \
    X(LDEXP,     "ldexp",     OP_PURE, 10)  /* (float, i32) */ \
    X(RSQRT,     "rsqrt",     OP_MATH, 4) \
    X(CBRT,      "cbrt",      OP_MATH, 20) \
    X(EXP,       "exp",       OP_MATH, 10) \
    X(EXP2,      "exp2",      OP_MATH, 6) \
    X(EXPM1,     "expm1",     OP_MATH, 25) \
    X(LOG,       "log",       OP_MATH, 25) \
    X(LOG2,      "log2",      OP_MATH, 25) \
    X(LOG10,     "log10",     OP_MATH, 25) \
    X(LOG1P,     "log1p",     OP_MATH, 25) \
    X(POW,       "pow",       OP_MATH, 80) \
    X(HYPOT,     "hypot",     OP_MATH, 25) \
    X(SIN,       "sin",       OP_MATH, 60) \
    X(COS,       "cos",       OP_MATH, 60) \
    X(TAN,       "tan",       OP_MATH, 60) \
    X(ASIN,      "asin",      OP_MATH, 30) \
    X(ACOS,      "acos",      OP_MATH, 30) \
    X(ATAN,      "atan",      OP_MATH, 30) \
    X(ATAN2,     "atan2",     OP_MATH, 50) \
    X(SINH,      "sinh",      OP_MATH, 30) \
    X(COSH,      "cosh",      OP_MATH, 20) \
    X(TANH,      "tanh",      OP_MATH, 20) \
    X(ASINH,     "asinh",     OP_MATH, 50) \
    X(ACOSH,     "acosh",     OP_MATH, 50) \
    X(ATANH,     "atanh",     OP_MATH, 40) \
    X(ERF,       "erf",       OP_MATH, 25) \
    X(ERFC,      "erfc",      OP_MATH, 50) \
    X(GAMMA,     "tgamma",    OP_MATH, 120) \
    X(LGAMMA,    "lgamma",    OP_MATH, 120)
// clang-format on

#define AS_ENUMERATOR(name, text, properties, cost) IR_##name,
typedef enum { OPERATIONS(AS_ENUMERATOR) OP_COUNT } Op;
#undef AS_ENUMERATOR

typedef struct {
    const char *name;
    int properties, cost;
} OpInfo;

extern const OpInfo OPS[OP_COUNT];

static inline bool op_is(Op op, int properties) {
    return (OPS[op].properties & properties) == properties;
}

// These three go by the order of the table.
static inline bool op_is_numbered_input(Op op) {
    return op >= IR_PARAM && op <= IR_INDEX;
}

static inline bool op_needs_floats(Op op) {
    return op >= IR_FMA;
}

static inline bool op_compares(Op op) {
    return op >= IR_EQ && op <= IR_WITHIN;
}

// What a pure operation with operands means. `from` is the type of the first.
Number op_evaluate(Op op, Scalar type, Scalar from, const Number *operands);

// On a GPU, for f32 under fast math.
static inline bool op_has_fast_version(Op op) {
    return op == IR_EXP || op == IR_LOG || op == IR_LOG2 || op == IR_LOG10 || op == IR_SIN || op == IR_COS ||
           op == IR_TAN;
}
