// The scalar element types, their values, and how they promote.
#pragma once

#include "support/text.h"

// The same values as the public ikra_type. C64 and C128 are two floats side by side, and are only found in the memory
// that the caller sees: no Number holds one, and nothing is computed in them. See graph/pairs.c.
typedef enum { BOOL, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, F16, BF16, C64, C128, SCALAR_COUNT } Scalar;

enum { REAL_SCALAR_COUNT = C64 };

// A value of any real scalar type: integers extended to 64 bits by their sign, floats as the double that they equal.
typedef union {
    int64_t i;
    uint64_t u;
    double f;
} Number;

// Holds any integer value of any type, and sums of a few.
__extension__ typedef __int128 Wide;

extern const char *const SCALAR_NAMES[SCALAR_COUNT + 1];

static inline const char *scalar_name(Scalar type) {
    return SCALAR_NAMES[type];
}

// Whether it is made of floats, real or complex.
static inline bool scalar_is_float(Scalar type) {
    return type >= F32;
}

// These are only stored. Arithmetic on them is done in f32.
static inline bool scalar_is_half(Scalar type) {
    return type == F16 || type == BF16;
}

static inline bool scalar_is_complex(Scalar type) {
    return type >= C64;
}

// `part` is F32 or F64.
static inline Scalar scalar_complex(Scalar part) {
    return part == F32 ? C64 : C128;
}

// A real type is its own one part.
static inline Scalar scalar_part(Scalar type) {
    return type == C64 ? F32 : type == C128 ? F64 : type;
}

static inline int scalar_part_count(Scalar type) {
    return scalar_is_complex(type) ? 2 : 1;
}

static inline bool scalar_is_signed(Scalar type) {
    return type >= I8 && type <= I64;
}

static inline bool scalar_is_unsigned(Scalar type) {
    return type >= U8 && type <= U64;
}

static inline bool scalar_is_integer(Scalar type) {
    return scalar_is_signed(type) || scalar_is_unsigned(type);
}

static inline int scalar_bytes(Scalar type) {
    static const int bytes[SCALAR_COUNT] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 2, 2, 8, 16};
    return bytes[type];
}

// In memory.
static inline int scalar_bits(Scalar type) {
    return 8 * scalar_bytes(type);
}

// The extremes of bool or an integer type.
static inline Wide scalar_max(Scalar type) {
    return type == BOOL ? 1 : UINT64_MAX >> (64 - scalar_bits(type) + scalar_is_signed(type));
}

static inline Wide scalar_min(Scalar type) {
    return scalar_is_signed(type) ? -scalar_max(type) - 1 : 0;
}

// The unsigned type of the same size.
Scalar scalar_unsigned(Scalar type);
// The type in which arithmetic on `type` is done.
Scalar scalar_widen(Scalar type);
// The type of arithmetic between two types. False for u64 with a signed type.
bool scalar_promote(Scalar a, Scalar b, Scalar *result);

static inline Wide number_wide(Scalar type, Number value) {
    return type == U64 ? (Wide)value.u : (Wide)value.i;
}

// Wraps an integer, or rounds a float, into `type`.
Number number_fit(Scalar type, Number value);
// Converts as a cast does: floats truncate and saturate, integers wrap.
Number number_cast(Scalar to, Scalar from, Number value);
// Converts as data does: floats round. False if an integer type cannot hold the value, or a finite one becomes
// infinite.
bool number_convert(Scalar to, Scalar from, Number value, Number *result);
Number number_load(Scalar type, const void *memory);
void number_store(Scalar type, Number value, void *memory);
ShortText number_format(Scalar type, Number value);

enum { WIDEST_PADDING = 32 };

// An integer gets zeros in front, up to `width` characters.
ShortText number_format_padded(Scalar type, Number value, int width);
// Reads a bool, an integer (i64, or u64 from 2^63) or an f64, by its look. A finite number beyond f64 is refused.
bool number_parse(const char *text, Scalar *type, Number *value);
