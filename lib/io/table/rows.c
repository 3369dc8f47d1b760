// Splits text into rows of cells.
#include "io/table/table.h"

#include <inttypes.h>

enum { LONGEST_EXCERPT = 60 };

typedef struct IndexedRow {
    struct IndexedRow *next;
    const char *start;
    int count, filled;
    uint32_t offsets[]; // of each filled cell, from the start
} IndexedRow;

static bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

static bool ends_cell(char c, char separator) {
    return c == separator || ends_line(c) || (separator == BLANKS && c == '\t');
}

static const char *skip_padding(const Rows *rows, const char *at) {
    while (is_blank(*at) && (*at != rows->separator || *at == BLANKS)) at++;
    return at;
}

static Cell trimmed(Cell cell) {
    while (cell.start < cell.end && is_blank(*cell.start)) cell.start++;
    while (cell.start < cell.end && is_blank(cell.end[-1])) cell.end--;
    return cell;
}

// Gives the end of the cell; or NULL if the quote does not enclose a whole cell, and so is only text.
static const char *read_quoted(const Rows *rows, const char *open, Cell *cell) {
    const char *close = open + 1;
    while ((close = memchr(close, '"', (size_t)(rows->end - close))) && close[1] == '"') close += 2;
    if (!close) return NULL;
    const char *after = rows->separator == BLANKS ? close + 1 : skip_padding(rows, close + 1);
    if (after < rows->end && !ends_cell(*after, rows->separator)) return NULL;
    *cell = trimmed((Cell){open + 1, close, true});
    return after;
}

// Gives the separator or the line's end after the cell.
static inline const char *read_cell(const Rows *rows, const char *at, Cell *cell) {
    const char *start = skip_padding(rows, at);
    const char *end = *start == '"' ? read_quoted(rows, start, cell) : NULL;
    if (end) return end;
    for (end = start; end < rows->end && !ends_cell(*end, rows->separator);) end++;
    *cell = trimmed((Cell){start, end, false});
    return end;
}

static const char *skip_line_end(const Rows *rows, const char *at) {
    if (at == rows->end) return at;
    if (at[0] == '\r' && at[1] == '\r' && at[2] == '\n') return at + 3; // translated twice
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

// `offsets` may be NULL.
static void split_row(Rows *rows, IntVec *offsets) {
    const char *at = rows->start = rows->next;
    rows->number++;
    rows->cells.count = rows->filled = 0;
    for (;; at++) {
        if (rows->cells.count == MAX_COLUMNS || at - rows->start > INT32_MAX)
            fail(rows->arena, STATUS_INVALID, "row %" PRId64 " is over the limit of %d columns or 2 GiB", rows->number,
                 MAX_COLUMNS);
        if (offsets) PUSH(rows->arena, *offsets, (int)(at - rows->start));
        Cell cell;
        at = read_cell(rows, at, &cell);
        if (rows->cells.count < rows->cells.capacity) // which saves a call
            rows->cells.items[rows->cells.count++] = cell;
        else
            PUSH(rows->arena, rows->cells, cell);
        if (!cell_is_empty(cell) || cell.quoted) rows->filled = rows->cells.count;
        if (at == rows->end || ends_line(*at)) break;
    }
    rows->count = rows->separator == BLANKS ? MAX(rows->filled, 1) : rows->cells.count;
    rows->next = skip_line_end(rows, at);
}

static bool next_indexed(Rows *rows) {
    const IndexedRow *row = rows->indexed->next;
    if (!row) return false;
    rows->indexed = row;
    rows->start = row->start;
    rows->count = row->count;
    rows->filled = row->filled;
    rows->number++;
    return true;
}

bool rows_next(Rows *rows) {
    if (rows->indexed) return next_indexed(rows);
    if (rows->next == rows->end) return false;
    split_row(rows, NULL);
    return true;
}

Cell rows_cell(const Rows *rows, int column) {
    if (column >= rows->filled) return cell_of("");
    if (!rows->indexed) return rows->cells.items[column];
    Cell cell;
    read_cell(rows, rows->start + rows->indexed->offsets[column], &cell);
    return cell;
}

Rows rows_indexed(Rows rows) {
    IndexedRow *head = NEW(rows.arena, IndexedRow);
    IndexedRow *last = head;
    IntVec offsets = {0};
    for (Rows ahead = rows; ahead.next != ahead.end; offsets.count = 0) {
        split_row(&ahead, &offsets);
        size_t bytes = (size_t)ahead.filled * sizeof *last->offsets;
        last = last->next = arena_alloc(rows.arena, 1, sizeof *last + bytes);
        *last = (IndexedRow){.start = ahead.start, .count = ahead.count, .filled = ahead.filled};
        memcpy(last->offsets, offsets.items, bytes);
    }
    rows.indexed = head;
    return rows;
}

const char *cell_text(Arena *arena, Cell cell) {
    char *text = arena_alloc(arena, (size_t)(cell.end - cell.start) + 1, 1);
    char *to = text;
    for (const char *at = cell.start; at < cell.end; at += 1 + (cell.quoted && *at == '"')) *to++ = *at;
    return text;
}

const char *cell_excerpt(Arena *arena, Cell cell) {
    size_t length = (size_t)MIN(cell.end - cell.start, LONGEST_EXCERPT);
    while (length && ((unsigned char)cell.start[length] & 0xc0) == 0x80) length--; // to a whole character
    char *text = arena_substring(arena, cell.start, length);
    bool is_readable = is_text(text, text + length);
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || (byte > '~' && !is_readable)) text[i] = byte == '\t' ? ' ' : '?';
    }
    return text;
}
