// Files that must not be replaced, whatever path leads to them.
#pragma once

#include "support/destination.h"
#include "support/name_table.h"

// Zeroed, it protects nothing.
typedef struct {
    NameTable identities;
    VEC(const char *) reasons;
} Protection;

// A reason is a clause, such as "it is the spec". A path at which there is no ordinary file is passed over.
void protect_path(Arena *arena, Protection *protection, const char *path, const char *reason);
void protect_descriptor(Arena *arena, Protection *protection, int descriptor, const char *reason);
// Unwinds if writing to the destination would replace one of them.
void protection_check(Arena *arena, const Protection *protection, const Destination *destination);
