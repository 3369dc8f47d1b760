// How a member of a cooperative kernel gets at arrays in shared memory; see schedule/gpu/homes.h.
#pragma once

#include "codegen/emit.h"

// Of the argument for a buffer of the member in hand: a pointer, or a struct if it is in the shares of other blocks
// too.
LLVMTypeRef member_buffer_type(const Emitter *e, int buffer);

static inline bool is_dealt(Val buffer) {
    return LLVMGetTypeKind(LLVMTypeOf(buffer)) == LLVMStructTypeKind;
}

// These two take such a struct: the block that holds an element, and its address.
Val holder_of_element(Emitter *e, Val dealt, Val offset);
Val dealt_element(Emitter *e, LLVMTypeRef type, Val dealt, Val offset);
