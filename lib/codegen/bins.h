// The bins of a scatter in device memory, which a CPU and a GPU update alike.
#pragma once

#include "codegen/emit.h"

// Where a bin's fold lies among the `slots` of the result: at its own number, unless the result is a hash table.
Val slot_of_bin(Emitter *e, Val bin, Val slots);
// Folds one scalar into a slot, atomically.
void add_to_slot(Emitter *e, int scalar, Val slot, Val value);
