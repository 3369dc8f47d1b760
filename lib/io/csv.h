// What the files for CSV share: its rows (csv_rows.c), the numbers in its cells (csv_numbers.c), and where its
// table is (csv_layout.c). All of it fails by unwinding the arena.
#pragma once

#include "io/files.h"

enum { MAX_COLUMNS = 1 << 20 };

// Without its quotes and the blanks around it.
typedef struct {
    const char *start, *end;
    bool quoted;
} Cell;

typedef struct {
    int64_t row; // 0 if there is none
    int column;
    Cell cell;
} Sighting;

typedef struct {
    Arena *arena;
    const char *at, *end;
    char separator; // a space stands for any run of blanks, and a line feed for none
    int64_t row;    // of the cells, counted from 1 as a spreadsheet does
    VEC(Cell) cells;
    NameVec header, labels;
    int width;
    Sighting point, comma, unclear; // the first number with each decimal mark, and like 1,234
} Csv;

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

// csv_write.c
// A number, or a union of nothing but numbers and nil.
bool csv_is_one_cell(const Type *type);
// The name of a field's column, such as `at.x`.
const char *csv_path(Arena *arena, const char *path, const char *field);

// csv_rows.c
// Starts on a text in UTF-8 or UTF-16.
void csv_open(Csv *csv, const char *text, size_t length);
bool csv_next_row(Csv *csv);
// The cells of the row up to the last that is not empty.
int csv_filled_width(const Csv *csv);
// Whether a cell is a word, but for letter case and for spaces or hyphens in place of underscores.
bool cell_spells(Cell cell, const char *word);
PRINTF_LIKE(3, 4) _Noreturn void csv_refuse(const Csv *csv, int column, const char *format, ...);

// csv_numbers.c
typedef enum { CELL_NUMBER, CELL_EMPTY, CELL_MISSING, CELL_TEXT } CellKind;

CellKind csv_number(Csv *csv, int column, Scalar *type, Number *value);
// Reads the next row without splitting it into cells, if it is a usual number for each column and nothing more. Gives
// where the row after it starts, or NULL.
const char *csv_plain_row(const Csv *csv, Scalar *types, Number *values);
// Fails if the decimal marks that were read leave a doubt.
void csv_check_marks(Csv *csv);

// csv_layout.c
// Finds the separator if there is none yet, the width and any header, and stops before the first row of data.
void csv_find_table(Csv *csv, bool is_one_column);
