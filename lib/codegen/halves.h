// Converting to and from f16 and bf16, the only operations that they have.
#pragma once

#include "codegen/emit.h"

Val half_to_single(Emitter *e, Scalar type, Val half);
// From an f32 or an f64, to the nearest and to even.
Val float_to_half(Emitter *e, Scalar type, Val value);
