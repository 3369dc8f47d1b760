#include "support/text.h"

#include "support/basics.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

void text_add(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t needed = text->length + (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    if (needed > text->capacity) {
        char *larger = arena_alloc(text->arena, 2 * needed, 1);
        text->bytes = memcpy(larger, text_string(text), text->length);
        text->capacity = 2 * needed;
    }
    va_start(arguments, format);
    vsnprintf(text->bytes + text->length, needed - text->length, format, arguments);
    va_end(arguments);
    text->length = needed - 1;
}

void text_add_quoted(Text *text, const char *string) {
    text_add(text, "\"");
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        if (*c == '"' || *c == '\\')
            text_add(text, "\\%c", *c);
        else if (*c == '\n')
            text_add(text, "\\n");
        else if (*c < ' ')
            text_add(text, "\\u%04x", *c);
        else
            text_add(text, "%c", *c);
    }
    text_add(text, "\"");
}

const char *text_string(const Text *text) {
    return text->bytes ? text->bytes : "";
}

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

enum { LONGEST_COMPARED = 48 };

// Edits that turn `a` into `b`, where a swap of neighbours is one edit and letter case is none.
static int edit_distance(const char *a, const char *b) {
    int rows = (int)strnlen(a, LONGEST_COMPARED), columns = (int)strnlen(b, LONGEST_COMPARED);
    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {0};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] = MIN(cost[i - 1][j - 1] + differ, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(Suggestion *suggestion, const char *name) {
    int distance = edit_distance(suggestion->unknown, name);
    size_t length = strlen(suggestion->unknown), shared = MIN(length, strlen(name));
    bool near = (size_t)distance <= length / 3 + 1 || (shared >= 3 && !strncmp(name, suggestion->unknown, shared));
    if (!near || (suggestion->nearest && distance >= suggestion->distance)) return;
    suggestion->nearest = name;
    suggestion->distance = distance;
}

Hint suggestion_hint(const Suggestion *suggestion) {
    Hint hint = {""};
    if (suggestion->nearest) snprintf(hint.text, sizeof hint.text, "; did you mean '%s'?", suggestion->nearest);
    return hint;
}

int name_find(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (same_text(names[i], name)) return i;
    return -1;
}

Hint name_hint(const char *const *names, const char *unknown) {
    Suggestion suggestion = {.unknown = unknown};
    for (; *names; names++) suggestion_offer(&suggestion, *names);
    return suggestion_hint(&suggestion);
}
