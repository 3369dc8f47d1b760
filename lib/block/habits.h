// What the names of NumPy, Python, Ruby, C and MATLAB are called in a block.
#pragma once

#include "support/text.h"

// Of functions and methods that we lack, and of values.
extern const Habit FUNCTION_HABITS[], VALUE_HABITS[];
// Of functions that we have too, but with other arguments.
extern const Habit ARGUMENT_HABITS[];

// Whether it is a name such as np, which stands before a function.
bool is_foreign_module(const char *name);
