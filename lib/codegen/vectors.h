// Neighbouring elements that move between memory and registers at once, at an address that is aligned for all of them.
#pragma once

#include "codegen/emit.h"

// Returns the load.
Val read_vector(Emitter *e, Scalar type, Val address, int width, Val *values);
void write_vector(Emitter *e, Scalar type, Val address, int width, const Val *values);
