// What ranks and checkpoints compare, to be sure that they have the same program.
#pragma once

#include "compile/program.h"

// A digest of all that decides the results and where they go, but for the data and the values of params that a run can
// set. The layout and the comments of a spec make no difference, nor the folder that it lies in.
uint64_t program_identity(Arena *arena, const Program *program);
// A digest of the steps and of the user's definitions, less the keys of checkpoints. These store it, so it has to
// stay the same from release to release.
uint64_t steps_identity(Arena *arena, const Draft *draft);
