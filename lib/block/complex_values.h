// Complex numbers as the values of blocks. The arithmetic itself is in scalar/complex.h.
#pragma once

#include "block/block.h"
#include "scalar/complex.h"

// A weak one has parts of f64.
const Value *value_complex(Lowering *l, Complex z, bool weak);
// A complex or a real number, with parts of the type f32 or f64.
Complex value_as_complex(Lowering *l, const Value *value, Scalar part);
// A number as it counts for the type of a result: a complex one by its real part.
const Value *value_real_part(const Value *value);

// These two fail if the value is complex. `asker` is such as "'max'".
void refuse_order(Lowering *l, const Value *value, const char *asker, Place place);
void refuse_as_real(Lowering *l, const Value *value, Scalar type, Place place);
