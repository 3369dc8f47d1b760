// What has to change in LLVM's PTX before NVIDIA's assembler can be trusted with it.
#pragma once

#include "support/arena.h"

// Takes the high word of a 64-bit register by a shift, wherever LLVM has unpacked the register for it.
const char *ptx_repair(Arena *arena, const char *ptx);
