#include "types/scalar.h"

#include "support/basics.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements and kernel arguments are little-endian");

const char *const SCALAR_NAMES[SCALAR_COUNT + 1] = {"bool", "i8",  "i16", "i32", "i64",  "u8",  "u16",  "u32",
                                                    "u64",  "f32", "f64", "f16", "bf16", "c64", "c128", NULL};

Scalar scalar_unsigned(Scalar type) {
    return (Scalar)(U8 + log2_up(scalar_bytes(type)));
}

Scalar scalar_widen(Scalar type) {
    return scalar_is_half(type) ? F32 : scalar_bytes(type) < 4 ? I32 : type;
}

bool scalar_promote(Scalar a, Scalar b, Scalar *result) {
    bool any_signed = scalar_is_signed(a) || scalar_is_signed(b);
    if (a == F64 || b == F64)
        *result = F64;
    else if (scalar_is_float(a) || scalar_is_float(b))
        *result = F32;
    else if (a == U64 || b == U64)
        *result = U64;
    else if (a == U32 || b == U32)
        *result = any_signed ? I64 : U32;
    else
        *result = a == I64 || b == I64 ? I64 : I32;
    return *result != U64 || !any_signed;
}

// --- Half floats

static int fraction_bits(Scalar half) {
    return half == F16 ? 10 : 7;
}

static int exponent_bias(Scalar half) {
    return half == F16 ? 15 : 127;
}

static uint16_t half_bits(Scalar half, double value) {
    int fraction = fraction_bits(half);
    int bias = exponent_bias(half);
    int infinity = (2 * bias + 1) << fraction;
    if (isnan(value)) return INT16_MAX;
    int sign = signbit(value) ? 1 << 15 : 0;
    int exponent = (int)clamp(ilogb(fmin(fabs(value), 0x1p200)), 1 - bias, 200);
    // A carry out of the fraction goes into the exponent, where it belongs.
    int magnitude =
        ((exponent + bias - 1) << fraction) + (int)rint(ldexp(fmin(fabs(value), 0x1p200), fraction - exponent));
    return (uint16_t)(sign | MIN(magnitude, infinity));
}

static double half_value(Scalar half, uint16_t bits) {
    int fraction = fraction_bits(half);
    int bias = exponent_bias(half);
    int exponent = (bits & INT16_MAX) >> fraction;
    int digits = bits & ((1 << fraction) - 1);
    double magnitude = exponent > 2 * bias
                           ? (digits ? NAN : INFINITY)
                           : ldexp(digits | (exponent > 0) << fraction, MAX(exponent, 1) - bias - fraction);
    return bits >> 15 ? -magnitude : magnitude;
}

// --- Numbers

Number number_fit(Scalar type, Number value) {
    if (scalar_is_half(type)) return (Number){.f = half_value(type, half_bits(type, value.f))};
    if (type == F32) return (Number){.f = (float)value.f};
    if (type == BOOL) return (Number){.u = value.u & 1};
    int spare = 64 - scalar_bits(type);
    value.u <<= spare;
    return scalar_is_signed(type) ? (Number){.i = value.i >> spare} : (Number){.u = value.u >> spare};
}

// Digits that a double lacks are rounded to odd, so that rounding again to a half float gives what rounding once would.
static double double_before_half(Wide integer) {
    enum { LAST_DIGITS = (1 << (64 - DBL_MANT_DIG)) - 1 };
    Wide magnitude = integer < 0 ? -integer : integer;
    if (magnitude >> DBL_MANT_DIG && integer & LAST_DIGITS)
        integer = (integer & ~(Wide)LAST_DIGITS) | (LAST_DIGITS + 1);
    return (double)integer;
}

Number number_cast(Scalar to, Scalar from, Number value) {
    if (to == BOOL) return (Number){.u = scalar_is_float(from) ? value.f != 0 : value.u != 0};
    if (scalar_is_float(to) == scalar_is_float(from)) return number_fit(to, value);
    if (to == F32) return (Number){.f = from == U64 ? (float)value.u : (float)value.i};
    if (to == F64) return (Number){.f = from == U64 ? (double)value.u : (double)value.i};
    if (scalar_is_half(to)) return number_fit(to, (Number){.f = double_before_half(number_wide(from, value))});
    if (isnan(value.f)) return (Number){0};
    if (value.f <= (double)scalar_min(to)) return (Number){.u = (uint64_t)scalar_min(to)};
    if (value.f >= (double)scalar_max(to)) return (Number){.u = (uint64_t)scalar_max(to)};
    return (Number){.u = (uint64_t)(Wide)value.f};
}

