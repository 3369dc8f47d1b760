// What the files that read a table share. In the order of the work:
//
//   text.c        a file's bytes, unpacked and decoded
//   rows.c        text as rows of cells
//   numbers.c     a cell as a number
//   sample.c      the first rows under one separator, and what each column holds
//   headings.c    what one of those rows looks like, with units.c
//   layout.c      the rules that say where the table is, with separator.c and header.c; nothing else guesses that
//   columns.c     the columns that an input asks for, found by vocabulary.c; and sharing a file among inputs
//   data_rows.c   which rows under the header are data
//   marks.c       whether 1,234 is a fraction or a thousand
//   read.c        cells into an array
//
// All of it fails by unwinding the arena.
#pragma once

#include "io/files.h"
#include "support/encoding.h"
#include "support/name_table.h"

enum { MAX_COLUMNS = 1 << 20 };

// --- text.c

// What stands in the text for a stated separator of more than one byte.
enum { LONG_SEPARATOR = '\x1f' };

// The open file holds it.
Buffer table_text(const Reading *reading);

// --- rows.c

// As a separator, a space stands for any run of blanks.
enum { BLANKS = ' ', NO_SEPARATOR = '\n' };

// Without its quotes and the blanks around it.
typedef struct {
    const char *start, *end;
    bool quoted;
} Cell;

typedef VEC(Cell) CellVec;

// A cursor. A copy can look ahead, but that spoils the cells of the row in hand unless it is given `cells` of its own.
typedef struct {
    Arena *arena;
    const char *next, *end; // a terminator stands at the end
    char separator;
    // The row in hand:
    const char *start;
    int64_t number;    // counted from 1, as a spreadsheet does
    int count, filled; // of its cells; and up to the last that holds something, if only quotes
    CellVec cells;
    const struct IndexedRow *indexed; // or else, where its cells lie
} Rows;

bool rows_next(Rows *rows);
// Past the end of the row, a cell is empty.
Cell rows_cell(const Rows *rows, int column);
// The same cursor, with all further rows split once and for all, so that a column costs only its own cells.
Rows rows_indexed(Rows rows);
// Inside quotes, two quotes stand for one.
const char *cell_text(Arena *arena, Cell cell);
// Short and printable, for a message.
const char *cell_excerpt(Arena *arena, Cell cell);

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool cell_is_empty(Cell cell) {
    return cell.start == cell.end;
}

static inline Cell cell_of(const char *text) {
    return (Cell){text, text + strlen(text), false};
}

// --- vocabulary.c

// The names of columns, or labels. Zeroed, it has none.
typedef struct {
    NameVec list;
    NameTable exact, folded;
    char *scratch; // room for the longest
    size_t longest;
} Vocabulary;

Vocabulary vocabulary_new(Arena *arena, NameVec list);
// The first that is spelt exactly so, or else the first that cell_spells; or NO_NAME. If `second` is given, it gets
// another that matches as well, or NO_NAME.
int vocabulary_find(const Vocabulary *names, Cell cell, int *second);
// Whether a cell is a word, but for letter case and for spaces, hyphens or points in place of underscores.
bool cell_spells(Cell cell, const char *word);

// --- numbers.c

typedef enum { CELL_EMPTY, CELL_MISSING, CELL_NUMBER, CELL_TEXT } CellKind;

typedef struct {
    Number number;
    CellKind kind;
    Scalar type;
    char decimal;    // the decimal mark that its spelling shows, or 0
    bool is_unclear; // as in 1,234, that mark could as well stand between thousands
    bool is_grouped; // the other mark stands between thousands
    bool is_percent, is_label;
    bool overflows; // finite, but too large for any type
} CellValue;

CellValue cell_value(Cell cell, const Vocabulary *labels);
// An unclear number, with its mark taken to stand between thousands.
CellValue cell_value_grouped(Cell cell);
// Reads the next row without splitting it into cells, if after `skipped` cells it holds `count` usual numbers and no
// more. Their decimal mark is `decimal`, and none has one if that is 0. Gives the start of the row after it, or NULL.
const char *read_plain_row(const Rows *rows, int skipped, int count, char decimal, Scalar *types, Number *numbers);

// --- layout.c

// What is known before looking at the text.
typedef struct {
    const TableOptions *options;
    const Vocabulary *labels;
    bool expects_tabs;   // by the file's extension
    bool expects_vector; // the input declares a single column, and picks none
    const char *name;    // of a column that the input asks for; or NULL
} Clues;

typedef enum { HOLDS_NOTHING, HOLDS_NUMBERS, HOLDS_TEXT } Holding;

// What the columns of the data hold, by their first rows.
typedef struct {
    int width;
    Holding *columns;
    const Vocabulary *labels;
} Profile;

// What some cells show of the decimal mark.
typedef struct {
    bool point, comma;               // a clear number has that decimal mark
    bool points_group, commas_group; // one has that mark between thousands
    bool unclear_point;              // one is like 1.234
    bool is_complete;                // no further cell needs to be looked at
} MarkEvidence;

typedef struct {
    Rows rows; // before the first row of data
    Profile profile;
    Vocabulary header; // empty without one; an unnamed column has ""
    int width;         // cells that a row has at least, and that it fills at most
    IntVec columns;    // those that are not wholly empty and unnamed
    int index_width;   // how many of those name the rows
    MarkEvidence marks;
    const char *doubt;     // why it could as well be read another way; or NULL
    const char *nil_doubt; // the same, where the type does not allow nil
} Layout;

Layout layout_find(Arena *arena, Buffer text, const Clues *clues);
// Whether a first row of whole numbers from `first` on, each one more than the last, could be taken for names.
bool may_number_columns(int64_t first);

static inline bool column_is_named(const Layout *layout, int column) {
    return column < layout->header.list.count && *layout->header.list.items[column];
}

// --- data_rows.c

typedef struct {
    Rows rows;
    const Layout *layout;
    bool allows_nil;
    int64_t gap_end; // the last row of the run of empty ones in hand
    bool gap_is_data;
} DataRows;

// Whether the row in hand is a comment, or a fence of Markdown. Without a profile, only a spreadsheet's error makes a
// row of a `#` line.
bool row_is_comment(const Rows *rows, const Profile *profile);
// Moves to the next row of data, which has to be as wide as the table.
bool data_rows_next(DataRows *data);
PRINTF_LIKE(4, 5)
_Noreturn void refuse_at(const Layout *layout, int64_t row, int column, const char *format, ...);

// --- marks.c

typedef struct {
    int64_t row; // 0 if there is none
    int column;
    Cell cell;
} PlacedCell;

// The decimal marks of the cells that one input has read.
typedef struct {
    Layout *layout;
    char stated;
    PlacedCell point, comma; // the first with each
} Marks;

void evidence_add(MarkEvidence *evidence, const CellValue *value);
// Settles an unclear number, and refuses one whose mark contradicts another's.
CellValue marks_settle(Marks *marks, PlacedCell place, CellValue value);
// The mark that further numbers can be read with, unclear or not, without being looked at; or 0.
char marks_trusted(const Marks *marks);

// --- write.c

// A number, or a union of nothing but numbers and nil.
bool is_one_cell(const Type *type);
// What the two columns of a complex field end in.
extern const char *const PART_COLUMNS[2];
// The name of a field's column, such as `at.x`.
const char *column_path(Arena *arena, const char *path, const char *field);
