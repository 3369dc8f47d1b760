// Kernels as modules of machine code: taken from the cache or generated, and loaded on a program's device.
#pragma once

#include "compile/program.h"

// Fills in `loaded` for each of the kernels, which differ in their code. It is a pass of the program, and fails through
// its arena; `scratch` has to fail alike.
void load_modules(Arena *scratch, Program *program, const Wanted *wanted, int count, Loaded *loaded);
