// Roots of unity, and products by them, as plain arithmetic: it vectorises, and gives the same bits on every device.
#pragma once

#include "scalar/complex.h"

// exp(-2 pi i part / whole), for integers with 0 <= part < whole <= 2^32, within about one unit in the last place.
Complex complex_root_of_unity(Builder *b, Scalar type, Inst *part, Inst *whole);
// A product that fuses its multiplies and adds.
Complex complex_rotate(Builder *b, Complex value, Complex by);

// A transform between two of these is the inverse transform, but for its scale.
static inline Complex complex_swap(Complex value) {
    return (Complex){value.imaginary, value.real};
}
