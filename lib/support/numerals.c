// Floats to text and back, whatever locale the host program has set.
//
// The digits come from <charconv> in the C++ library, which LLVM brings along anyway. It prints by Ryu and parses by
// fast_float, and the C library has nothing like either. The Itanium ABI fixes the names under which C can call them.
#include "support/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { SCIENTIFIC = 1, FIXED = 2, GENERAL = 3 } Notation;

typedef struct {
    char *end;
    int error;
} Outcome;

Outcome double_to_chars(char *start, char *end, double value,
                        Notation notation) __asm__("_ZSt8to_charsPcS_dSt12chars_format");
Outcome float_to_chars(char *start, char *end, float value,
                       Notation notation) __asm__("_ZSt8to_charsPcS_fSt12chars_format");
Outcome rounded_to_chars(char *start, char *end, double value, Notation notation,
                         int precision) __asm__("_ZSt8to_charsPcS_dSt12chars_formati");
Outcome double_from_chars(const char *start, const char *end, double *value,
                          Notation notation) __asm__("_ZSt10from_charsPKcS0_RdSt12chars_format");

// --- Parsing

// Whether a number that is out of range is too large, and not too small.
static bool is_huge(const char *number) {
    const char *exponent = number + strcspn(number, "eE");
    const char *point = number + strcspn(number, ".eE");
    const char *first_digit = number + strspn(number, "-0.");
    long power = *exponent ? strtol(exponent + 1, NULL, 10) : 0;
    return power > first_digit - point;
}

const char *scan_float(const char *start, const char *end, double *value) {
    Outcome outcome = double_from_chars(start, end, value, GENERAL);
    return outcome.error ? NULL : outcome.end;
}

bool parse_float(const char *text, double *value) {
    Outcome outcome = double_from_chars(text, text + strlen(text), value, GENERAL);
    if (outcome.end == text || *outcome.end) return false;
    if (outcome.error) *value = copysign(is_huge(text) ? INFINITY : 0, *text == '-' ? -1 : 1);
    return true;
}

// --- Printing

static ShortText rounded(double value, Notation notation, int precision) {
    ShortText result = {""};
    char *end = result.text + sizeof result.text - 1;
    if (rounded_to_chars(result.text, end, value, notation, precision).error)
        rounded_to_chars(result.text, end, value, SCIENTIFIC, precision);
    return result;
}

static ShortText shortest(double value, bool is_single, Notation notation) {
    ShortText result = {""};
    char *end = result.text + sizeof result.text - 1;
    if (is_single)
        float_to_chars(result.text, end, (float)value, notation);
    else
        double_to_chars(result.text, end, value, notation);
    return result;
}

// As with %g, a number has an exponent if it is tiny, or would need zeros after more digits than its type keeps.
static ShortText format_shortest(double value, bool is_single) {
    ShortText scientific = shortest(value, is_single, SCIENTIFIC);
    const char *exponent = strchr(scientific.text, 'e');
    if (!exponent) return scientific;
    const char *point = strchr(scientific.text, '.');
    long digits = point ? exponent - point : 1;
    long power = strtol(exponent + 1, NULL, 10);
    bool is_plain = power >= -4 && power < MAX(digits, is_single ? FLT_DIG : DBL_DIG);
    return is_plain ? shortest(value, is_single, FIXED) : scientific;
}

ShortText format_float(double value) {
    return format_shortest(value, false);
}

// Most readers, ours too, round to f64 first. For a very few numbers the shortest digits do not survive that.
ShortText format_single(float value) {
    ShortText result = format_shortest(value, true);
    double back;
    bool survives = !isfinite(value) || (parse_float(result.text, &back) && (float)back == value);
    return survives ? result : rounded(value, GENERAL, FLT_DECIMAL_DIG);
}

double round_to_digits(double value, int digits) {
    parse_float(rounded(value, GENERAL, digits).text, &value);
    return value;
}

void text_add_decimal(Text *text, double value, int decimals) {
    text_put(text, rounded(isfinite(value) ? value : 0, FIXED, decimals).text);
}

static ShortText format_digits(bool is_negative, uint64_t size) {
    ShortText result = {"-"};
    int end = is_negative + 1;
    for (uint64_t rest = size; rest >= 10; rest /= 10) end++;
    for (; end > is_negative; size /= 10) result.text[--end] = (char)('0' + size % 10);
    return result;
}

ShortText format_unsigned(uint64_t value) {
    return format_digits(false, value);
}

ShortText format_integer(int64_t value) {
    return format_digits(value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

ShortText format_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++) bytes /= 1024;
    ShortText result;
    snprintf(result.text, sizeof result.text, "%.30s %s", rounded(bytes, FIXED, unit ? 1 : 0).text, units[unit]);
    return result;
}
