// Rewriting the term of a contraction as one product of two sides. Private to this folder.
#pragma once

#include "plan/divider.h"

enum { MOST_FACTORS = 8 };

typedef struct {
    Inst *value; // of one side at most
    bool divides;
    Side side;
} Factor;

typedef struct {
    Factor items[MOST_FACTORS];
    int count;
} Factors;

// False unless the term is a product of a few such factors, or is one.
bool gather_factors(const Divider *d, Inst *term, Factors *factors);
// 1 if it has none.
Inst *product_of_side(Builder *b, const Factors *factors, Side side);
// In f64.
Inst *product_of_sides(Builder *b, Inst *const *sides);

// Replaces the one result of a sum, if another form of it is quicker.
void regroup(Divider *d, InstVec results);
