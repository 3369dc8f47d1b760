// The syntax of other languages, to be recognised where ours has failed.
#pragma once

#include "block/lexer.h"

// What to write instead, if the tokens around the one that the parser could not take are such an idiom; or else NULL.
const char *idiom_advice(Arena *arena, const Token *first, const Token *failed);
// The same for a number that cannot be read because of the letters at its end.
const char *suffix_advice(Arena *arena, const char *number);
