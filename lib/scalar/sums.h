// Integers as sums: a constant, plus multiples of atoms, which are the values that are no sums themselves.
//
// Within one function equal values are one instruction, so equal sums have equal addends, however they were spelled.
#pragma once

#include "scalar/ir.h"

enum { MAX_ADDENDS = 10 };

typedef struct {
    Inst *atom;
    int64_t factor; // never 0
} Addend;

typedef struct {
    Wide constant;
    int count;
    Addend addends[MAX_ADDENDS]; // by the id of the atom
} Sum;

// A sum that equals an i64, or another integer that one holds. What might have wrapped round is an atom.
Sum sum_of(Inst *value);
// The same, for a value that is known to lie in a range.
Sum sum_within(Inst *value, Range range);
// A sum that equals an i64 modulo 2^64.
Sum wrapping_sum_of(Inst *value);

// Adds a multiple of `other`. False if that is too much for a Sum, which is then spoilt.
bool sum_add(Sum *sum, const Sum *other, int64_t factor);
int64_t sum_factor(const Sum *sum, const Inst *atom);
Range sum_range(const Sum *sum);
Inst *sum_build(Builder *b, const Sum *sum);
