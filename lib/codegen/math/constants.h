// The numbers in math functions. constants.c is printed by tools/bench/fit_math.py, which says what each polynomial
// approximates, and where.
#pragma once

#include <stdint.h>

enum { MOST_FACTORS = 26, TWO_OVER_PI_WORDS = 20 };

// A constant of 106 digits, as a sum. The high part is rounded down.
typedef struct {
    double high;
    double low;
} Digits;

typedef struct {
    int count;
    double values[MOST_FACTORS]; // from the highest power down
} Factors;

typedef struct {
    Factors in_single;
    Factors in_double;
} Polynomial;

extern const Digits LN_2, LOG2_E, LOG10_2, LOG10_E, HALF_PI, TWELFTH;
// Three positive floats of each width, whose sum is pi / 2.
extern const double HALF_PI_IN_SINGLES[3], HALF_PI_IN_DOUBLES[3];
// The bits of 2 / pi, from 64 places before the point.
extern const uint64_t TWO_OVER_PI_BITS[TWO_OVER_PI_WORDS];

extern const Polynomial EXP_SERIES, EXPM1_SERIES, SINH_SERIES, TANH_SERIES;
extern const Polynomial LOG_SERIES, LOG_TAIL_SERIES;
extern const Polynomial SIN_SERIES, COS_SERIES, TAN_SERIES, ASIN_SERIES, ATAN_SERIES;
extern const Polynomial ERF_SERIES, LOG_ERFC_SERIES, SCALED_ERFC_SERIES;
extern const Polynomial RECIPROCAL_GAMMA_SERIES, LGAMMA_SERIES, STIRLING_SERIES;
