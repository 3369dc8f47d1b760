// The ways in which a cell spells a number. Which decimal mark a file has is for marks.c to say.
#include "io/table/table.h"

#include <float.h>
#include <math.h>

enum { SAFE_DIGITS = 18, LONGEST_PLAIN = 40, LONGEST_NUMBER = 400, ROOM_FOR_EXPONENT = 4 };

static const char DIGITS[] = "0123456789";

// --- Usual numbers, as programs write them

static bool may_be_in_a_number(char c) {
    return is_digit(c) || c == '.' || c == '-' || c == '+' || c == 'e' || c == 'E';
}

static const char *scan_with_comma(const char *start, const char *comma, double *value) {
    char copy[LONGEST_PLAIN];
    const char *end = comma + 1;
    while (is_digit(*end) || (may_be_in_a_number(*end) && *end != '.')) end++;
    if (end - start > LONGEST_PLAIN) return NULL;
    memcpy(copy, start, (size_t)(end - start));
    copy[comma - start] = '.';
    const char *scanned = scan_float(copy, copy + (end - start), value);
    return scanned ? start + (scanned - copy) : NULL;
}

static const char *add_digits(const char *at, uint64_t *digits) {
    for (; is_digit(*at); at++) *digits = 10 * *digits + (uint64_t)(*at - '0');
    return at;
}

