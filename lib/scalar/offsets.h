// Moving between the indices of a position and its row-major offset.
#pragma once

#include "scalar/ir.h"

Inst *ir_dim(Builder *b, Dim dim);
Inst *ir_element_count(Builder *b, const Shape *shape);
// The index of the current position along an axis of the domain.
Inst *ir_domain_index(Builder *b, const Shape *domain, int axis);

// The offset of an element whose indices are all in range.
Inst *ir_flatten(Builder *b, const Shape *shape, Inst *const *indices);
// The indices of the element at an offset that is in range.
void ir_unflatten(Builder *b, const Shape *shape, Inst *offset, Inst **indices);
