// Decides which line of a sample is the header, if any is, and which is the first of the data. layout.c has the
// picture.
#include "io/table/search.h"

#include <inttypes.h>

void raise_doubt(LayoutSearch *s, int number, const char *readings) {
    const Line *line = line_at(s, number);
    if (!s->doubt)
        s->doubt = arena_format(s->arena, "row %" PRId64 " ('%s') %s", line_number(line),
                                cell_excerpt(s->arena, line_text(line)), readings);
}

static bool is_only_values(const LayoutSearch *s, const Line *line) {
    return line->count >= table_width(s) && !line->words;
}

// R leaves the corner out, so that its header is one cell short. With quotes or a column of text, no title looks so.
bool heads_all_but_row_names(const LayoutSearch *s, int number) {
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
bool is_subheading(const LayoutSearch *s, const Line *line) {
    bool has_names =
        s->stated->header == UNSTATED && looks_like_header(&s->sample, line) && has_distinct_names(&s->sample, line);
    return has_names || looks_like_units(&s->sample, line);
}

// A line that looks like a header may also be a row of data that went wrong. It takes over from an earlier one only if
// it is set apart from that, or fits the table better, or has several names.
static bool takes_over(const LayoutSearch *s, const Line *line, const Line *header) {
    const Sample *sample = &s->sample;
    if (!has_word_over_numbers(sample, line) || !has_proper_names(sample, line) || looks_like_units(sample, line))
        return false;
    bool fits_better = header->filled != line->filled && line->filled == table_width(s);
    return line->follows_gap || fits_better || is_subheading(s, line);
}

static int find_header(const LayoutSearch *s) {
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
static int find_named_header(const LayoutSearch *s) {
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

static int first_line_of_data(const LayoutSearch *s) {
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
static bool find_comment_header(LayoutSearch *s) {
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
static bool may_be_data(const LayoutSearch *s, const Line *line) {
    if (is_made_of_numbers(line)) return true;
    bool starts_as_data = s->sample.profile.columns[0] == HOLDS_TEXT && !cell_is_empty(line->entries[0].cell);
    return line->count >= table_width(s) && line->filled <= table_width(s) && (line->values || starts_as_data);
}

// No row's name has a fraction.
static bool may_head_all_but_row_names(const LayoutSearch *s, const Line *line) {
    bool is_one_short = line->count > 1 && line->count == table_width(s) - 1;
    return is_one_short && line->words == line->count && !s->sample.tallies[0].fractions &&
           s->stated->index == UNSTATED;
}

// Without a header, the lines above the data are a title, unless one that is not set apart could be part of the table.
static void doubt_the_title(LayoutSearch *s) {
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

static void doubt_the_first_line(LayoutSearch *s) {
    bool has_words = has_word_over_numbers(&s->sample, line_at(s, s->first));
    Likelihood likelihood = has_words ? MAYBE_NAMES : numbers_as_names(&s->sample, s->first);
    if (likelihood == SURELY_NAMES) s->header = s->first;
    if (likelihood == MAYBE_NAMES)
        raise_doubt(s, s->first,
                    "may be data, or a header with the columns' names; state table: {header: true} or {header: false}");
}

// The line that `header: true` speaks of, when none looks like one.
static int stated_header(const LayoutSearch *s) {
    bool has_line_above = s->first > 0 && line_at(s, s->first - 1)->count >= table_width(s) - 1;
    return has_line_above && !line_at(s, s->first)->follows_gap ? s->first - 1 : s->first;
}

static void doubt_the_header(LayoutSearch *s) {
    if (s->stated->header == UNSTATED && !has_proper_names(&s->sample, line_at(s, s->header)))
        raise_doubt(s, s->header,
                    "may be a header, or data that is not a number; if it is one, state table: {header: true}");
}

void search_lines(LayoutSearch *s) {
    *s = (LayoutSearch){s->arena, s->clues, s->stated, s->sample, .header = NO_LINE};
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
