#include "scalar/offsets.h"

Inst *ir_dim(Builder *b, Dim dim) {
    return dim.symbol == NO_SYMBOL ? ir_int(b, I64, dim.constant) : ir_input(b, IR_SIZE, I64, dim.symbol);
}

// Written as an offset, which is known not to overflow.
Inst *ir_element_count(Builder *b, const Shape *shape) {
    if (!shape->rank) return ir_int(b, I64, 1);
    Inst *count = ir_dim(b, shape->dims[0]);
    for (int axis = 1; axis < shape->rank; axis++)
        count = ir_ternary(b, IR_OFFSET, count, ir_dim(b, shape->dims[axis]), ir_int(b, I64, 0));
    return count;
}

Inst *ir_domain_index(Builder *b, const Shape *domain, int axis) {
    return ir_index(b, axis, ir_dim(b, domain->dims[axis]));
}

Inst *ir_subscript(Builder *b, Inst *value, Inst *size) {
    return value->below == size ? value : ir_ternary(b, IR_BOUNDED, value, ir_int(b, I64, 0), size);
}

Inst *ir_subscript_itself(Inst *subscript) {
    while (subscript->op == IR_BOUNDED) subscript = subscript->args[0];
    return subscript;
}

Inst *ir_offset_if(Builder *b, Inst *all_hold, Inst *offset) {
    return ir_select(b, all_hold, offset, ir_int(b, I64, 0));
}

Inst *ir_flatten(Builder *b, const Shape *shape, Inst *const *indices) {
    Inst *offset = NULL;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (dim_stretches(shape->dims[axis])) continue;
        offset = offset ? ir_ternary(b, IR_OFFSET, offset, ir_dim(b, shape->dims[axis]), indices[axis]) : indices[axis];
    }
    return offset ? offset : ir_int(b, I64, 0);
}

void ir_unflatten(Builder *b, const Shape *shape, Inst *offset, Inst **indices) {
    int first = 0; // the first axis that is longer than 1, whose index needs no remainder
    while (first < shape->rank && dim_stretches(shape->dims[first])) indices[first++] = ir_int(b, I64, 0);
    for (int axis = shape->rank - 1; axis >= first; axis--) {
        Inst *size = ir_dim(b, shape->dims[axis]);
        Inst *index = axis > first ? ir_binary(b, IR_MOD, offset, size) : offset;
        indices[axis] = ir_subscript(b, index, size);
        offset = ir_binary(b, IR_DIV, offset, size);
    }
}
