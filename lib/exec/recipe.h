// What a run is made from, as text that a checkpoint stores. Each line is a kind, a name and a value:
//
//     option math standard
//     spec steps 5d41402abc4b2a76
//     param dt 0.01
//     input u f32 [512, 512] crc 8f2a11c0
//
// All of it unwinds through the arena.
#pragma once

#include "exec/run.h"

// With several ranks, all have to ask.
const char *recipe_of(Arena *arena, const Run *run);
// How the present recipe differs from a stored one, as a clause; NULL if only in that some `counts` are larger.
const char *recipe_difference(Arena *arena, const char *stored, const char *present, NameVec counts);
