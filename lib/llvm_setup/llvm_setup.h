#pragma once

// Registers LLVM's targets, once in a process. Code generation and the CPU's loader both need that, and LLVM's
// registry is not safe to fill from two threads.
void llvm_setup(void);
