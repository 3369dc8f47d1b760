// NVIDIA's library of math functions, as LLVM bitcode.
#pragma once

#include "codegen/emit.h"

// Links in the functions that the module calls. Fails, saying how to get libdevice, if it is nowhere.
void link_libdevice(Emitter *e);
// Tells one copy from another, for the cache.
const char *libdevice_identity(Arena *arena);
