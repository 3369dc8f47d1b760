#include "io/table/headings.h"

#include <math.h>

enum { FIRST_YEAR = 1800, LAST_YEAR = 2200, LEAST_SCALE_MARK = 100 };

static bool holds(const Sample *sample, int column, Holding holding) {
    return column < sample->profile.width && sample->profile.columns[column] == holding;
}

static bool is_word_over_numbers(const Sample *sample, const Line *line, int column) {
    return holds(sample, column, HOLDS_NUMBERS) && line_entry(line, column).value.kind == CELL_TEXT;
}

static bool has_byte(Cell cell, const char *bytes) {
    for (const char *at = cell.start; at < cell.end; at++)
        if (*at && strchr(bytes, *at)) return true;
    return false;
}

// A number that is spelt as none below it is: in quotes that it does not need, as a percentage, or as a bool.
static bool stands_out(const Sample *sample, const Line *line, int column) {
    Entry entry = line_entry(line, column);
    if (entry.value.kind != CELL_NUMBER || entry.value.is_label || !holds(sample, column, HOLDS_NUMBERS)) return false;
    const Tally *below = &sample->tallies[column];
    if (!below->numbers) return false;
    bool is_needlessly_quoted = entry.cell.quoted && !has_byte(entry.cell, ", ");
    return (is_needlessly_quoted && !below->quoted) || (entry.value.is_percent && !below->percents) ||
           (entry.value.type == BOOL && !below->bools);
}

// NA, inf, true and labels can be names too.
static bool is_numeral(const Sample *sample, const Line *line, int column) {
    Entry entry = line_entry(line, column);
    return entry.value.kind == CELL_NUMBER && !entry.value.is_label && has_byte(entry.cell, "0123456789") &&
           !stands_out(sample, line, column);
}

// --- Lines of words

bool has_word_over_numbers(const Sample *sample, const Line *line) {
    for (int column = 0; column < line->filled; column++)
        if (is_word_over_numbers(sample, line, column)) return true;
    return false;
}

bool is_made_of_numbers(const Line *line) {
    Cell text = line_text(line);
    bool has_only_those = text.start + strspn(text.start, "0123456789.+-eE,;| \t") >= text.end;
    return has_only_those && has_byte(text, "0123456789") && has_byte(text, ",;| \t");
}

bool looks_like_data(const Sample *sample, const Line *line) {
    return line->values && !has_word_over_numbers(sample, line);
}

// Leading columns may go unnamed, or else one of three or more.
static bool names_enough_columns(const Sample *sample, const Line *line) {
    int leading = 0;
    int others = 0;
    int named = 0;
    for (int column = 0; column < sample->profile.width; column++) {
        if (!cell_is_empty(line_entry(line, column).cell))
            named++;
        else if (!holds(sample, column, HOLDS_NOTHING))
            ++*(named ? &others : &leading);
    }
    return !others || (others == 1 && !leading && named > 1 && line->count >= sample->profile.width);
}

bool looks_like_header(const Sample *sample, const Line *line) {
    bool has_name_over_numbers = false;
    bool has_numbers_below = false;
    for (int column = 0; column < MAX(line->filled, sample->profile.width); column++) {
        if (is_numeral(sample, line, column)) return false;
        has_numbers_below |= holds(sample, column, HOLDS_NUMBERS);
        has_name_over_numbers |= is_word_over_numbers(sample, line, column) || stands_out(sample, line, column);
    }
    bool is_a_sentence = line->below.separator == BLANKS && line->filled > sample->profile.width;
    return line->words && (has_numbers_below ? has_name_over_numbers : !line->values) && !is_a_sentence &&
           names_enough_columns(sample, line);
}

// Outside ASCII, all but the signs that start an amount: currencies, comparisons, and digits of full width.
static bool starts_as_a_name(Cell cell) {
    static const char *const signs[] = {"\u00a3", "\u00a5", "\u20ac", "\u00b1", "\u2212",
                                        "\u2264", "\u2265", "\u2013", "\u2014"};
    const char *first = cell.start + strspn(cell.start, "([_%$@'+-.");
    if (first >= cell.end) return false;
    for (int i = 0; i < COUNT_OF(signs); i++)
        if (!strncmp(first, signs[i], strlen(signs[i]))) return false;
    bool is_wide_digit = strncmp(first, "\uff10", 3) >= 0 && strncmp(first, "\uff19", 3) <= 0;
    return is_letter(*first) || ((unsigned char)*first > '~' && !is_wide_digit);
}

