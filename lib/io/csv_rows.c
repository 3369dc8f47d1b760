#include "io/csv.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

static void decode_utf16(Csv *csv, const char *encoding) {
    size_t left = (size_t)(csv->end - csv->at), room = 2 * left;
    char *from = (char *)csv->at, *text = arena_alloc(csv->arena, room + 1, 1), *to = text;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        fail(csv->arena, STATUS_INVALID, "it is in UTF-16, which this system cannot convert: %s", strerror(errno));
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    if (left) fail(csv->arena, STATUS_INVALID, "it starts as UTF-16, but byte %td is not", from - csv->at);
    csv->at = text;
    csv->end = to;
}

void csv_open(Csv *csv, const char *text, size_t length) {
    csv->at = text;
    csv->end = text + length;
    if (length >= 2 && (!memcmp(text, "\xff\xfe", 2) || (text[0] && !text[1]))) decode_utf16(csv, "UTF-16LE");
    if (length >= 2 && (!memcmp(text, "\xfe\xff", 2) || (!text[0] && text[1]))) decode_utf16(csv, "UTF-16BE");
    while (!strncmp(csv->at, "\xef\xbb\xbf", 3)) csv->at += 3;
    if (csv->at < csv->end && csv->end[-1] == '\x1a') csv->end--; // as DOS ended a file
}

void csv_refuse(const Csv *csv, int column, const char *format, ...) {
    Error *error = csv->arena->error;
    va_list arguments;
    va_start(arguments, format);
    error_vat(error, STATUS_INVALID, (Place){0}, format, arguments);
    va_end(arguments);
    bool named = column < csv->header.count && *csv->header.items[column];
    error_wrap(error, (Place){0}, "row %" PRId64 ", column %d%s%.60s%s", csv->row, column + 1, named ? " (" : "",
               named ? csv->header.items[column] : "", named ? ")" : "");
    arena_unwind(csv->arena);
}

static bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

static bool ends_cell(char c, char separator) {
    return c == separator || ends_line(c) || (separator == ' ' && c == '\t');
}

static const char *skip_padding(const Csv *csv, const char *at) {
    while (at < csv->end && is_blank(*at) && (*at != csv->separator || *at == ' ')) at++;
    return at;
}

static Cell trimmed(Cell cell) {
    while (cell.start < cell.end && is_blank(*cell.start)) cell.start++;
    while (cell.start < cell.end && is_blank(cell.end[-1])) cell.end--;
    return cell;
}

// False if the quote does not enclose a whole cell, and so is only text.
static bool read_quoted(const Csv *csv, const char **at, Cell *cell) {
    const char *close = *at + 1;
    while ((close = memchr(close, '"', (size_t)(csv->end - close))) && close + 1 < csv->end && close[1] == '"')
        close += 2;
    if (!close) return false;
    const char *after = csv->separator == ' ' ? close + 1 : skip_padding(csv, close + 1);
    if (after < csv->end && !ends_cell(*after, csv->separator)) return false;
    *cell = (Cell){*at + 1, close, true};
    *at = after;
    return true;
}

bool csv_next_row(Csv *csv) {
    const char *at = csv->at, *end = csv->end;
    const char separator = csv->separator;
    if (at == end) return false;
    csv->row++;
    for (csv->cells.count = 0;; at++) {
        Cell cell = {.start = at = skip_padding(csv, at)};
        if (at == end || *at != '"' || !read_quoted(csv, &at, &cell)) {
            while (at < end && !ends_cell(*at, separator)) at++;
            cell.end = at;
        }
        if (csv->cells.count < csv->cells.capacity) {
            csv->cells.items[csv->cells.count++] = trimmed(cell);
        } else {
            if (csv->cells.count >= MAX_COLUMNS)
                csv_refuse(csv, MAX_COLUMNS, "a row is over the limit of %d columns", MAX_COLUMNS);
            PUSH(csv->arena, csv->cells, trimmed(cell));
        }
        if (at == end || ends_line(*at)) break;
    }
    while (at < end && *at == '\r' && at + 2 < end && at[1] == '\r' && at[2] == '\n') at++; // translated twice
    csv->at = at == end ? at : at + 1 + (at[0] == '\r' && at + 1 < end && at[1] == '\n');
    return true;
}

int csv_filled_width(const Csv *csv) {
    int width = csv->cells.count;
    while (width && csv->cells.items[width - 1].start == csv->cells.items[width - 1].end) width--;
    return width;
}

static int folded(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == ' ' || c == '-' ? '_' : c;
}

bool cell_spells(Cell cell, const char *word) {
    for (; cell.start < cell.end && *word; cell.start++, word++)
        if (folded(*cell.start) != folded(*word)) return false;
    return cell.start == cell.end && !*word;
}
