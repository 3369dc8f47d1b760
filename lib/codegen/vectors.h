// Neighbouring elements that move between memory and registers at once, at an address that is aligned for all of them.
#pragma once

#include "codegen/emit.h"

// Returns the load.
Val read_vector(Emitter *e, Scalar type, Val address, int width, Val *values);
void write_vector(Emitter *e, Scalar type, Val address, int width, const Val *values);

// A CPU computes with whole vectors, and needs them aligned only for one element.
Val splat(Emitter *e, Val value, int lanes);
Val load_vector(Emitter *e, Scalar type, int lanes, Val address);
