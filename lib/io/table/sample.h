// The first rows of a table under one separator, as the rules of layout.c see them.
#pragma once

#include "io/table/table.h"

typedef struct {
    Cell cell;
    CellValue value;
} Entry;

// A row that is neither empty nor a comment.
typedef struct {
    Rows above, below; // cursors that stand before it and after it
    Entry *entries;
    int count, filled; // as in Rows
    int words, values; // its cells of text; and those that are numbers or say that one is missing
    bool is_hollow;    // it has nothing but "", which counts as a missing value
    bool follows_gap;  // an empty or a hollow row stands right above it
    Cell comment;      // the last since the line before, without its #; `start` is NULL if there is none
} Line;

// Counts of the cells of one column.
typedef struct {
    int words, numbers;
    int wholes, fractions; // numbers that are bare digits; and floats
    int zeros, bools, percents, quoted;
} Tally;

typedef struct {
    Rows rows; // before its first row
    VEC(Line) lines;
    bool starts_with_separators; // the rows above the first line are bare separators, and none is blank
    // The last run of lines that hold values is surely data, but for its top, so its later half gives the profile.
    int run_start, run_end;
    double share; // of values among the filled cells of that half
    bool splits;  // the separator parts some of them
    Profile profile;
    Tally *tallies;
} Sample;

Sample sample_take(Rows rows, char separator, const Vocabulary *labels);
// Whether the byte occurs in the text that the sample covers.
bool sample_holds(const Sample *sample, char byte);
// One for each column of the profile, over the lines from `first` on.
Tally *sample_tally(const Sample *sample, int first);
// Splits a comment as a row.
Line line_of_comment(Arena *arena, Cell comment, char separator, const Vocabulary *labels);
// Past the end of the line, it is empty.
Entry line_entry(const Line *line, int column);
// Whether it is a number that is spelt with nothing but digits.
bool entry_is_whole(Entry entry);
// separator.c
Sample sample_with_best_separator(Rows rows, const Clues *clues);
// units.c
bool cell_is_unit(Cell cell);

static inline Cell line_text(const Line *line) {
    const char *start = line->below.start;
    return (Cell){start, start + strcspn(start, "\r\n"), false};
}

static inline int64_t line_number(const Line *line) {
    return line->below.number;
}
