#include "types/complex_text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_TEXT = 800 };

static bool parse_part(const char *text, double *part) {
    Scalar type;
    Number value;
    if (!number_parse(text, &type, &value) || type == BOOL) return false;
    *part = number_cast(F64, type, value).f;
    if (text[0] == '-' && *part == 0) *part = -0.0;
    return true;
}

// False if it is too long, or if a space stands inside a number.
static bool drop_spaces(const char *text, char *bare) {
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        if (isspace((unsigned char)*at)) continue;
        bool parts_digits =
            length && isspace((unsigned char)at[-1]) && !strchr("[(,+-", bare[length - 1]) && !strchr("]),+-", *at);
        if (parts_digits || length + 1 == LONGEST_TEXT) return false;
        bare[length++] = *at;
    }
    bare[length] = '\0';
    return length > 0;
}

static char *inside_brackets(char *text) {
    char *last = text + strlen(text) - 1;
    bool is_enclosed = (*text == '[' && *last == ']') || (*text == '(' && *last == ')');
    if (is_enclosed) *last = '\0';
    return text + is_enclosed;
}

// The imaginary part starts at the last sign that is not an exponent's.
static bool parse_sum(char *text, double parts[2]) {
    size_t length = strlen(text);
    if (length < 2 || !strchr("ij", text[length - 1])) return false;
    text[length - 1] = '\0';
    char *sign = text + length - 2;
    while (sign > text && (!strchr("+-", *sign) || tolower((unsigned char)sign[-1]) == 'e')) sign--;
    if (!parse_part(sign, &parts[1])) return false;
    parts[0] = 0;
    *sign = '\0';
    return sign == text || parse_part(text, &parts[0]);
}

bool complex_parse(const char *text, double parts[2]) {
    char bare[LONGEST_TEXT];
    if (!drop_spaces(text, bare)) return false;
    bool is_list = bare[0] == '[';
    char *inside = inside_brackets(bare);
    if (!is_list) return parse_sum(inside, parts);
    char *comma = strchr(inside, ',');
    if (!comma) return false;
    *comma = '\0';
    return parse_part(inside, &parts[0]) && parse_part(comma + 1, &parts[1]);
}

// --- Names of parts

const char *const HDF5_PART_NAMES[2] = {"r", "i"};

// Whether one of the runs of letters in a name is among the words.
static bool has_word(const char *name, const char *const *words) {
    while (*name) {
        size_t length = 0;
        while (isalpha((unsigned char)name[length])) length++;
        for (const char *const *word = words; *word; word++)
            if (strlen(*word) == length && !strncasecmp(name, *word, length)) return true;
        name += length ? length : 1;
    }
    return false;
}

int part_named(const char *name) {
    bool is_real = has_word(name, (const char *const[]){"re", "real", NULL});
    bool is_imaginary = has_word(name, (const char *const[]){"im", "imag", "imaginary", NULL});
    return is_real == is_imaginary ? -1 : is_imaginary;
}

bool names_imaginary_first(const char *first, const char *second) {
    bool are_letters = !strcasecmp(first, HDF5_PART_NAMES[1]) && !strcasecmp(second, HDF5_PART_NAMES[0]);
    return are_letters || (part_named(first) == 1 && part_named(second) == 0);
}
