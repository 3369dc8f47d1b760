// An open table, and the columns that an input asks it for.
#pragma once

#include "io/table/table.h"

#define COMPLEX_HINT "; a complex number needs two columns, for its real and its imaginary part"

// A table's text, and what has been found out about it. The inputs that read one file share it.
typedef struct Table Table;

// One input's view of a table.
typedef struct {
    Layout *layout;
    Rows rows;         // before the first row of data
    int64_t most_rows; // of data
    IntVec picked;     // the columns that it asks for; or else all but the index
    bool has_picks;
} Selection;

// `first_field` is the column that the input's type starts with, if that goes by name; or NULL.
Selection table_select(Reading *reading, const Vocabulary *labels, const char *first_field);
// Leaves the real and the imaginary column of each number of a complex type, in that order.
void select_pairs(Arena *arena, Selection *selection, const Type *type);
// NO_NAME if there is none.
int column_named(const Layout *layout, const char *name);
_Noreturn void refuse_missing_column(const Layout *layout, const char *name);
// Notes in the reading that a column is read.
void take_column(Reading *reading, const Layout *layout, int column);
