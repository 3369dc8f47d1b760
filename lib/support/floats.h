// The floating-point mode that the library works in. A host program may flush subnormals to zero, round another way or
// trap, which would change the constants that are folded and the results of kernels on the CPU, or end the process.
#pragma once

#include <fenv.h>

// Not a fenv_t, since saving and loading all of that takes a quarter of a microsecond, which a small run would feel.
typedef struct {
    femode_t mode;
    int flags_to_keep;
} CallersFloats;

// On the x87, a flag that is set when its trap comes back goes off at the next instruction. So those are not kept.
static inline CallersFloats floats_make_standard(void) {
    CallersFloats before = {.flags_to_keep = fetestexcept(FE_ALL_EXCEPT) & ~fegetexcept()};
    fegetmode(&before.mode);
    fesetmode(FE_DFL_MODE);
    return before;
}

static inline void floats_restore(const CallersFloats *before) {
    int raised = fetestexcept(FE_ALL_EXCEPT) & ~before->flags_to_keep;
    if (raised) feclearexcept(raised);
    fesetmode(&before->mode);
}

// Until the block is left, floats are IEEE's. Then the caller's mode is back, with no new flag.
#define USE_STANDARD_FLOATS()                                                                                          \
    __attribute__((cleanup(floats_restore), unused)) const CallersFloats callers_floats = floats_make_standard()
