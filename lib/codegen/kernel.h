#pragma once

#include "codegen/emit.h"

// Adds one kernel to the module.
void emit_kernel(Emitter *e, const Entry *entry);
