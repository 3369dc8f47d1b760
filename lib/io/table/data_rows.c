// Which rows under the header are data: not comments, and not the empty rows that only space a table out.
#include "io/table/table.h"

#include <inttypes.h>

typedef enum { NO_ERROR, MAYBE_ERROR, SURELY_ERROR } ErrorLook;

// A spreadsheet's errors are capitals, such as #N/A or #DIV/0!. German has #NV, but #TODO is a comment.
static ErrorLook error_look(Cell cell) {
    if (cell.end - cell.start < 3 || !is_letter(cell.start[1])) return NO_ERROR;
    const char *end = cell.start + 1 + strspn(cell.start + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    if (end + 1 == cell.end && (*end == '!' || *end == '?')) return SURELY_ERROR;
    if (cell_value(cell, &(Vocabulary){0}).kind == CELL_MISSING) return SURELY_ERROR;
    return end == cell.end ? MAYBE_ERROR : NO_ERROR;
}

// As `#7` and `#ff0000` can be the name of a row, and `# note` cannot.
static bool may_be_a_name(Cell cell) {
    const char *at = cell.start + 1;
    while (at < cell.end && is_blank(*at)) at++;
    return at < cell.end && (at == cell.start + 1 || is_digit(*at));
}

// Whether the cells after the first are values, where the profile has numbers.
static bool has_values(const Rows *rows, const Profile *profile) {
    bool has_any = false;
    for (int column = 1; column < rows->filled; column++) {
        CellKind kind = cell_value(rows_cell(rows, column), profile->labels).kind;
        bool needs_value = column < profile->width && profile->columns[column] == HOLDS_NUMBERS;
        if (kind == CELL_TEXT && needs_value) return false;
        has_any |= kind == CELL_NUMBER || kind == CELL_MISSING;
    }
    return has_any;
}

bool row_is_comment(const Rows *rows, const Profile *profile) {
    if (*rows->start == '`') return !strncmp(rows->start, "```", 3);
    if (*rows->start != '#' && !is_blank(*rows->start)) return false;
    Cell first = rows_cell(rows, 0);
    if (first.quoted || cell_is_empty(first) || *first.start != '#') return false;
    ErrorLook look = error_look(first);
    if (!profile) return look != SURELY_ERROR;
    if (rows->count < profile->width) return true;
    if (look == SURELY_ERROR || vocabulary_find(profile->labels, first, NULL) != NO_NAME) return false;
    bool has_named_rows = !profile->width || profile->columns[0] == HOLDS_TEXT;
    bool may_be_data = look == MAYBE_ERROR || (has_named_rows && may_be_a_name(first));
    return !may_be_data || !has_values(rows, profile);
}

// A row of bare separators is a row of missing values, as pandas writes one. It is spacing if no data follows, or if
// it stands beside a blank line and the type has no nil.
static void judge_gap(DataRows *data) {
    bool has_blank_line = data->rows.count == 1;
    bool data_follows = false;
    Rows ahead = data->rows;
    data->gap_end = ahead.number;
    while (!data_follows && rows_next(&ahead)) {
        data_follows = ahead.filled && !row_is_comment(&ahead, &data->layout->profile);
        has_blank_line |= !ahead.filled && ahead.count == 1;
        if (!data_follows) data->gap_end = ahead.number;
    }
    data->gap_is_data = data_follows && (data->allows_nil || !has_blank_line);
}

static bool empty_row_is_data(DataRows *data) {
    if (data->rows.number > data->gap_end) judge_gap(data);
    return data->gap_is_data && data->rows.count >= data->layout->width;
}

static void check_width(const DataRows *data, bool is_first) {
    const Rows *rows = &data->rows;
    const Layout *layout = data->layout;
    int cells = rows->filled;
    while (cells > layout->width && cell_is_empty(rows_cell(rows, cells - 1))) cells--;
    if (cells <= layout->width && rows->count >= layout->width) return;
    if (cells <= layout->width) cells = rows->count;
    const char *hint = "";
    if (is_first && layout->header.list.count && cells == layout->width + 1)
        hint = "; if the first cell names the row, and has no name in the header, state table: {index: true}";
    else if (is_first || rows->number == layout->rows.number + 2)
        hint = "; if the rows above are a title, state table: {skip: ROWS}, or else the right 'separator'";
    refuse_at(layout, rows->number, MIN(cells, layout->width), "this row has %d cells, but the table has %d columns%s",
              cells, layout->width, hint);
}

bool data_rows_next(DataRows *data) {
    Rows *rows = &data->rows;
    bool is_first = rows->number == data->layout->rows.number;
    while (rows_next(rows)) {
        if (rows->filled ? row_is_comment(rows, &data->layout->profile) : !empty_row_is_data(data)) continue;
        check_width(data, is_first);
        return true;
    }
    return false;
}

void refuse_at(const Layout *layout, int64_t row, int column, const char *format, ...) {
    Arena *arena = layout->rows.arena;
    va_list arguments;
    va_start(arguments, format);
    error_vat(arena->error, STATUS_INVALID, (Place){0}, format, arguments);
    va_end(arguments);
    const char *name =
        column_is_named(layout, column) ? cell_excerpt(arena, cell_of(layout->header.list.items[column])) : NULL;
    error_wrap(arena->error, (Place){0}, "row %" PRId64 ", column %d%s", row, column + 1,
               name ? arena_format(arena, " (%s)", name) : "");
    arena_unwind(arena);
}
