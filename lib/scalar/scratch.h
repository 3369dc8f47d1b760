// Scratch arrays: rows of scalars that one position makes for itself, and subscripts at will.
//
// In the IR they are values, as numbers are. A write gives a new array and leaves the old one as it was, so no pass has
// to keep reads and writes in order:
//
//     a = scratch(n, 0)        n cells of 0
//     b = write(a, i, 5)
//     x = read(a, i)           is still 0
//
// Only schedule/scratch_slots.c finds which of them can be the same memory. An array is handed on by phis, never by a
// select, and is no result of a function. Its `type` is that of its cells.
#pragma once

#include "scalar/ir.h"

// `cells` is uniform. Arrays that meet in a phi have the same `cells` and `leaf`, which tells apart those that hold the
// fields of one tuple.
Inst *ir_scratch(Builder *b, Inst *cells, Inst *fill, int leaf);
// The subscript has to be in range, unless it is 0.
Inst *ir_scratch_read(Builder *b, Inst *array, Inst *subscript);
Inst *ir_scratch_write(Builder *b, Inst *array, Inst *subscript, Inst *value);

// Gives each cell of those a scalar of its own.
const Function *ir_dissolve_scratch(Arena *arena, const Function *function);
