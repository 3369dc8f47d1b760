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
#include "io/table/headings.h"

#include <inttypes.h>
#include <strings.h>

enum { NO_LINE = -1 };

typedef struct {
    Arena *arena;
    const Clues *clues;
    const TableOptions *stated;
    Sample sample;
    int header, first; // lines of the sample: the header, if it is one of them, and the first that is data
    Line comment;      // the header, if that is a comment; or else it has no cells
    const char *doubt;
} Search;

static const Line *line_at(const Search *s, int number) {
    return &s->sample.lines.items[number];
}

static int line_count(const Search *s) {
    return s->sample.lines.count;
}

static int table_width(const Search *s) {
    return s->sample.profile.width;
}

static void raise_doubt(Search *s, int number, const char *readings) {
    const Line *line = line_at(s, number);
    if (!s->doubt)
        s->doubt = arena_format(s->arena, "row %" PRId64 " ('%s') %s", line_number(line),
                                cell_excerpt(s->arena, line_text(line)), readings);
}

// --- The start

// Passes `skip` lines, and Excel's line that names the separator.
static Rows start_of_table(const Search *s, Buffer text) {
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

// --- The header

static bool is_only_values(const Search *s, const Line *line) {
    return line->count >= table_width(s) && !line->words;
}

// R leaves the corner out, so that its header is one cell short. With quotes or a column of text, no title looks so.
static bool heads_all_but_row_names(const Search *s, int number) {
    const Line *line = line_at(s, number);
    int width = table_width(s);
    if (line->filled != width - 1 || number + 1 == line_count(s) || s->stated->index == STATED_FALSE) return false;
    const Line *next = line_at(s, number + 1);
    bool is_quoted = line->entries[0].cell.quoted && next->entries[0].cell.quoted;
    const Holding *columns = s->sample.profile.columns;
    bool has_text_index = columns[0] == HOLDS_TEXT && columns[width - 1] == HOLDS_NUMBERS;
    bool is_words = line->words == line->filled || line->entries[0].cell.quoted;
    bool is_above_data = next->filled >= line->filled && !next->follows_gap && !looks_like_header(&s->sample, next);
    return is_words && line->count < next->count && is_above_data &&
           (is_quoted || has_text_index || s->stated->index == STATED_TRUE);
}

// Whether a line under the header is one more heading, and not a row of data that went wrong.
static bool is_subheading(const Search *s, const Line *line) {
    bool has_names =
        s->stated->header == UNSTATED && looks_like_header(&s->sample, line) && has_distinct_names(&s->sample, line);
    return has_names || looks_like_units(&s->sample, line);
}

// A line that looks like a header may also be a row of data that went wrong. It takes over from an earlier one only if
// it is set apart from that, or fits the table better, or has several names.
static bool takes_over(const Search *s, const Line *line, const Line *header) {
    const Sample *sample = &s->sample;
    if (!has_word_over_numbers(sample, line) || !has_proper_names(sample, line) || looks_like_units(sample, line))
        return false;
    bool fits_better = header->filled != line->filled && line->filled == table_width(s);
    return line->follows_gap || fits_better || is_subheading(s, line);
}

static int find_header(const Search *s) {
    int header = NO_LINE;
    bool follows_data = false; // such as `Year,2024`, which may also be a setting above the table
    int end = s->stated->has_skip ? MIN(line_count(s), 1) : line_count(s);
    for (int number = 0; number < end; number++) {
        const Line *line = line_at(s, number);
        if (looks_like_header(&s->sample, line) || heads_all_but_row_names(s, number)) {
            if (follows_data && !line->follows_gap) break;
            if (header == NO_LINE || takes_over(s, line, line_at(s, header))) header = number;
            follows_data = false;
        } else if (looks_like_data(&s->sample, line) && !line->is_hollow) {
            if (header != NO_LINE || is_only_values(s, line)) break;
            follows_data |= line->filled >= table_width(s);
        }
    }
    return header;
}

// The last line with the name that the input asks for, down to the first that has only values.
static int find_named_header(const Search *s) {
    int header = NO_LINE;
    for (int number = 0; number < line_count(s); number++) {
        const Line *line = line_at(s, number);
        bool is_last = is_only_values(s, line) || s->stated->has_skip;
        bool is_amid_data =
            number && looks_like_data(&s->sample, line) &&
            (header != NO_LINE || looks_like_header(&s->sample, line - 1) || looks_like_data(&s->sample, line - 1));
        if (!is_amid_data && line->count >= table_width(s) - 1 && has_name(&s->sample, line, s->clues->name))
            header = number;
        if (is_last) break;
    }
    return header;
}

static int first_line_of_data(const Search *s) {
    int number = 0;
    while (!s->stated->has_skip && number < line_count(s)) {
        const Line *line = line_at(s, number);
        bool is_stated_data = s->stated->header == STATED_FALSE && line->count >= table_width(s);
        bool is_set_apart = number + 1 < line_count(s) && line[1].follows_gap;
        bool is_a_sentence = line->words && line->filled > table_width(s) && is_set_apart;
        if ((is_stated_data || looks_like_data(&s->sample, line)) && !is_a_sentence) return number;
        number++;
    }
    return 0;
}

// The last comment above the data, if it has one word for each column. NumPy's `header` need not use the separator, but
// such a comment is too weak to speak against a header of numbers.
static bool find_comment_header(Search *s) {
    Cell comment = line_at(s, s->first)->comment;
    if (!comment.start) return false;
    Likelihood rival = numbers_as_names(&s->sample, s->first);
    if (rival == SURELY_NAMES || (rival == MAYBE_NAMES && s->stated->header == STATED_TRUE)) return false;
    const char separators[] = {s->sample.rows.separator, ',', BLANKS};
    for (int i = 0; i < (rival == NOT_NAMES ? COUNT_OF(separators) : 1); i++) {
        Line line = line_of_comment(s->arena, comment, separators[i], s->clues->labels);
        if (line.filled != table_width(s) || !looks_like_header(&s->sample, &line)) continue;
        s->comment = line;
        return true;
    }
    return false;
}

// A row that went wrong, one whose only number is missing, or one with another separator.
static bool may_be_data(const Search *s, const Line *line) {
    if (is_made_of_numbers(line)) return true;
    bool starts_as_data = s->sample.profile.columns[0] == HOLDS_TEXT && !cell_is_empty(line->entries[0].cell);
    return line->count >= table_width(s) && line->filled <= table_width(s) && (line->values || starts_as_data);
}

// No row's name has a fraction.
static bool may_head_all_but_row_names(const Search *s, const Line *line) {
    bool is_one_short = line->count > 1 && line->count == table_width(s) - 1;
    return is_one_short && line->words == line->count && !s->sample.tallies[0].fractions &&
           s->stated->index == UNSTATED;
}

// Without a header, the lines above the data are a title, unless one that is not set apart could be part of the table.
static void doubt_the_title(Search *s) {
    for (int number = s->first - 1; number >= 0 && !line_at(s, number + 1)->follows_gap; number--) {
        if (may_be_data(s, line_at(s, number)))
            raise_doubt(
                s, number,
                "may be a title, a header or data; state table: {skip: ROWS}, {header: true} or {header: false}");
        if (number == s->first - 1 && may_head_all_but_row_names(s, line_at(s, number)))
            raise_doubt(s, number,
                        "may be a title, or a header with no name over the rows' names; state table: {skip: ROWS} or "
                        "{index: true}");
    }
}

static void doubt_the_first_line(Search *s) {
    bool has_words = has_word_over_numbers(&s->sample, line_at(s, s->first));
    Likelihood likelihood = has_words ? MAYBE_NAMES : numbers_as_names(&s->sample, s->first);
    if (likelihood == SURELY_NAMES) s->header = s->first;
    if (likelihood == MAYBE_NAMES)
        raise_doubt(s, s->first,
                    "may be data, or a header with the columns' names; state table: {header: true} or {header: false}");
}

// The line that `header: true` speaks of, when none looks like one.
static int stated_header(const Search *s) {
    bool has_line_above = s->first > 0 && line_at(s, s->first - 1)->count >= table_width(s) - 1;
    return has_line_above && !line_at(s, s->first)->follows_gap ? s->first - 1 : s->first;
}

static void doubt_the_header(Search *s) {
    if (s->stated->header == UNSTATED && !has_proper_names(&s->sample, line_at(s, s->header)))
        raise_doubt(s, s->header,
                    "may be a header, or data that is not a number; if it is one, state table: {header: true}");
}

static void search_lines(Search *s) {
    *s = (Search){s->arena, s->clues, s->stated, s->sample, .header = NO_LINE};
    if (!line_count(s)) return;
    s->first = first_line_of_data(s);
    bool may_have_header = s->stated->header != STATED_FALSE;
    if (may_have_header && s->clues->name) s->header = find_named_header(s);
    if (s->header != NO_LINE) return;
    if (may_have_header) s->header = find_header(s);

    if (s->header != NO_LINE) {
        doubt_the_header(s);
    } else if (!may_have_header || find_comment_header(s)) {
        doubt_the_title(s);
    } else if (s->stated->header == STATED_TRUE) {
        s->header = stated_header(s);
    } else {
        doubt_the_title(s);
        doubt_the_first_line(s);
    }
}

// --- One column or two

// Lines such as `1,5` or `1 234` are two numbers, or one.
static bool reads_as_one_column(const Search *s) {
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
static bool cannot_be_columns(const Search *s, int first) {
    for (int number = first; number < line_count(s); number++) {
        const Line *line = line_at(s, number);
        Cell second = line_entry(line, 1).cell;
        if (line->count != line_at(s, first)->count) return true;
        if (second.end - second.start > 1 && second.start[0] == '0' && is_digit(second.start[1])) return true;
    }
    return false;
}

// No two rows have one name. Two rows are too few to go by, unless they count from 0.
static bool may_have_an_index(const Search *s, int first) {
    NameTable seen = {0};
    for (int number = first; number < line_count(s); number++) {
        const char *name = cell_text(s->arena, line_at(s, number)->entries[0].cell);
        if (!name_table_add(s->arena, &seen, name, number)) return false;
    }
    return seen.count > 2 || name_table_find(&seen, "0") == first;
}

static bool is_one_column(Search *s) {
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

static NameVec names_in(const Search *s, const Line *header, bool is_short) {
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
static void doubt_the_line_under_the_header(Search *s) {
    bool is_open = s->first < line_count(s) && s->stated->header == UNSTATED;
    if (is_open && looks_half_like_a_heading(&s->sample, line_at(s, s->first)))
        raise_doubt(
            s, s->first,
            "may hold units or names, or be data; state table: {skip: ROWS} to pass it, or {header: true} to keep it");
}

static void place_data(Search *s, Layout *layout) {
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
static void doubt_the_first_column(Search *s) {
    const Tally *tallies = s->sample.tallies;
    bool is_set_apart = table_width(s) > 1 && tallies[0].quoted && tallies[1].numbers && !tallies[1].quoted;
    if (is_set_apart && first_column_counts(&s->sample, s->first))
        raise_doubt(s, s->first,
                    "may start with a number, or with the row's name; state table: {index: true} or {index: false}");
}

static void choose_columns(Search *s, Layout *layout) {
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
static void doubt_the_last_row(Search *s, const Layout *layout) {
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

static void refuse_zero_bytes(const Search *s) {
    const Line *line = line_count(s) && !s->sample.share ? line_at(s, 0) : NULL;
    if (line && memchr(line->below.start, 0, (size_t)(line->below.next - line->below.start)))
        fail(
            s->arena, STATUS_INVALID,
            "it holds zero bytes, so it is not UTF-8 text; for UTF-16 with no byte-order mark, state table: {encoding: "
            "UTF-16LE} or UTF-16BE");
}

static MarkEvidence marks_in_sample(const Search *s) {
    MarkEvidence evidence = {0};
    for (int number = s->first; number < line_count(s); number++) {
        const Line *line = line_at(s, number);
        for (int column = 0; column < line->filled; column++) evidence_add(&evidence, &line->entries[column].value);
    }
    return evidence;
}

static const char *doubt_of_empty_rows(const Search *s) {
    bool starts_with_data = s->header == NO_LINE && !s->comment.filled && s->first == 0;
    bool is_stated = s->stated->has_skip || s->stated->header != UNSTATED;
    if (!s->sample.starts_with_separators || !starts_with_data || is_stated) return NULL;
    return "its first row is empty, which may be spacing or missing values; state table: {skip: ROWS} or {header: "
           "false}";
}

Layout layout_find(Arena *arena, Buffer text, const Clues *clues) {
    Search search = {.arena = arena, .clues = clues, .stated = clues->options};
    Search *s = &search;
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
