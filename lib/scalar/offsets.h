// Moving between the indices of a position and its row-major offset.
#pragma once

#include "scalar/ir.h"

Inst *ir_dim(Builder *b, Dim dim);
Inst *ir_element_count(Builder *b, const Shape *shape);
// The index of the current position along an axis of the domain.
Inst *ir_domain_index(Builder *b, const Shape *domain, int axis);

// A value that is known to lie in 0...size, and the same without that knowledge.
Inst *ir_subscript(Builder *b, Inst *value, Inst *size);
Inst *ir_subscript_itself(Inst *subscript);
// An offset whose subscripts have been checked. Every buffer has room for one element, so after a fault it is 0, which
// is safe even in an empty array.
Inst *ir_offset_if(Builder *b, Inst *all_hold, Inst *offset);

// The offset of an element whose indices are all in range.
Inst *ir_flatten(Builder *b, const Shape *shape, Inst *const *indices);
// The indices of the element at an offset that is in range.
void ir_unflatten(Builder *b, const Shape *shape, Inst *offset, Inst **indices);
