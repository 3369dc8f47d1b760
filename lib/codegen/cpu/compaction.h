// A select's branch is as hard to predict as its data. So every element is stored, and those that are not chosen go to
// a slot on the stack.
#pragma once

#include "codegen/item.h"

// The `if` in a scope that only stores cheap values at the offset that a collective gave; NULL for other scopes.
const Inst *compacting_test(const Inst *scope);
void store_if_chosen(Emitter *e, Val chosen, int buffer, Val offset, Val value);
