// Building text, reading numbers from it, and suggesting names. Nothing here depends on the locale.
#pragma once

#include "support/arena.h"

#include <stdint.h>

typedef struct {
    Arena *arena;
    char *bytes;
    size_t length, capacity;
} Text;

PRINTF_LIKE(2, 3) void text_add(Text *text, const char *format, ...);
// Adds `string` as it is, several times as fast.
void text_put(Text *text, const char *string);
// Adds `string` in double quotes, escaped so that both JSON and dot read it as text.
void text_add_quoted(Text *text, const char *string);
const char *text_string(const Text *text);

// numerals.c
typedef struct {
    char text[40];
} ShortText;

// Adds a finite number with a fixed count of decimals.
void text_add_decimal(Text *text, double value, int decimals);
// Several times as fast as printf, which tells in the digest of a large program.
ShortText format_unsigned(uint64_t value);
ShortText format_integer(int64_t value);
// The fewest digits that read back as `value`.
ShortText format_float(double value);
ShortText format_single(float value);
// The nearest number with so many significant decimal digits.
double round_to_digits(double value, int digits);
ShortText format_bytes(double bytes);
// Reads the decimal number that the text starts with, and gives its end. NULL if there is none, or it is out of range.
const char *scan_float(const char *start, const char *end, double *value);
// True if all of `text` is one decimal number, inf or nan. One that is out of range gives an infinity or zero.
bool parse_float(const char *text, double *value);

// suggestions.c
// What other languages and libraries call something. A table of these ends with a zeroed one.
typedef struct {
    const char *words; // with a space between each two
    const char *advice;
} Habit;

// Finds the nearest of the names offered to one that is unknown.
typedef struct {
    const char *unknown, *nearest;
    const char *advice; // of a habit, which is better than a guess; or NULL
    int distance;
    bool starts_alike; // one of the two is the start of the other
} Suggestion;

typedef struct {
    char text[256];
} Hint;

bool words_contain(const char *words, const char *word);
// NULL if the word is none of the habits', which may be NULL too.
const char *habit_advice(const Habit *habits, const char *word);
// "; ADVICE", or nothing.
Hint habit_hint(const Habit *habits, const char *word);

void suggestion_offer(Suggestion *suggestion, const char *name);
// "; ADVICE" or "; did you mean 'NAME'?", or nothing when no name is near.
Hint suggestion_hint(const Suggestion *suggestion);
// The position of `name` in a list that ends with NULL, or -1.
int name_find(const char *const *names, const char *name);
Hint name_hint(const char *const *names, const char *unknown);
Hint name_or_habit_hint(const char *const *names, const Habit *habits, const char *unknown);
