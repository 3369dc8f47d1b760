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

Inst *ir_flatten(Builder *b, const Shape *shape, Inst *const *indices) {
    Inst *offset = ir_int(b, I64, 0);
    for (int axis = 0; axis < shape->rank; axis++)
        offset = ir_ternary(b, IR_OFFSET, offset, ir_dim(b, shape->dims[axis]), indices[axis]);
    return offset;
}

void ir_unflatten(Builder *b, const Shape *shape, Inst *offset, Inst **indices) {
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        Inst *size = ir_dim(b, shape->dims[axis]);
        Inst *index = axis ? ir_binary(b, IR_MOD, offset, size) : offset;
        indices[axis] = index->below == size ? index : ir_ternary(b, IR_BOUNDED, index, ir_int(b, I64, 0), size);
        offset = ir_binary(b, IR_DIV, offset, size);
    }
}