// Whether eight digits follow, by one test of them all.
static bool has_many_digits(const char *at, const char *end) {
    uint64_t bytes = 0;
    if (end - at >= (ptrdiff_t)sizeof bytes) memcpy(&bytes, at, sizeof bytes);
    uint64_t values = bytes ^ 0x3030303030303030; // a digit is now at most 9, and with 6 added still below 16
    return !((values | (values + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0);
}

// A short fraction is one exact number over another, which rounds rightly, and costs half of what the library's parser
// does. NULL for any other.
static inline const char *read_short_fraction(const char *mark, uint64_t digits, ptrdiff_t room, double *value) {
    static const double powers[DBL_DIG + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *end = add_digits(mark + 1, &digits);
    ptrdiff_t decimals = end - mark - 1;
    if (!decimals || decimals > room || *end == 'e' || *end == 'E') return NULL;
    *value = (double)(int64_t)digits / powers[decimals];
    return end;
}

// Gives the end of the number, or NULL. Something that is no digit stands at `end`.
static inline const char *read_plain(const char *start, const char *end, char decimal, Scalar *type, Number *number) {
    bool negative = *start == '-';
    uint64_t digits = 0;
    const char *first = start + negative;
    const char *at = add_digits(first, &digits);
    if (at == first) return NULL;
    bool has_mark = decimal && *at == decimal;
    if (!has_mark && *at != 'e' && *at != 'E') {
        *type = I64;
        number->u = negative ? -digits : digits;
        return at - first <= SAFE_DIGITS ? at : NULL;
    }
    *type = F64;
    const char *short_end = has_mark && !has_many_digits(at + 1, end)
                                ? read_short_fraction(at, digits, DBL_DIG - (at - first), &number->f)
                                : NULL;
    if (!short_end)
        return has_mark && decimal == ',' ? scan_with_comma(start, at, &number->f) : scan_float(start, end, &number->f);
    number->u |= (uint64_t)negative << 63; // a branch on the sign would be a guess
    return short_end;
}

// NULL if the cell takes more than that: quotes, a comment's sign, or the end of the row.
static const char *skip_plain_cell(const char *at, char separator) {
    const char stops[] = {separator, '"', '#', '\t', '\r', '\n', '\0'};
    const char *end = at + strcspn(at, stops);
    return end > at && *end == separator ? end + 1 : NULL;
}

const char *read_plain_row(const Rows *rows, int skipped, int count, char decimal, Scalar *types, Number *numbers) {
    const char *at = rows->next;
    if (may_be_in_a_number(rows->separator) || decimal == rows->separator) return NULL;
    for (int column = 0; at && column < skipped; column++) at = skip_plain_cell(at, rows->separator);
    for (int column = 0; at && column < count; column++) {
        if (column && *at++ != rows->separator) return NULL;
        at = read_plain(at, rows->end, decimal, &types[column], &numbers[column]);
    }
    if (at && *at == '\r') at++;
    return at && *at == '\n' ? at + 1 : NULL;
}

// --- Numbers as people and spreadsheets write them

// Copies a cell with ASCII's minus, and a space for each space or apostrophe that may stand between thousands.
static bool simplify(Cell cell, char *text) {
    static const struct {
        const char *from;
        char to;
    } replacements[] = {{"\u2212", '-'}, {"\u00a0", ' '}, {"\u2009", ' '},
                        {"\u202f", ' '}, {"\u2019", ' '}, {"'", ' '}};
    if (cell.end - cell.start >= LONGEST_NUMBER - ROOM_FOR_EXPONENT) return false;
    char *to = text;
    while (cell.start < cell.end) {
        char next = *cell.start;
        size_t length = 1;
        for (int i = 0; (next < 0 || next == '\'' || next > '~') && i < COUNT_OF(replacements); i++) {
            if (strncmp(cell.start, replacements[i].from, strlen(replacements[i].from)) != 0) continue;
            next = replacements[i].to;
            length = strlen(replacements[i].from);
        }
        if (!next) return false;
        if (to > text || next != ' ') *to++ = next;
        cell.start += length;
    }
    while (to > text && to[-1] == ' ') to--;
    *to = '\0';
    return true;
}

// Turns a percent sign into an exponent, so that the value is rounded once.
static bool take_percent(char *text) {
    char *sign = strchr(text, '%');
    if (!sign || sign == text || sign[1]) return false;
    if (sign[-1] == ' ') sign--;
    memcpy(sign, "e-2", ROOM_FOR_EXPONENT);
    return true;
}

static void take_fortran_exponent(char *text) {
    char *letter = strpbrk(text, "dD");
    if (letter && (letter[1] == '+' || letter[1] == '-')) *letter = 'e';
}

// The end of the groups of three digits that a mark parts from one to three before them; or NULL.
static const char *end_of_groups(const char *number, char mark) {
    const char *at = number + (*number == '-' || *number == '+');
    size_t leading = strspn(at, DIGITS);
    if (!leading || leading > 3 || *at == '0' || at[leading] != mark) return NULL;
    for (at += leading; *at == mark; at += 4)
        if (strspn(at + 1, DIGITS) != 3) return NULL;
    return at;
}

// Removes a mark that stands between thousands. False if it stands anywhere else.
static bool ungroup(char *text, char mark) {
    const char *end = end_of_groups(text, mark);
    if (!end || strchr(end, mark)) return false;
    char *to = text;
    for (const char *at = text; *at; at++)
        if (*at != mark) *to++ = *at;
    *to = '\0';
    return true;
}

// Whether a mark is repeated, or stands before the other.
static bool must_group(const char *text, char mark, char other) {
    const char *first = strchr(text, mark);
    return first && (strchr(first + 1, mark) || strchr(first, other));
}

// Leaves a point as the only mark, and notes what the marks were.
static bool take_marks(char *text, CellValue *value) {
    bool has_spaces = strchr(text, ' ') != NULL;
    if (has_spaces && !ungroup(text, ' ')) return false;
    bool points_group = must_group(text, '.', ',');
    value->is_grouped = points_group || must_group(text, ',', '.');
    if (value->is_grouped && !ungroup(text, points_group ? '.' : ',')) return false;
    if (value->is_grouped) value->decimal = points_group ? ',' : '.';

    char *mark = strpbrk(text, ".,");
    if (!mark) return true;
    if (*mark == ',' && !is_digit(mark[1])) return false;
    value->decimal = *mark;
    value->is_unclear = end_of_groups(text, *mark) == mark + 4 && !mark[4];
    *mark = '.';
    return true;
}

static bool read_spelt(Cell cell, CellValue *value) {
    char text[LONGEST_NUMBER];
    if (!simplify(cell, text)) return false;
    value->is_percent = take_percent(text);
    take_fortran_exponent(text);
    if (!take_marks(text, value)) return false;
    if (number_parse(text, &value->type, &value->number)) return true;
    value->type = F64;
    value->overflows = parse_float(text + (*text == '+'), &value->number.f) && isinf(value->number.f);
    return value->overflows;
}

static bool read_usual(Cell cell, CellValue *value) {
    if (read_plain(cell.start, cell.end, '.', &value->type, &value->number) != cell.end) return false;
    const char *point = value->type == F64 ? memchr(cell.start, '.', (size_t)(cell.end - cell.start)) : NULL;
    value->decimal = point ? '.' : 0;
    value->is_unclear = point && cell.end - point == 4 && end_of_groups(cell.start, '.') == cell.end;
    return true;
}

static bool is_missing(Cell cell) {
    static const char *const words[] = {"NA", "N/A", "#N/A", "#NA", "<NA>", "null", "none", "nil"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (cell_spells(cell, words[i])) return true;
    return false;
}

CellValue cell_value(Cell cell, const Vocabulary *labels) {
    if (cell_is_empty(cell)) return (CellValue){.kind = CELL_EMPTY};
    int label = vocabulary_find(labels, cell, NULL);
    if (label != NO_NAME) return (CellValue){.number.i = label, .kind = CELL_NUMBER, .type = I64, .is_label = true};
    CellValue value = {.kind = CELL_NUMBER};
    if (read_usual(cell, &value) || read_spelt(cell, &value)) return value;
    return (CellValue){.kind = is_missing(cell) ? CELL_MISSING : CELL_TEXT};
}

CellValue cell_value_grouped(Cell cell) {
    CellValue value = cell_value(cell, &(Vocabulary){0});
    return (CellValue){.number.i = llround(1000 * value.number.f),
                       .kind = CELL_NUMBER,
                       .type = I64,
                       .decimal = value.decimal == '.' ? ',' : '.',
                       .is_grouped = true};
}
