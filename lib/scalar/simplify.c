// Constant folding, and the identities that planning and ranges depend on. The rest is left to LLVM.
#include "scalar/rules.h"

#include "scalar/offsets.h"

#include <math.h>

static bool passes_nan_on(const Inst *inst) {
    for (int i = 0; i < inst->arg_count; i++) {
        const Inst *operand = inst->args[i];
        if (scalar_is_float(operand->type) && isnan(operand->value.f) && operand->index != NAN_IS_MADE) return true;
    }
    return inst->op == IR_BITCAST;
}

static Inst *fold(Builder *b, const Inst *inst) {
    if (!inst->uniform || !inst->arg_count) return NULL;
    Number operands[MAX_OPERANDS];
    for (int i = 0; i < inst->arg_count; i++) {
        if (!ir_is_const(inst->args[i])) return NULL;
        operands[i] = inst->args[i]->value;
    }
    Number value = number_fit(inst->type, op_evaluate(inst->op, inst->type, inst->args[0]->type, operands));
    bool makes_nan = scalar_is_float(inst->type) && isnan(value.f) && !passes_nan_on(inst);
    return ir_make(b,
                   (Model){.op = IR_CONST, .type = inst->type, .index = makes_nan ? NAN_IS_MADE : 0, .value = value});
}

static Inst *simplify_cast(Builder *b, Scalar type, Inst *value) {
    if (value->type == type) return value;
    if (value->op == IR_CAST && scalar_is_half(type) && value->args[0]->type == type && value->type == F32)
        return value->args[0];
    if (value->op != IR_CAST || !scalar_is_integer(value->type)) return NULL;
    Inst *source = value->args[0];
    return ir_fits(source, value->type) ? ir_cast(b, type, source) : NULL;
}

static bool is_below(const Inst *value, const Inst *bound) {
    return value->below == bound || ir_within(value, 0, bound->range.low - 1);
}

// Takes apart what IR_OFFSET put together.
static Inst *simplify_division(Builder *b, Op op, Inst *dividend, Inst *divisor) {
    if (dividend->op == IR_OFFSET && dividend->args[1] == divisor) return dividend->args[op == IR_DIV ? 0 : 2];
    if (op == IR_DIV && ir_is_int(divisor, 1)) return dividend;
    if (!is_below(dividend, divisor)) return NULL;
    return op == IR_DIV ? ir_int(b, dividend->type, 0) : dividend;
}

// Puts together again what ir_unflatten took apart.
static Inst *simplify_offset(Inst *row, const Inst *size, Inst *column) {
    if (ir_is_int(size, 1) && ir_is_int(column, 0)) return row;
    const Inst *quotient = ir_subscript_itself(row);
    const Inst *remainder = ir_subscript_itself(column);
    if (quotient->op != IR_DIV || remainder->op != IR_MOD || quotient->args[0] != remainder->args[0]) return NULL;
    bool is_index = quotient->args[0]->below && quotient->args[0]->below->op == IR_OFFSET;
    return is_index && quotient->args[1] == size && remainder->args[1] == size ? quotient->args[0] : NULL;
}

static Inst *simplify_logic(Op op, Inst *left, Inst *right) {
    if (left == right) return left;
    if (ir_is_int(right, 0)) return op == IR_OR ? left : NULL;
    if (left->type != BOOL || !ir_is_int(right, true)) return NULL;
    return op == IR_AND ? left : right;
}

static Inst *simplify_integer(Builder *b, const Inst *inst, Inst *const *x) {
    switch (inst->op) {
    case IR_ADD:
    case IR_SUB:
    case IR_XOR:
    case IR_SHL:
    case IR_SHR: return ir_is_int(x[1], 0) ? x[0] : NULL;
    case IR_MUL: return ir_is_int(x[1], 1) ? x[0] : NULL;
    case IR_DIV:
    case IR_MOD: return simplify_division(b, inst->op, x[0], x[1]);
    case IR_OFFSET: return simplify_offset(x[0], x[1], x[2]);
    case IR_AND:
    case IR_OR: return simplify_logic(inst->op, x[0], x[1]);
    case IR_NOT: return x[0]->op == IR_NOT ? x[0]->args[0] : NULL;
    case IR_ABS: return x[0]->range.low >= 0 ? x[0] : NULL;
    case IR_MIN: return x[0] == x[1] || x[0]->range.high <= x[1]->range.low ? x[0] : NULL;
    case IR_MAX: return x[0] == x[1] || x[0]->range.low >= x[1]->range.high ? x[0] : NULL;
    default: return NULL;
    }
}

// It never becomes a read of an older array, which would then have to be kept.
static Inst *simplify_read(const Inst *array, const Inst *subscript) {
    for (; array->op == IR_WRITE; array = array->args[0]) {
        if (array->args[1] == subscript) return array->args[2];
        if (!ir_is_const(array->args[1]) || !ir_is_const(subscript)) return NULL;
    }
    return array->op == IR_SCRATCH ? array->args[1] : NULL;
}

Inst *simplify(Builder *b, const Inst *inst) {
    Inst *const *x = inst->args;
    Inst *folded = fold(b, inst);
    if (folded || inst->op == IR_CONST) return folded;
    if (inst->op == IR_CHECK) return ir_is_int(x[0], true) ? x[1] : NULL;
    if (inst->op == IR_READ) return simplify_read(x[0], x[1]);
    bool decided = op_is(inst->op, OP_SHARED) && inst->range.low == inst->range.high;
    if (decided) return ir_const(b, inst->type, (Number){.u = (uint64_t)inst->range.low});
    if ((inst->op == IR_REAL || inst->op == IR_IMAGINARY) && x[0]->op == IR_PAIR)
        return x[0]->args[inst->op == IR_IMAGINARY];
    if (inst->op == IR_CAST) return simplify_cast(b, inst->type, x[0]);
    if (inst->op == IR_SELECT && ir_is_const(x[0])) return x[x[0]->value.u ? 1 : 2];
    if (inst->op == IR_SELECT && x[1] == x[2]) return x[1];
    return scalar_is_float(inst->type) ? NULL : simplify_integer(b, inst, x);
}
