// A c64 or a c128 on its way to or from memory. In between it is an integer, as a half float is, which LLVM sees
// through.
#pragma once

#include "codegen/emit.h"

Val pair_of_parts(Emitter *e, Scalar type, const Val *parts);
Val part_of_pair(Emitter *e, Scalar type, Val pair, int part);

// As read_vector and write_vector.
Val read_pairs(Emitter *e, Scalar type, Val address, int width, Val *pairs);
void write_pairs(Emitter *e, Scalar type, Val address, int width, const Val *pairs);
