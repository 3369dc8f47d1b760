// Taking turns at a file that several processes read, add to and replace.
#pragma once

#include "support/file_batch.h"

// Waits for the turn, which lasts until the arena is freed. A file that is not there is first made of `blank`.
void file_lock(Arena *arena, Unfinished *unfinished, const Destination *destination, const char *blank);
