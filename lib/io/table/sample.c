#include "io/table/sample.h"

// A sample ends after so many bytes, not counting comments, once it has seen some data; and after the most in any case.
enum { USUAL_BYTES = 32 << 10, MOST_BYTES = 512 << 10, FEWEST_LINES = 4, MOST_LINES = 1000 };

Entry line_entry(const Line *line, int column) {
    return column < line->filled ? line->entries[column] : (Entry){.cell = cell_of("")};
}

bool entry_is_whole(Entry entry) {
    bool is_digits = entry.cell.start + strspn(entry.cell.start, "0123456789") >= entry.cell.end;
    return entry.value.kind == CELL_NUMBER && entry.value.type == I64 && !entry.value.is_label && is_digits;
}

// Sodium is no spelling of NA that any program writes.
static bool is_sodium(Cell cell) {
    return cell.end - cell.start == 2 && !strncmp(cell.start, "Na", 2);
}

static Line read_line(const Rows *rows, const Vocabulary *labels) {
    Line line = {.below = *rows, .count = rows->count, .filled = rows->filled};
    line.entries = NEW_ARRAY(rows->arena, Entry, rows->filled);
    for (int column = 0; column < line.filled; column++) {
        Cell cell = rows_cell(rows, column);
        CellValue value = cell_value(cell, labels);
        if (value.kind == CELL_MISSING && is_sodium(cell)) value.kind = CELL_TEXT;
        line.entries[column] = (Entry){cell, value};
        line.words += value.kind == CELL_TEXT;
        line.values += value.kind == CELL_NUMBER || value.kind == CELL_MISSING;
    }
    line.is_hollow = !line.words && !line.values;
    if (line.is_hollow) line.values = line.filled;
    return line;
}

Line line_of_comment(Arena *arena, Cell comment, char separator, const Vocabulary *labels) {
    size_t length = (size_t)(comment.end - comment.start);
    const char *text = arena_substring(arena, comment.start, length);
    Rows rows = {.arena = arena, .next = text, .end = text + length, .separator = separator};
    rows_next(&rows);
    return read_line(&rows, labels);
}

static Cell comment_in(const Rows *rows) {
    const char *start = rows->start + strspn(rows->start, " \t");
    start += strspn(start, "#");
    return (Cell){start, start + strcspn(start, "\r\n"), false};
}

static bool is_enough(const Sample *sample, ptrdiff_t bytes, int lines_with_values) {
    if (sample->lines.count >= MOST_LINES) return true;
    return bytes > MOST_BYTES ? sample->lines.count >= FEWEST_LINES
                              : bytes > USUAL_BYTES && lines_with_values >= FEWEST_LINES;
}

static void read_lines(Sample *sample, const Profile *profile, const Vocabulary *labels) {
    Rows rows = sample->rows;
    ptrdiff_t bytes = 0;
    int lines_with_values = 0;
    bool has_blank = false;
    bool has_separators = false;
    bool follows_gap = false;
    Cell comment = {0};
    for (Rows above = rows; !is_enough(sample, bytes, lines_with_values) && rows_next(&rows); above = rows) {
        if (!rows.filled) {
            has_blank |= rows.count == 1;
            has_separators |= rows.count > 1;
            follows_gap = true;
        } else if (row_is_comment(&rows, profile)) {
            comment = comment_in(&rows);
        } else {
            Line line = read_line(&rows, labels);
            line.above = above;
            line.follows_gap = follows_gap;
            line.comment = comment;
            if (!sample->lines.count) sample->starts_with_separators = has_separators && !has_blank;
            PUSH(rows.arena, sample->lines, line);
            bytes += rows.next - rows.start;
            lines_with_values += line.values > 0;
            follows_gap = line.is_hollow;
            comment = (Cell){0};
        }
    }
}

// --- The profile

