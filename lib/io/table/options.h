// What an input's `table` states about the layout of its file.
#pragma once

#include "types/type.h"

typedef enum { UNSTATED, STATED_FALSE, STATED_TRUE } Statement;

// Zeroed, it states nothing.
typedef struct TableOptions {
    Statement header, index;
    bool has_skip;
    int64_t skip;
    const char *separator; // a space stands for any run of blanks
    char decimal;
    const char *encoding;
    NameVec columns; // names, or numbers from 0
} TableOptions;
