// What a GPU estimates in one instruction. The simulated one errs as much as PTX allows.
#pragma once

#include "codegen/math/reals.h"

// These take f32. Those that flush take a subnormal for zero, and give zero for one, which saves three instructions.
typedef enum {
    ESTIMATE_EXP2,          // within 2 ulp
    ESTIMATE_EXP2_FLUSHING, // likewise
    ESTIMATE_LOG2,          // within 2 ulp, and from 0.5 to 2 within 2^-22
    ESTIMATE_LOG2_FLUSHING, // likewise
    ESTIMATE_RSQRT,         // within 2 ulp; this one also takes f64, and is then within 1
    ESTIMATE_SIN,           // within 2^-21 from -pi to pi
    ESTIMATE_COS,           // likewise
} Estimate;

Val estimate(const Math *m, Estimate what, Val x);
// Within 1 ulp, if both it and x are normal.
Val reciprocal(const Math *m, Val x);
// Within 1 ulp, for a finite x that is zero, negative, or at least 2^-100.
Val square_root(const Math *m, Val x);
// An f32 clamped to 0..1, and 0 for NaN. It costs nothing after a multiply-add.
Val saturated(const Math *m, Val x);