static void tally_add(Tally *tally, Entry entry) {
    tally->words += entry.value.kind == CELL_TEXT;
    if (entry.value.kind != CELL_NUMBER) return;
    tally->numbers++;
    tally->wholes += entry.value.type == I64;
    tally->fractions += entry.value.type == F64;
    tally->zeros += entry.value.number.u == 0;
    tally->bools += entry.value.type == BOOL;
    tally->percents += entry.value.is_percent;
    tally->quoted += entry.cell.quoted;
}

static Tally *tally_lines(const Sample *sample, int first, int end) {
    Tally *tallies = NEW_ARRAY(sample->rows.arena, Tally, sample->profile.width + 1);
    for (int i = first; i < end; i++) {
        const Line *line = &sample->lines.items[i];
        for (int column = 0; column < MIN(line->filled, sample->profile.width); column++)
            tally_add(&tallies[column], line->entries[column]);
    }
    return tallies;
}

Tally *sample_tally(const Sample *sample, int first) {
    return tally_lines(sample, first, sample->lines.count);
}

// Names such as A1, B2 and 7 are text, where another column shows that the rows are data.
static Holding holding_of(const Tally *tally, bool has_clean_column) {
    if (has_clean_column && tally->words && 2 * tally->words >= tally->numbers) return HOLDS_TEXT;
    if (tally->numbers) return HOLDS_NUMBERS;
    return tally->words ? HOLDS_TEXT : HOLDS_NOTHING;
}

// Whether a line above the `last` with values is a heading. `Ada,` has no value either, but is only a row that lacks
// one.
static bool ends_run(const Line *line, const Line *last) {
    bool is_all_words = !line->values && line->words >= last->filled - 1;
    bool has_empty_cells = line->filled < last->filled && line->count >= last->count;
    return is_all_words && !has_empty_cells;
}

static void describe_lines(Sample *sample, int first, int end) {
    int values = 0;
    int words = 0;
    for (int i = first; i < end; i++) {
        const Line *line = &sample->lines.items[i];
        sample->profile.width = MAX(sample->profile.width, line->filled);
        sample->splits |= line->count > 1;
        values += line->values;
        words += line->words;
    }
    sample->share = values ? (double)values / (values + words) : 0;
    sample->tallies = tally_lines(sample, first, end);
    sample->profile.columns = NEW_ARRAY(sample->rows.arena, Holding, sample->profile.width + 1);
    bool has_clean_column = false;
    for (int column = 0; column < sample->profile.width; column++)
        has_clean_column |= sample->tallies[column].numbers && !sample->tallies[column].words;
    for (int column = 0; column < sample->profile.width; column++)
        sample->profile.columns[column] = holding_of(&sample->tallies[column], has_clean_column);
}

static Sample take(Rows rows, const Profile *profile, const Vocabulary *labels) {
    Sample sample = {.rows = rows, .profile.labels = labels};
    read_lines(&sample, profile, labels);
    const Line *lines = sample.lines.items;
    int count = sample.lines.count;
    int end = count;
    while (end && !lines[end - 1].values) end--;
    int start = end;
    while (start && !ends_run(&lines[start - 1], &lines[end - 1])) start--;
    while (start < end && !lines[start].values) start++;
    sample.run_start = start;
    sample.run_end = end;
    if (end)
        describe_lines(&sample, (start + end) / 2, end);
    else
        describe_lines(&sample, MAX(count - 1, 0), count);
    return sample;
}

bool sample_holds(const Sample *sample, char byte) {
    const char *start = sample->rows.next;
    const char *end = sample->lines.count ? sample->lines.items[sample->lines.count - 1].below.next : sample->rows.end;
    return memchr(start, byte, (size_t)(end - start)) != NULL;
}

// Whether a `#` line is a comment depends on the profile, so there may be a second look.
Sample sample_take(Rows rows, char separator, const Vocabulary *labels) {
    rows.separator = separator;
    Sample sample = take(rows, NULL, labels);
    if (!sample_holds(&sample, '#') && sample.share) return sample;
    Profile unknown = {.labels = labels};
    return take(rows, sample.share ? &sample.profile : &unknown, labels);
}
