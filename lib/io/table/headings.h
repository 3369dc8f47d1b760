// What a line of a sample looks like, measured against the columns of the data. These only observe; header.c decides.
#pragma once

#include "io/table/sample.h"

bool has_word_over_numbers(const Sample *sample, const Line *line);
// Its text is nothing but numbers and separators, of whatever kind.
bool is_made_of_numbers(const Line *line);
// It has a value, and no word where the data has numbers.
bool looks_like_data(const Sample *sample, const Line *line);
// It has no number, and a word over nearly every column. Those that name the rows may go without.
bool looks_like_header(const Sample *sample, const Line *line);
// Its words, or those over columns of numbers if it has any, are names, and not like `?` or `<0.1`, which stand for a
// value.
bool has_proper_names(const Sample *sample, const Line *line);
// No two of those are alike, as marks of missing values would be.
bool has_distinct_names(const Sample *sample, const Line *line);
// It has units over columns of numbers, or is a rule of dashes.
bool looks_like_units(const Sample *sample, const Line *line);
// It has words over some columns of numbers, and would pass for data in the others: `ticks,` or `m/s,1`.
bool looks_half_like_a_heading(const Sample *sample, const Line *line);
// It has a cell that spells the name, and not in a column of text.
bool has_name(const Sample *sample, const Line *line, const char *name);

// Whether the first column counts 0, 1, 2 or 1, 2, 3, from a line on.
bool first_column_counts(const Sample *sample, int first);

typedef enum { NOT_NAMES, MAYBE_NAMES, SURELY_NAMES } Likelihood;

// Whether a line that reads as data is in truth a header of numbers, such as pandas' 0, 1, 2 or some years.
Likelihood numbers_as_names(const Sample *sample, int number);
