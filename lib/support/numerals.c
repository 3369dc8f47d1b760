// Numbers to text and back, whatever locale the host program has set.
#include "support/text.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static locale_t plain_locale;

static void make_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

// Switches this thread to the C locale, and returns the one to go back to.
static locale_t use_plain_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    return uselocale(plain_locale);
}

static ShortText format_plainly(const char *format, int precision, double value) {
    ShortText result;
    locale_t previous = use_plain_locale();
    snprintf(result.text, sizeof result.text, format, precision, value);
    uselocale(previous);
    return result;
}

void text_add_decimal(Text *text, double value, int decimals) {
    text_add(text, "%s", format_plainly("%.*f", decimals, isfinite(value) ? value : 0).text);
}

bool parse_float(const char *text, double *value) {
    char *end;
    locale_t previous = use_plain_locale();
    *value = strtod(text, &end);
    uselocale(previous);
    return end != text && !*end;
}

ShortText format_float(double value) {
    for (int digits = 15;; digits++) {
        ShortText result = format_plainly("%.*g", digits, value);
        double back;
        if (digits == 17 || (parse_float(result.text, &back) && back == value)) return result;
    }
}

ShortText format_single(float value) {
    for (int digits = 6;; digits++) {
        ShortText result = format_plainly("%.*g", digits, value);
        double back;
        if (digits == 9 || (parse_float(result.text, &back) && (float)back == value)) return result;
    }
}

ShortText format_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++) bytes /= 1024;
    ShortText result;
    snprintf(result.text, sizeof result.text, "%.30s %s", format_plainly("%.*f", unit ? 1 : 0, bytes).text,
             units[unit]);
    return result;
}
