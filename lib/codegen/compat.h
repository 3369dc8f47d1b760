// Everything that differs between the versions of LLVM that we build with, 19 to 22.
#pragma once

#include "codegen/emit.h"

// Makes `function` a kernel for blocks of `block` threads, of which `resident`, unless 0, have to fit at once.
void mark_kernel(Emitter *e, Val function, int block, int resident);
void emit_block_barrier(Emitter *e);
// The newest chip up to `sm` that this LLVM knows. The driver compiles its PTX for any later one.
int known_chip(int sm);
