// Finds a table's separator and header from its first rows.
#include "io/csv.h"

#include <strings.h>

enum { SAMPLE_ROWS = 40 };

typedef struct {
    const char *start;
    int64_t row;
    int count, width; // of its cells; and up to the last that is filled
    int values, words;
    bool after_blank, is_digits;
} Line;

typedef struct {
    Line lines[SAMPLE_ROWS];
    int count;
} Sample;

static bool is_whole_number(Cell cell, bool is_first) {
    cell.start += is_first && cell.start < cell.end && *cell.start == '-';
    return !cell.quoted && cell.start < cell.end && cell.start + strspn(cell.start, "0123456789") >= cell.end &&
           (is_first || cell.start[-1] == ',');
}

// The first rows that are not blank.
static Sample take_sample(Csv *csv, char separator) {
    Csv trial = *csv;
    trial.separator = separator;
    Sample sample = {0};
    bool after_blank = false;
    for (const char *start = trial.at; sample.count < SAMPLE_ROWS && csv_next_row(&trial); start = trial.at) {
        Line line = {start, trial.row, trial.cells.count, csv_filled_width(&trial),
                     0,     0,         after_blank,       trial.cells.count <= 2};
        for (int column = 0; column < line.width; column++) {
            Scalar type;
            Number value;
            CellKind kind = csv_number(&trial, column, &type, &value);
            line.values += kind == CELL_NUMBER || kind == CELL_MISSING;
            line.words += kind == CELL_TEXT;
            line.is_digits &= is_whole_number(trial.cells.items[column], !column);
        }
        after_blank = !line.width;
        if (line.width) sample.lines[sample.count++] = line;
    }
    csv->cells = trial.cells;
    return sample;
}

// Titles come first, so the later half of the rows is asked.
static char find_separator(Csv *csv) {
    for (const char *candidate = ";\t|, "; *candidate; candidate++) {
        Sample sample = take_sample(csv, *candidate);
        int votes = 0, voters = sample.count - sample.count / 2;
        for (const Line *line = sample.lines + sample.count / 2; line < sample.lines + sample.count; line++)
            votes += *candidate == ' ' ? line->values > 1 : line->count > 1;
        if (2 * votes > voters) return *candidate;
    }
    return ',';
}

// The row of names is the first with no value in it that spans the table; an index column may have none. A title over
// a single column needs a blank row to tell it from a mistake in the data.
static int find_header(const Sample *sample, int width) {
    int header = -1;
    for (int i = 0; i < sample->count && sample->lines[i].words; i++) {
        const Line *line = &sample->lines[i];
        bool names_all = !line->values && line->width >= width && line->words >= width - 1;
        if (names_all && (header < 0 || line->after_blank)) header = i;
        if (header >= 0 && line->values) break;
    }
    return header;
}

// Inside quotes, two quotes stand for one.
static const char *cell_text(Arena *arena, Cell cell) {
    char *text = arena_alloc(arena, (size_t)(cell.end - cell.start) + 1, 1), *to = text;
    for (const char *at = cell.start; at < cell.end; at += 1 + (cell.quoted && *at == '"')) *to++ = *at;
    return text;
}

static void read_header(Csv *csv) {
    csv_next_row(csv);
    csv->width = csv_filled_width(csv);
    for (int column = 0; column < csv->width; column++) {
        Cell cell = csv->cells.items[column];
        while (!column && cell.start < cell.end && (*cell.start == '#' || *cell.start == ' ')) cell.start++;
        if (cell.start == cell.end && csv->separator == ' ') continue; // NumPy's `# x y`
        PUSH(csv->arena, csv->header, cell_text(csv->arena, cell));
    }
    csv->width = csv->header.count;
}

static void go_to(Csv *csv, const Line *line) {
    csv->at = line->start;
    csv->row = line->row - 1;
}

// Rows such as 1,5 are two columns, or one with decimal commas.
static bool may_be_decimals(const Sample *sample, int first) {
    bool may = sample->count - first > 1;
    for (int i = first; i < sample->count; i++) may &= sample->lines[i].is_digits;
    return may;
}

static int data_width(const Sample *sample) {
    int width = 1;
    for (int i = sample->count / 2; i < sample->count; i++) width = MAX(width, sample->lines[i].width);
    return width;
}

void csv_find_table(Csv *csv, bool is_one_column) {
    if (!strncasecmp(csv->at, "sep=", 4) && csv->at[4] && csv->at[4] != '"') { // as Excel takes it
        csv->separator = csv->at[4];
        csv_next_row(csv);
    }
    if (!csv->separator) csv->separator = find_separator(csv);
    Sample sample = take_sample(csv, csv->separator);
    csv->width = data_width(&sample);
    int header = find_header(&sample, csv->width), first = 0;
    while (header < 0 && csv->width > 1 && first < sample.count - 1 && !sample.lines[first].values &&
           sample.lines[first].width == 1)
        first++;
    if (header >= 0) {
        go_to(csv, &sample.lines[header]);
        read_header(csv);
        return;
    }
    bool has_caption = first && !sample.lines[first].after_blank;
    if (csv->separator == ',' && csv->width == 2 && (has_caption || is_one_column) && may_be_decimals(&sample, first)) {
        csv->row = is_one_column ? csv->row : sample.lines[first].row;
        if (!is_one_column)
            csv_refuse(csv, 0,
                       "there are two columns under one name, or one with decimal commas; name both, or declare a "
                       "shape of rank 1");
        csv->separator = '\n';
        csv_find_table(csv, true);
        return;
    }
    if (first) go_to(csv, &sample.lines[first]);
    if (sample.count) csv->width = MAX(csv->width, sample.lines[first].width);
}
