// A reduce as code that one thread runs for one result. Private to this folder.
#pragma once

#include "plan/planner.h"

// The fold's scalars at the position of a map over `results`. Its operands, which `body` yields, are taken in order.
// `lengths` has, by axis, the size of each folded one that is to be written out, or 0 for a loop. None is empty.
Inst **fold_serially(Builder *b, const Node *reduce, const Function *body, const Shape *results, const int *lengths);
