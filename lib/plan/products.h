// Writing the terms of sums out as products. Private to this folder.
#pragma once

#include "plan/contraction.h"

// The two parts of a complex product are ac - bd and ad + bc.
typedef struct {
    Products products; // whose `values` are left to the caller
    Inst *factors[MOST_PRODUCTS][2];
} Expansion;

bool is_sum_of_doubles(const Fold *fold);
// Whether a value is a cast to a wider type of its own kind.
bool widens(const Inst *value);
// False unless each term is a few products, added or subtracted. The factors have lost their signs and their widening,
// and a product with a constant 0, as a real number has for its imaginary part, is left out.
bool expand_terms(InstVec terms, Expansion *expansion);
