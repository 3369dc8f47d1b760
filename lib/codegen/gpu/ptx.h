// What the files behind simt.h share. Private to them.
#pragma once

#include "codegen/emit.h"

static inline bool simulated(const Emitter *e) {
    return e->target->kind != TARGET_NVPTX;
}

// `result` is NULL for none, and a struct for several.
Val inline_ptx(Emitter *e, const char *text, const char *constraints, LLVMTypeRef result, Val *arguments,
               unsigned count);
