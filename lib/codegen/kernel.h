#pragma once

#include "codegen/emit.h"

// Adds one kernel to the module.
void emit_kernel(Emitter *e, const Entry *entry);
// Adds only its schedule, as a function that is to be inlined.
Val emit_schedule(Emitter *e, const char *name, const Specialized *kernel, Variant variant);
