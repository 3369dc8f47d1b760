// NVIDIA's library of math functions, as LLVM bitcode. Where it is not used, math/library.h stands in.
#pragma once

#include "codegen/emit.h"

// Whether IKRA_LIBDEVICE names a file, or else the build has embedded one and IKRA_LIBDEVICE is not "none".
bool libdevice_is_chosen(void);
// Links in the functions that the module calls. Fails if the file will not do.
void link_libdevice(Emitter *e);
// Tells one copy from another, and from none, for the cache.
const char *libdevice_identity(Arena *arena);
