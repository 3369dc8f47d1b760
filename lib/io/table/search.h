// The search for a table's layout, which header.c and layout.c share.
#pragma once

#include "io/table/headings.h"

enum { NO_LINE = -1 };

typedef struct {
    Arena *arena;
    const Clues *clues;
    const TableOptions *stated;
    Sample sample;
    int header, first; // lines of the sample: the header, if it is one of them, and the first that is data
    Line comment;      // the header, if that is a comment; or else it has no cells
    const char *doubt;
} LayoutSearch;

static inline const Line *line_at(const LayoutSearch *s, int number) {
    return &s->sample.lines.items[number];
}

static inline int line_count(const LayoutSearch *s) {
    return s->sample.lines.count;
}

static inline int table_width(const LayoutSearch *s) {
    return s->sample.profile.width;
}

// header.c
// Sets `header`, `first` and `comment` afresh from the sample.
void search_lines(LayoutSearch *s);
bool heads_all_but_row_names(const LayoutSearch *s, int number);
bool is_subheading(const LayoutSearch *s, const Line *line);
// Only the first counts. `readings` says what the line may be, and how to state which.
void raise_doubt(LayoutSearch *s, int number, const char *readings);