bool number_convert(Scalar to, Scalar from, Number value, Number *result) {
    *result = number_cast(to, from, value);
    if (scalar_is_float(to)) return !isinf(result->f) || (scalar_is_float(from) && isinf(value.f));
    if (!scalar_is_float(from)) return number_wide(to, *result) == number_wide(from, value);
    return value.f == trunc(value.f) && fabs(value.f) < 0x1p65 && (Wide)value.f == number_wide(to, *result);
}

Number number_load(Scalar type, const void *memory) {
    Number value = {0};
    if (scalar_bits(type) == 64) {
        memcpy(&value, memory, sizeof value);
        return value;
    }
    if (type == F32) {
        float single;
        memcpy(&single, memory, sizeof single);
        return (Number){.f = single};
    }
    memcpy(&value, memory, (size_t)scalar_bytes(type));
    if (scalar_is_half(type)) return (Number){.f = half_value(type, (uint16_t)value.u)};
    return type == BOOL ? (Number){.u = value.u != 0} : number_fit(type, value);
}

void number_store(Scalar type, Number value, void *memory) {
    if (scalar_is_half(type)) value.u = half_bits(type, value.f);
    if (type == F32) {
        float single = (float)value.f;
        memcpy(memory, &single, sizeof single);
    } else if (scalar_bits(type) == 64) {
        memcpy(memory, &value, sizeof value); // a constant size saves a call
    } else {
        memcpy(memory, &value, (size_t)scalar_bytes(type));
    }
}

ShortText number_format_padded(Scalar type, Number value, int width) {
    ShortText padded = number_format(type, value);
    if (type == U64)
        snprintf(padded.text, sizeof padded.text, "%0*llu", width, (unsigned long long)value.u);
    else if (type != BOOL && scalar_is_integer(type))
        snprintf(padded.text, sizeof padded.text, "%0*lld", width, (long long)value.i);
    return padded;
}

ShortText number_format(Scalar type, Number value) {
    if (scalar_is_float(type)) return format_float(value.f);
    if (type == BOOL) return value.u ? (ShortText){"true"} : (ShortText){"false"};
    return type == U64 ? format_unsigned(value.u) : format_integer(value.i);
}

// Copies `text` without the underscores between its digits.
static bool strip_underscores(const char *text, char *plain, size_t capacity) {
    size_t length = 0;
    for (const char *c = text; *c; c++) {
        if (*c == '_' && c > text && isxdigit((unsigned char)c[-1]) && isxdigit((unsigned char)c[1])) continue;
        if (length + 1 == capacity) return false;
        plain[length++] = *c;
    }
    plain[length] = '\0';
    return true;
}

static bool parse_integer(const char *digits, bool negative, Scalar *type, Number *value) {
    int base = !strncasecmp(digits, "0x", 2)   ? 16
               : !strncasecmp(digits, "0b", 2) ? 2
               : !strncasecmp(digits, "0o", 2) ? 8
                                               : 10;
    if (base != 10) digits += 2;
    if (!isxdigit((unsigned char)*digits)) return false;
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, base);
    if (errno || *end || (negative && magnitude > (uint64_t)INT64_MAX + 1)) return false;
    *type = !negative && magnitude > INT64_MAX ? U64 : I64;
    value->u = negative ? -magnitude : magnitude;
    return true;
}

bool number_parse(const char *text, Scalar *type, Number *value) {
    if (!strcasecmp(text, "true") || !strcasecmp(text, "false")) {
        *type = BOOL;
        value->u = !strcasecmp(text, "true");
        return true;
    }
    char plain[400] = "";
    if (!strip_underscores(text, plain, sizeof plain)) return false;
    bool negative = plain[0] == '-';
    const char *digits = plain + (negative || plain[0] == '+');
    if (parse_integer(digits, negative, type, value)) return true;

    if (!strcasecmp(digits, ".inf") || !strcasecmp(digits, ".nan")) digits++; // as YAML spells them
    *type = F64;
    if (!isalnum((unsigned char)*digits) && *digits != '.') return false;
    if (strpbrk(digits, "xX(") || !parse_float(digits, &value->f)) return false;
    if (negative) value->f = -value->f;
    bool overflows = isinf(value->f) && !isalpha((unsigned char)*digits);
    return !overflows;
}
