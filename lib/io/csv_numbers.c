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

// Reads a usual number, at several times the speed of strtod, and gives its end. NULL for anything else.
static inline const char *read_plain(const char *start, const char *end, char mark, Scalar *type, Number *value,
                                     bool *has_mark) {
    bool negative = *start == '-';
    uint64_t digits = 0, power = 0;
    const char *first = start + negative, *point = read_digits(first, end, &digits), *at = point;
    *has_mark = at < end && *at == mark;
    if (*has_mark) at = read_digits(at + 1, end, &digits);
    if (at - first == *has_mark) return NULL;
    while (at - first > MOST_DIGITS && (*first == '0' || *first == mark)) first++;
    if (at - first - (*has_mark && first < point) > MOST_DIGITS || at - point > LONGEST_NUMBER) return NULL;
    int exponent = *has_mark ? (int)(point + 1 - at) : 0;
    if (at < end && (*at == 'e' || *at == 'E')) {
        const char *sign = at + 1, *power_start = sign + (sign < end && (*sign == '-' || *sign == '+'));
        at = read_digits(power_start, end, &power);
        if (at == power_start || at - power_start > 3) return NULL;
        exponent += *sign == '-' ? -(int)power : (int)power;
    }
    *type = at == point ? I64 : F64;
    if (*type == I64) {
        value->u = negative ? -digits : digits;
        return digits <= INT64_MAX ? at : NULL;
    }
    if (!scale_exactly(digits, exponent, &value->f)) return NULL;
    value->u |= (uint64_t)negative << 63; // a branch on the sign would be a guess
    return at;
}

static bool has_decimal_commas(const Csv *csv) {
    return csv->separator == ';' && csv->comma.row;
}

// A `sep=` line can name any separator.
static bool may_be_in_a_number(char c) {
    return is_digit(c) || c == '.' || c == '-' || c == '+' || c == 'e' || c == 'E';
}

const char *csv_plain_row(const Csv *csv, Scalar *types, Number *values) {
    const char *at = csv->at, *end = csv->end;
    bool commas = has_decimal_commas(csv), mark_is_noted = commas || csv->point.row, has_mark;
    if (csv->labels.count || may_be_in_a_number(csv->separator)) return NULL;
    for (int column = 0; column < csv->width; column++) {
        if (column && *at++ != csv->separator) return NULL;
        at = at < end ? read_plain(at, end, commas ? ',' : '.', &types[column], &values[column], &has_mark) : NULL;
        if (!at || at == end || (has_mark && !mark_is_noted)) return NULL;
    }
    at += *at == '\r' && at + 1 < end;
    return *at == '\n' ? at + 1 : NULL;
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
    bool has_mark, commas = has_decimal_commas(csv);
    Sighting *shown = commas ? &csv->comma : &csv->point;
    if (read_plain(cell.start, cell.end, commas ? ',' : '.', type, value, &has_mark) == cell.end) {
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
