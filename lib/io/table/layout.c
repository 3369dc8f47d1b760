// Decides where a table is in its text, from a sample of its first rows. docs/tables.md lists the same rules.
//
//     Run 7, 3 May          a title: whatever stands above the header and is not data
//     # made by the solver  a comment
//     ,time,speed           the header; its unnamed first column is the index
//     ,s,m/s                units
//     0,0.0,1.5             data, whose profile here is three columns of numbers
//
// The separator is chosen first, then the header, then the columns. What `table` states takes the place of the rule.
// Where a line could as well be data as not, the layout carries a doubt, and is refused. An input that asks for a
// column by name gets a second search, in which the line that has that name is the header.
#include "io/table/search.h"

#include <inttypes.h>
#include <strings.h>

// --- The start

// Passes `skip` lines, and Excel's line that names the separator.
static Rows start_of_table(const LayoutSearch *s, Buffer text) {
    Rows rows = {.arena = s->arena, .next = text.bytes, .end = text.bytes + text.length};
    const char *hint = text.bytes + (*text.bytes == '"');
    bool has_hint = !strncasecmp(hint, "sep=", 4) && hint[4] && !strchr("\"\r\n", hint[4]);
    rows.separator = NO_SEPARATOR;
    int64_t skipped = MAX(s->stated->skip, has_hint);
    while (rows.number < skipped && rows_next(&rows)) continue;
    if (rows.number < s->stated->skip)
        fail(s->arena, STATUS_INVALID, "'skip' is %" PRId64 ", but it has only %" PRId64 " rows", s->stated->skip,
             rows.number);

    const char *stated = s->stated->separator;
    rows.separator = (char)(stated ? (stated[1] ? LONG_SEPARATOR : stated[0]) : has_hint ? hint[4] : 0);
    return rows;
}

// --- One column or two

// Lines such as `1,5` or `1 234` are two numbers, or one.
static bool reads_as_one_column(const LayoutSearch *s) {
    char separator = s->sample.rows.separator;
    if ((separator != ',' && separator != BLANKS) || s->stated->index == STATED_TRUE) return false;
    if (s->header != NO_LINE && line_at(s, s->header)->count > 1) return false;
    bool is_parted = false;
    for (int number = s->header == NO_LINE ? s->first : s->header + 1; number < line_count(s); number++) {
        const Line *line = line_at(s, number);
        if (line->count == 1) continue;
        Cell whole = {line->entries[0].cell.start, line->entries[line->filled - 1].cell.end, false};
        CellValue value = cell_value(whole, &(Vocabulary){0});
        bool contradicts =
            s->stated->decimal && value.decimal && value.decimal != s->stated->decimal && !value.is_unclear;
        if (value.kind != CELL_NUMBER || line->count != line->filled || line->filled == 1 || contradicts) return false;
        is_parted = true;
    }
    return is_parted;
}

// Two columns would be in every line, and the second would not start with a zero, as in 1,05 or 1 000.
static bool cannot_be_columns(const LayoutSearch *s, int first) {
    for (int number = first; number < line_count(s); number++) {
        const Line *line = line_at(s, number);
        Cell second = line_entry(line, 1).cell;
        if (line->count != line_at(s, first)->count) return true;
        if (second.end - second.start > 1 && second.start[0] == '0' && is_digit(second.start[1])) return true;
    }
    return false;
}

// No two rows have one name. Two rows are too few to go by, unless they count from 0.
static bool may_have_an_index(const LayoutSearch *s, int first) {
    NameTable seen = {0};
    for (int number = first; number < line_count(s); number++) {
        const char *name = cell_text(s->arena, line_at(s, number)->entries[0].cell);
        if (!name_table_add(s->arena, &seen, name, number)) return false;
    }
    return seen.count > 2 || name_table_find(&seen, "0") == first;
}

