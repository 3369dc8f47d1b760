// What a GPU only estimates. Each result is off by a random part of what PTX allows, the same for the same operand, so
// that an algorithm that needs more of the hardware fails here. A result that is a float already is left exact.
#include "machine.h"

#include <float.h>
#include <math.h>
#include <string.h>

// From -1 to 1.
static double noise(double operand) {
    uint64_t bits;
    memcpy(&bits, &operand, sizeof bits);
    for (int round = 0; round < 2; round++) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    return (double)(int64_t)bits * 0x1p-63;
}

static float flushed(float x, bool flushes) {
    return flushes && fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
}

static float blurred(float operand, double exact, double most) {
    if (!isfinite(exact) || (float)exact == exact) return (float)exact;
    return (float)(exact + noise(operand) * most);
}

static double ulp(double exact) {
    return isnormal(exact) ? ldexp(FLT_EPSILON, ilogb(exact)) : 0;
}

float simt_ex2_f32(float x, uint32_t flushes) {
    double exact = exp2(flushed(x, flushes));
    return flushed(blurred(x, exact, 1.5 * ulp(exact)), flushes);
}

float simt_lg2_f32(float x, uint32_t flushes) {
    double exact = log2(flushed(x, flushes));
    return blurred(x, exact, 1.5 * ulp(fmax(fabs(exact), 1)));
}

float simt_rcp_f32(float x, uint32_t flushes) {
    double exact = 1.0 / flushed(x, flushes);
    return flushed(blurred(x, exact, 0.5 * ulp(exact)), flushes);
}

float simt_rsqrt_f32(float x, uint32_t flushes) {
    double exact = 1 / sqrt(flushed(x, flushes));
    return blurred(x, exact, 1.5 * ulp(exact));
}

float simt_sin_f32(float x, uint32_t flushes) {
    return blurred(x, sin(flushed(x, flushes)), 0x1p-22);
}

float simt_cos_f32(float x, uint32_t flushes) {
    return blurred(x, cos(flushed(x, flushes)), 0x1p-22);
}

static double high_word_only(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits &= ~(uint64_t)UINT32_MAX;
    memcpy(&x, &bits, sizeof x);
    return x;
}

double simt_rcp_f64(double x, uint32_t flushes) {
    double guess = high_word_only(1 / high_word_only(x));
    return flushes && fabs(guess) < DBL_MIN ? copysign(0, guess) : guess;
}

double simt_rsqrt_f64(double x, uint32_t flushes) {
    return 1 / sqrt(flushes && fabs(x) < DBL_MIN ? copysign(0, x) : x);
}
