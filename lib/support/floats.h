// The floating-point mode that the library works in. A host program may flush subnormals to zero, round another way or
// trap, which would change the constants that are folded and the results of kernels on the CPU, or end the process.
#pragma once

#include <fenv.h>

static inline fenv_t floats_make_standard(void) {
    fenv_t before;
    fegetenv(&before);
    fesetenv(FE_DFL_ENV);
    return before;
}

static inline void floats_restore(const fenv_t *before) {
    fesetenv(before);
}

// Until the block is left, floats are IEEE's. Then the caller's mode is back, and its flags too.
#define USE_STANDARD_FLOATS()                                                                                          \
    __attribute__((cleanup(floats_restore), unused)) const fenv_t callers_floats = floats_make_standard()