static bool is_one_column(LayoutSearch *s) {
    if (!reads_as_one_column(s)) return false;
    bool has_commas = s->sample.rows.separator == ',';
    if (has_commas && s->stated->decimal == ',') return true;
    int first = s->header == NO_LINE ? s->first : s->header + 1;
    bool has_one_name = first > 0 && line_at(s, first - 1)->count == 1 && !line_at(s, first)->follows_gap;
    bool is_expected = s->clues->expects_tabs || (s->clues->expects_vector && line_count(s) > 1);
    if (!has_one_name && !is_expected) return false;

    bool is_named = s->header != NO_LINE || (has_one_name && is_expected);
    bool has_no_index = has_commas && s->clues->expects_vector && !may_have_an_index(s, first);
    if (is_named || has_no_index || cannot_be_columns(s, first)) return true;
    s->doubt = arena_format(
        s->arena, "row %" PRId64 ", column 1: there are %s columns%s, or one with %s; state table: %s",
        line_number(line_at(s, first)), line_at(s, first)->count == 2 ? "two" : "several",
        has_one_name ? " under one name" : "", has_commas ? "decimal commas" : "spaces between thousands",
        has_commas ? "{decimal: ','}, {separator: ','} or {index: true}" : "{separator: \"\\t\"} or {separator: ' '}");
    return false;
}

// --- The columns

static NameVec names_in(const LayoutSearch *s, const Line *header, bool is_short) {
    int count = header->filled + is_short;
    while (count > table_width(s) && cell_is_empty(line_entry(header, count - 1).cell)) count--;
    count = MAX(count, MIN(header->count, table_width(s)));
    NameVec names = {0};
    if (is_short) PUSH(s->arena, names, "");
    for (int column = 0; names.count < count; column++)
        PUSH(s->arena, names, cell_text(s->arena, line_entry(header, column).cell));
    return names;
}

// Reading the other columns would give no error, only a row too many.
static void doubt_the_line_under_the_header(LayoutSearch *s) {
    bool is_open = s->first < line_count(s) && s->stated->header == UNSTATED;
    if (is_open && looks_half_like_a_heading(&s->sample, line_at(s, s->first)))
        raise_doubt(
            s, s->first,
            "may hold units or names, or be data; state table: {skip: ROWS} to pass it, or {header: true} to keep it");
}

static void place_data(LayoutSearch *s, Layout *layout) {
    NameVec names = {0};
    if (!line_count(s)) {
        layout->rows = s->sample.rows;
        return;
    }
    if (s->header != NO_LINE) {
        const Line *header = line_at(s, s->header);
        bool is_short = header->filled == table_width(s) - 1 && header->count < table_width(s) &&
                        (s->stated->index == STATED_TRUE || heads_all_but_row_names(s, s->header));
        names = names_in(s, header, is_short);
        s->first = s->header + 1;
        while (s->first < line_count(s) && is_subheading(s, line_at(s, s->first))) s->first++;
        layout->rows = line_at(s, s->first - 1)->below;
        doubt_the_line_under_the_header(s);
    } else {
        names = names_in(s, &s->comment, false);
        if (names.count && !*names.items[0]) names.items[0] = "#"; // as in `#,x,y`
        layout->rows = s->first ? line_at(s, s->first)->above : s->sample.rows;
    }
    layout->header = vocabulary_new(s->arena, names);
    layout->width = names.count ? names.count : line_at(s, s->first)->count;
}

// Finds the unnamed columns that are empty in all of the file. Without a header, "" is a missing value that is meant.
static const bool *find_vacant_columns(Arena *arena, const Layout *layout) {
    bool *is_vacant = NEW_ARRAY(arena, bool, layout->width + 1);
    int vacancies = 0;
    for (int column = 0; column < layout->width; column++) {
        is_vacant[column] = !column_is_named(layout, column);
        vacancies += is_vacant[column];
    }
    for (Rows rows = layout->rows; vacancies && rows_next(&rows);) {
        if (row_is_comment(&rows, &layout->profile)) continue;
        for (int column = 0; column < MIN(rows.filled, layout->width); column++) {
            Cell cell = rows_cell(&rows, column);
            bool is_filled = !cell_is_empty(cell) || (cell.quoted && !layout->header.list.count);
            vacancies -= is_vacant[column] && is_filled;
            is_vacant[column] &= !is_filled;
        }
    }
    return is_vacant;
}

// R quotes the names of rows, and no number.
static void doubt_the_first_column(LayoutSearch *s) {
    const Tally *tallies = s->sample.tallies;
    bool is_set_apart = table_width(s) > 1 && tallies[0].quoted && tallies[1].numbers && !tallies[1].quoted;
    if (is_set_apart && first_column_counts(&s->sample, s->first))
        raise_doubt(s, s->first,
                    "may start with a number, or with the row's name; state table: {index: true} or {index: false}");
}