bool has_distinct_names(const Sample *sample, const Line *line) {
    Arena *arena = sample->rows.arena;
    NameTable seen = {0};
    for (int column = 0; column < line->filled; column++) {
        Cell cell = line->entries[column].cell;
        if (!is_word_over_numbers(sample, line, column)) continue;
        if (!starts_as_a_name(cell) && !is_digit(*cell.start)) return false;
        if (!name_table_add(arena, &seen, cell_text(arena, cell), column)) return false;
    }
    return seen.count > 1;
}

bool has_proper_names(const Sample *sample, const Line *line) {
    bool judges_all = !has_word_over_numbers(sample, line);
    for (int column = 0; column < line->filled; column++) {
        Cell cell = line->entries[column].cell;
        bool is_judged = judges_all || is_word_over_numbers(sample, line, column);
        if (is_judged && (starts_as_a_name(cell) || cell_is_unit(cell))) return true;
    }
    return has_distinct_names(sample, line);
}

// Between commas or tabs, dashes could stand for missing values.
static bool is_rule(const Line *line, Cell cell) {
    bool is_drawn = line->below.separator == BLANKS || line->below.separator == '|';
    return is_drawn && cell.end - cell.start >= 3 && cell.start + strspn(cell.start, "-=:") >= cell.end;
}

bool looks_like_units(const Sample *sample, const Line *line) {
    bool has_unit = false;
    if (line->count < sample->profile.width && line->below.separator != BLANKS) return false;
    for (int column = 0; column < line->filled; column++) {
        Cell cell = line->entries[column].cell;
        if (is_numeral(sample, line, column)) return false;
        has_unit |= is_word_over_numbers(sample, line, column) && (cell_is_unit(cell) || is_rule(line, cell));
    }
    return has_unit;
}

bool looks_half_like_a_heading(const Sample *sample, const Line *line) {
    bool has_unit = false;
    bool has_numeral = false;
    bool has_other_cell = false;
    for (int column = 0; column < sample->profile.width; column++) {
        bool is_word = is_word_over_numbers(sample, line, column);
        has_unit |= is_word && cell_is_unit(line->entries[column].cell);
        has_numeral |= is_numeral(sample, line, column);
        has_other_cell |= !is_word && holds(sample, column, HOLDS_NUMBERS);
    }
    return has_word_over_numbers(sample, line) && has_other_cell && (has_unit || !has_numeral);
}

bool has_name(const Sample *sample, const Line *line, const char *name) {
    bool is_the_profile = line == sample->lines.items && sample->run_end == 1; // as `class,inf` is over no numbers
    for (int column = 0; column < line->filled; column++) {
        Entry entry = line->entries[column];
        bool is_among_text = holds(sample, column, HOLDS_TEXT) && !is_the_profile;
        if (!is_among_text && !entry.value.is_label && cell_spells(entry.cell, name)) return true;
    }
    return false;
}

// --- Lines of numbers

bool first_column_counts(const Sample *sample, int first) {
    int64_t start = first < sample->lines.count ? line_entry(&sample->lines.items[first], 0).value.number.i : -1;
    bool counts = start == 0 || start == 1;
    for (int i = first; counts && i < sample->lines.count; i++) {
        Entry entry = line_entry(&sample->lines.items[i], 0);
        counts = entry_is_whole(entry) && entry.value.number.i == start + (i - first);
    }
    return counts;
}

bool may_number_columns(int64_t first) {
    return first == 0 || (first >= FIRST_YEAR && first <= LAST_YEAR);
}

// The numbers of a line, and what stands below them.
typedef struct {
    int count, first_column;
    int64_t first, last;
    bool rises, counts;        // they are whole, and each is more than the last; or exactly one more
    bool has_sign, stands_out; // any of them
    bool only_fractions_below; // or bools
    bool zeros_below;
    bool mixed_below; // a column has both, which pandas would not write
} Run;

