// `into` a part of an array. Private to this folder.
#pragma once

#include "graph/checker.h"

bool names_a_part(const Term *entry);
// The domain that a map without a `shape` gets from the parts that it is stored into, or NULL.
const Shape *domain_of_parts(Step *step);
// Lowers a map's value, with what goes into a part converted to that array's type.
const Value *lower_for_parts(Step *step);
// The name of the array that an entry of `into` is a part of.
const char *updated_name(Checker *c, const Term *entry);
// Adds a node that gives `array` with that part replaced by `value`.
View add_update(Checker *c, const Term *entry, const View *array, const View *value, bool continues_step);