static void choose_columns(LayoutSearch *s, Layout *layout) {
    const bool *is_vacant = find_vacant_columns(s->arena, layout);
    for (int column = 0; column < layout->width; column++)
        if (!is_vacant[column]) PUSH(s->arena, layout->columns, column);
    const IntVec columns = layout->columns;
    layout->width = columns.count ? columns.items[columns.count - 1] + 1 : 0;

    int unnamed = 0;
    while (unnamed < columns.count && !column_is_named(layout, columns.items[unnamed])) unnamed++;
    if (s->stated->index != STATED_FALSE && unnamed < columns.count) layout->index_width = unnamed;
    if (s->stated->index == STATED_TRUE && columns.count) layout->index_width = MAX(layout->index_width, 1);
    if (columns.count && layout->index_width == columns.count)
        fail(s->arena, STATUS_INVALID, "it has only one column, and 'index' states that this names the rows");
    if (s->stated->index == UNSTATED && !layout->header.list.count) doubt_the_first_column(s);
}

// --- The last row

// The last line that is no comment and has more than separators, going back from the end of the text.
static bool find_last_row(const Layout *layout, Rows *last) {
    const char *first = layout->rows.next;
    *last = layout->rows;
    for (const char *start = layout->rows.end; start > first;) {
        for (start--; start > first && start[-1] != '\n' && start[-1] != '\r';) start--;
        last->next = start;
        if (rows_next(last) && last->filled && !row_is_comment(last, &layout->profile)) return start > first;
    }
    return false;
}

// Spreadsheets often end with a sum, which nothing but its name tells from data.
static void doubt_the_last_row(LayoutSearch *s, const Layout *layout) {
    static const char *const names[] = {"total", "totals", "total:", "grand total", "sum", "summe", "gesamt"};
    Rows last;
    if (s->doubt || s->stated->index != UNSTATED || !layout->columns.count || !find_last_row(layout, &last)) return;
    Cell cell = rows_cell(&last, layout->columns.items[0]);
    for (int i = 0; i < COUNT_OF(names); i++)
        if (cell_spells(cell, names[i]) && !cell_value(cell, s->clues->labels).is_label)
            s->doubt =
                arena_format(s->arena,
                             "its last row ('%s') may be a sum of the others; put '# ' before it, or if it is data, "
                             "state table: {index: true}",
                             cell_excerpt(s->arena, cell));
}

// --- The whole

static void refuse_zero_bytes(const LayoutSearch *s) {
    const Line *line = line_count(s) && !s->sample.share ? line_at(s, 0) : NULL;
    if (line && memchr(line->below.start, 0, (size_t)(line->below.next - line->below.start)))
        fail(
            s->arena, STATUS_INVALID,
            "it holds zero bytes, so it is not UTF-8 text; for UTF-16 with no byte-order mark, state table: {encoding: "
            "UTF-16LE} or UTF-16BE");
}

static MarkEvidence marks_in_sample(const LayoutSearch *s) {
    MarkEvidence evidence = {0};
    for (int number = s->first; number < line_count(s); number++) {
        const Line *line = line_at(s, number);
        for (int column = 0; column < line->filled; column++) evidence_add(&evidence, &line->entries[column].value);
    }
    return evidence;
}

static const char *doubt_of_empty_rows(const LayoutSearch *s) {
    bool starts_with_data = s->header == NO_LINE && !s->comment.filled && s->first == 0;
    bool is_stated = s->stated->has_skip || s->stated->header != UNSTATED;
    if (!s->sample.starts_with_separators || !starts_with_data || is_stated) return NULL;
    return "its first row is empty, which may be spacing or missing values; state table: {skip: ROWS} or {header: "
           "false}";
}

Layout layout_find(Arena *arena, Buffer text, const Clues *clues) {
    LayoutSearch search = {.arena = arena, .clues = clues, .stated = clues->options};
    LayoutSearch *s = &search;
    Rows rows = start_of_table(s, text);
    s->sample =
        rows.separator ? sample_take(rows, rows.separator, clues->labels) : sample_with_best_separator(rows, clues);
    refuse_zero_bytes(s);
    search_lines(s);
    if (!rows.separator && is_one_column(s)) {
        s->sample = sample_take(rows, NO_SEPARATOR, clues->labels);
        search_lines(s);
    }

    Layout layout = {.profile = s->sample.profile};
    place_data(s, &layout);
    choose_columns(s, &layout);
    doubt_the_last_row(s, &layout);
    layout.marks = marks_in_sample(s);
    layout.doubt = s->doubt;
    layout.nil_doubt = doubt_of_empty_rows(s);
    return layout;
}