static Run run_of_numbers(const Sample *sample, int number, int first_column) {
    const Line *line = &sample->lines.items[number];
    const Tally *below = sample_tally(sample, number + 1);
    Run run = {.rises = true, .counts = true, .only_fractions_below = true};
    bool has_any_below = false;
    for (int column = first_column; column < sample->profile.width; column++) {
        Entry entry = line_entry(line, column);
        bool is_whole = entry_is_whole(entry);
        bool has_numbers_below = holds(sample, column, HOLDS_NUMBERS);
        run.has_sign |= entry.value.kind == CELL_NUMBER && (*entry.cell.start == '+' || *entry.cell.start == '-');
        if (!is_whole && !has_numbers_below) continue;
        int64_t value = is_whole ? entry.value.number.i : 0;
        if (!run.count++) run.first = value;
        if (run.count == 1) run.first_column = column;
        run.rises &= is_whole && (run.count == 1 || value > run.last);
        run.counts &= is_whole && value - run.first == run.count - 1;
        run.last = value;
        run.stands_out |= stands_out(sample, line, column) && entry.value.type != BOOL;
        if (!has_numbers_below) continue;
        has_any_below = true;
        run.only_fractions_below &= (below[column].fractions || below[column].bools) && !below[column].wholes;
        run.zeros_below |= below[column].zeros > 0;
        run.mixed_below |= below[column].fractions && below[column].wholes;
    }
    run.only_fractions_below &= has_any_below;
    run.counts &= run.count && may_number_columns(run.first);
    return run;
}

// As 3, 4, 5 goes on from 0, 1, 2.
static bool count_goes_on(const Sample *sample, int number, const Run *run) {
    Entry next = line_entry(&sample->lines.items[number + 1], run->first_column);
    return entry_is_whole(next) && next.value.number.i - 1 == run->last;
}

// As 0.25, 0.5 and 0.75 go on from 0. Whoever writes 1.0 would have written 0.0.
static bool steps_go_on(const Sample *sample, int number, const Run *run) {
    double step = line_entry(&sample->lines.items[number + 1], run->first_column).value.number.f;
    bool go_on = sample->lines.count - number > 2;
    for (int i = 1; go_on && number + i < sample->lines.count; i++) {
        double value = line_entry(&sample->lines.items[number + i], run->first_column).value.number.f;
        go_on = value != trunc(value) && fabs(value - i * step) <= fabs(step) / 100;
    }
    return go_on;
}

// As pandas names a Series. Integers often start with 0, so over those it takes a word beside it, as in `key,0`.
static bool zero_may_be_a_name(const Sample *sample, int number, const Run *run) {
    if (run->only_fractions_below) return !steps_go_on(sample, number, run);
    return sample->lines.items[number].words && !run->zeros_below && !run->mixed_below &&
           !count_goes_on(sample, number, run);
}

static bool run_may_be_names(const Sample *sample, int number, const Run *run) {
    if (run->count == 1) return run->counts && run->first == 0 && zero_may_be_a_name(sample, number, run);
    if (run->counts) return !count_goes_on(sample, number, run) && !(run->first == 0 && run->mixed_below);
    bool is_a_scale = run->first >= LEAST_SCALE_MARK || (run->count > 2 && sample->lines.count - number > 2);
    return run->count && run->rises && run->only_fractions_below && is_a_scale;
}

Likelihood numbers_as_names(const Sample *sample, int number) {
    int lines_below = sample->lines.count - number - 1;
    if (!lines_below) return NOT_NAMES;
    const Line *line = &sample->lines.items[number];
    bool has_empty_corner = cell_is_empty(line_entry(line, 0).cell) && !holds(sample, 0, HOLDS_NOTHING);
    Run run = run_of_numbers(sample, number, has_empty_corner);
    if (run.has_sign || !run.count) return NOT_NAMES;
    if (has_empty_corner && line->values == sample->profile.width - 1) {
        bool has_text_index = holds(sample, 0, HOLDS_TEXT);
        bool has_index = has_text_index || first_column_counts(sample, number + 1);
        if (has_index && (run.counts || run.stands_out)) return SURELY_NAMES;
        if (run.counts || has_text_index || (has_index && lines_below > 1)) return MAYBE_NAMES;
    }
    return run.stands_out || run_may_be_names(sample, number, &run) ? MAYBE_NAMES : NOT_NAMES;
}
