// From kernels to the bytes that a device loads: PTX for a GPU, an object file for a CPU.
#pragma once

#include "schedule/schedule.h"

typedef struct {
    const char *name;
    const Specialized *kernel;
    Variant variant;
} Entry;

typedef enum { LEVEL_MACHINE, LEVEL_LLVM, LEVEL_OPTIMIZED_LLVM } CodeLevel;

// A terminator follows the bytes.
typedef struct {
    const char *bytes;
    size_t length;
} Image;

typedef struct {
    bool fast_math;
    bool line_info; // only PTX gets it
} CodeOptions;

Image generate(Arena *arena, const Target *target, CodeOptions options, const Entry *entries, int count,
               CodeLevel level);

// Everything besides its arguments that `generate` depends on: LLVM's version, the processor, and libdevice.
const char *generator_identity(Arena *arena, const Target *target);
// Whether fused multiply-add is an instruction of the target.
bool target_has_fma(const Target *target);
