#include "io/csv.h"

#include <float.h>

enum { MOST_DIGITS = 19, LONGEST_NUMBER = 400 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static void note(const Csv *csv, int column, Sighting *sighting) {
    if (!sighting->row) *sighting = (Sighting){csv->row, column, csv->cells.items[column]};
}

// One operation on exact operands rounds rightly. In long double it does too, unless it lands next to a tie.
static bool scale_exactly(uint64_t digits, int exponent, double *value) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    int magnitude = exponent < 0 ? -exponent : exponent;
    if (magnitude >= COUNT_OF(powers)) return false;
    double power = powers[magnitude];
    if (digits >> DBL_MANT_DIG == 0) {
        *value = exponent < 0 ? (double)digits / power : (double)digits * power;
        return true;
    }
    long double wide = exponent < 0 ? (long double)digits / power : (long double)digits * power;
    *value = (double)(wide * (1 - 0x1p-62L));
    return LDBL_MANT_DIG >= 64 && *value == (double)(wide * (1 + 0x1p-62L));
}

static const char *read_digits(const char *at, const char *end, uint64_t *digits) {
    for (; at < end && is_digit(*at); at++) *digits = 10 * *digits + (uint64_t)(*at - '0');
    return at;
}

// The usual numbers, at several times the speed of strtod. False for any other cell.
static bool read_plain(Cell cell, char mark, Scalar *type, Number *value, bool *has_mark) {
    bool negative = *cell.start == '-';
    uint64_t digits = 0, power = 0;
    const char *first = cell.start + negative, *point = read_digits(first, cell.end, &digits), *at = point;
    *has_mark = at < cell.end && *at == mark;
    if (*has_mark) at = read_digits(at + 1, cell.end, &digits);
    if (at - first == *has_mark) return false;
    while (first < at && (*first == '0' || *first == mark)) first++;
    if (at - first - (*has_mark && first < point) > MOST_DIGITS || at - point > LONGEST_NUMBER) return false;
    int exponent = *has_mark ? (int)(point + 1 - at) : 0;
    *type = point == cell.end ? I64 : F64;
    if (*type == I64) {
        value->u = negative ? -digits : digits;
        return digits <= INT64_MAX;
    }
    if (at < cell.end) {
        const char *start = at + 1 + (at + 1 < cell.end && (at[1] == '-' || at[1] == '+'));
        if ((*at != 'e' && *at != 'E') || start == cell.end || cell.end - start > 3 ||
            read_digits(start, cell.end, &power) != cell.end)
            return false;
        exponent += at[1] == '-' ? -(int)power : (int)power;
    }
    if (!scale_exactly(digits, exponent, &value->f)) return false;
    if (negative) value->f = -value->f;
    return true;
}

// Copies a cell with ASCII's minus, and a space for each space or apostrophe that may stand between thousands.
static bool simplify(Cell cell, char *text) {
    static const char *const replaced[] = {"\xe2\x88\x92", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99", "\xa0", "'"};
    if (cell.end - cell.start >= LONGEST_NUMBER || memchr(cell.start, 0, (size_t)(cell.end - cell.start))) return false;
    char *to = text;
    while (cell.start < cell.end) {
        int i = 0;
        while (i < COUNT_OF(replaced) && strncmp(cell.start, replaced[i], strlen(replaced[i])) != 0) i++;
        *to = (char)(i == COUNT_OF(replaced) ? *cell.start : i ? ' ' : '-');
        cell.start += i == COUNT_OF(replaced) ? 1 : strlen(replaced[i]);
        to += to > text || *to != ' ';
    }
    while (to > text && to[-1] == ' ') to--;
    *to = '\0';
    return true;
}

// Removes a mark that stands between thousands. False if it stands anywhere else.
static bool ungroup(char *text, char mark) {
    char *at = text + (*text == '-' || *text == '+');
    size_t leading = strspn(at, "0123456789");
    if (!leading || leading > 3 || *at == '0') return false;
    for (at += leading; *at == mark && strspn(at + 1, "0123456789") == 3; at += 3) memmove(at, at + 1, strlen(at));
    return !strchr(text, mark);
}

// Leaves a point as the only mark, and tells what the cell shows of the file's decimal mark.
static bool settle_marks(Csv *csv, char *text, Sighting **shown) {
    if (strchr(text, ' ') && !ungroup(text, ' ')) return false;
    char *point = strchr(text, '.'), *comma = strchr(text, ','), copy[LONGEST_NUMBER];
    bool points_group = point && (point != strrchr(text, '.') || (comma && point < comma));
    bool commas_group = comma && (comma != strrchr(text, ',') || (point && comma < point));
    *shown = points_group || (comma && !commas_group) ? &csv->comma : point || comma ? &csv->point : NULL;
    if (points_group || commas_group) {
        if (!ungroup(text, points_group ? '.' : ',')) return false;
    } else if (comma && csv->separator != ';' && ungroup(memcpy(copy, text, strlen(text) + 1), ',')) {
        *shown = &csv->unclear;
    }
    comma = strchr(text, ',');
    if (comma) *comma = '.';
    return true;
}

static bool is_missing(Cell cell) {
    static const char *const words[] = {"NA", "N/A", "#N/A", "<NA>", "null", "none", "nil"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (cell_spells(cell, words[i])) return true;
    return false;
}

// The exact spelling comes first, since two labels may differ only in case.
static int find_label(NameVec labels, Cell cell) {
    size_t length = (size_t)(cell.end - cell.start);
    for (int i = 0; i < labels.count; i++)
        if (strlen(labels.items[i]) == length && !memcmp(labels.items[i], cell.start, length)) return i;
    for (int i = 0; i < labels.count; i++)
        if (cell_spells(cell, labels.items[i])) return i;
    return -1;
}

CellKind csv_number(Csv *csv, int column, Scalar *type, Number *value) {
    Cell cell = csv->cells.items[column];
    if (cell.start == cell.end) return CELL_EMPTY;
    *type = I64;
    value->i = find_label(csv->labels, cell);
    if (value->i >= 0) return CELL_NUMBER;
    bool has_mark, commas = csv->separator == ';' && csv->comma.row;
    Sighting *shown = commas ? &csv->comma : &csv->point;
    if (read_plain(cell, commas ? ',' : '.', type, value, &has_mark)) {
        if (has_mark) note(csv, column, shown);
        return CELL_NUMBER;
    }
    char text[LONGEST_NUMBER];
    if (!simplify(cell, text) || !settle_marks(csv, text, &shown) || !number_parse(text, type, value))
        return is_missing(cell) ? CELL_MISSING : CELL_TEXT;
    if (shown) note(csv, column, shown);
    return CELL_NUMBER;
}

static int shown_length(Cell cell) {
    return (int)MIN(cell.end - cell.start, 40);
}

void csv_check_marks(Csv *csv) {
    const Sighting *point = &csv->point, *comma = &csv->comma, *unclear = &csv->unclear;
    if (point->row && comma->row) {
        csv->row = point->row;
        csv_refuse(csv, point->column,
                   "'%.*s' has a decimal point, but '%.*s' in row %lld has a decimal comma; use one, and no mark "
                   "between thousands",
                   shown_length(point->cell), point->cell.start, shown_length(comma->cell), comma->cell.start,
                   (long long)comma->row);
    }
    if (!unclear->row || comma->row) return;
    csv->row = unclear->row;
    csv_refuse(csv, unclear->column,
               "the comma of '%.*s' may be a decimal comma or stand between thousands; save the file with decimal "
               "points and plain digits",
               shown_length(unclear->cell), unclear->cell.start);
}
