// Turns branches into selects. Private to this folder.
#pragma once

#include "scalar/ir.h"

// Whether a scope is cheap enough to compute all of, and nothing in it could tell.
bool is_short_branch(const Inst *scope);
// Copies its live instructions as straight code. `copies` has those of all earlier ones by id, and gets these.
void flatten_scope(Builder *b, const Inst *scope, const bool *live, Inst **copies);
